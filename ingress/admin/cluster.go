package admin

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages"
)

type rowsByKind = map[messages.QueueKind]int64

type clusterView struct {
	Nodes   []nodeView `json:"nodes"`
	Backlog rowsByKind `json:"backlog"`
}

type nodeView struct {
	Name      messages.NodeName                      `json:"name"`
	Self      bool                                   `json:"self"`
	Lease     *leaseView                             `json:"lease"`
	Providers map[messages.ProviderName]providerView `json:"providers"`
	Receivers []messages.AccountName                 `json:"receivers"`
	Backlog   rowsByKind                             `json:"backlog"`
}

type leaseView struct {
	Epoch       uint64    `json:"epoch"`
	Since       time.Time `json:"since"`
	SecondsLeft float64   `json:"seconds_left"`
}

type providerView struct {
	Slots     int     `json:"slots"`
	Bound     bool    `json:"bound"`
	RateShare float64 `json:"rate_share,omitzero"`
}

func (a api) cluster(c echo.Context) error {
	nodes, err := a.gateway.Nodes(c.Request().Context())
	if err != nil {
		return listener.StoreFailed(err)
	}
	view := clusterView{Backlog: rowsByKind{}}
	for _, node := range nodes {
		view.Nodes = append(view.Nodes, describeNode(node))
		for kind, rows := range node.Backlog {
			view.Backlog[kind] += rows
		}
	}
	return listener.WriteJSON(c, http.StatusOK, &view)
}

func describeNode(node *actors.NodeStatus) nodeView {
	view := nodeView{Name: node.Name, Self: node.Self, Backlog: node.Backlog, Providers: map[messages.ProviderName]providerView{}}
	if p := node.Peer; p != nil {
		view.Lease = &leaseView{p.Lease.Epoch, p.Since.Time(), p.Left.Round(time.Millisecond).Seconds()}
		view.Receivers = p.Presence.Receivers
		for name, claim := range p.Presence.Providers {
			view.Providers[name] = providerView{claim.Binds, claim.Bound, claim.Fraction()}
		}
	}
	return view
}
