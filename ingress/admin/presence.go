package admin

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages"
)

type presenceList struct {
	Accounts []presenceView `json:"accounts"`
}

type presenceView struct {
	Account     messages.AccountName `json:"account"`
	State       string               `json:"state"`
	Connections int                  `json:"connections"`
	LastSeen    *time.Time           `json:"last_seen"`
	Nodes       []sightingView       `json:"nodes"`
}

type sightingView struct {
	Node        messages.NodeName `json:"node"`
	Via         cluster.Via       `json:"via"`
	State       string            `json:"state"`
	Connections int               `json:"connections"`
	LastSeen    time.Time         `json:"last_seen"`
}

func (a api) presence(c echo.Context) error {
	all, err := a.gateway.Presence(c.Request().Context())
	if err != nil {
		return listener.StoreFailed(err)
	}
	var list presenceList
	for _, attendance := range all {
		list.Accounts = append(list.Accounts, describePresence(attendance))
	}
	return listener.WriteJSON(c, http.StatusOK, &list)
}

func describePresence(a cluster.Attendance) presenceView {
	view := presenceView{Account: a.Account, State: a.State.String(), Connections: a.Connections}
	if a.Seen != 0 {
		view.LastSeen = new(a.Seen.Time())
	}
	for _, s := range a.Sightings {
		view.Nodes = append(view.Nodes, sightingView{s.Node, s.Via, s.State.String(), s.Count, s.Seen.Time()})
	}
	return view
}
