package admin

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages"
)

// Providers answers GET /admin/providers.
type Providers struct {
	Providers []Provider `json:"providers"`
}

// Provider is one provider as this node sees it.
type Provider struct {
	Name        messages.ProviderName `json:"name"`
	State       supervision.State     `json:"state"`
	Paused      bool                  `json:"paused"`
	TPS         float64               `json:"tps"`    // its limit; 0 is none
	Queued      int64                 `json:"queued"` // over all nodes
	OnlineSince *time.Time            `json:"online_since"`

	// Of parts.
	Sent     int64 `json:"sent"`
	Failed   int64 `json:"failed"`
	Receipts int64 `json:"receipts"`
	Inbound  int64 `json:"inbound"`

	// Of messages that ended with it.
	Delivered   int64 `json:"delivered"`
	Undelivered int64 `json:"undelivered"`

	Binds []Bind `json:"binds"`
}

// Bind is one of a provider's links.
type Bind struct {
	Name      string            `json:"name"`
	State     supervision.State `json:"state"`
	LastError string            `json:"last_error"` // it stays once the link is back
}

func (a api) providers(c echo.Context) error {
	return listener.WriteJSON(c, http.StatusOK, &Providers{a.describeProviders()})
}

func (a api) describeProviders() (list []Provider) {
	queued := a.gateway.Counters().Backlog().Providers
	for _, post := range a.gateway.Providers() {
		parts, finished := post.Traffic.Total(), a.gateway.Counters().Finished(post.Name)
		p := Provider{
			Name: post.Name, Paused: a.gateway.ProviderPaused(post.Name), TPS: post.Destination().TPS, Queued: queued[post.Name],
			Sent: parts.Sent, Failed: parts.Failed, Receipts: parts.Receipts, Inbound: parts.Inbound,
			Delivered: finished[messages.Delivered], Undelivered: finished.Failed(),
		}
		if since := post.Traffic.Online(); !since.IsZero() {
			p.OnlineSince = new(since.UTC())
		}
		p.State, p.Binds = describeBinds(post.Snapshot())
		list = append(list, p)
	}
	return list
}

// describeBinds gives a worker that has no link the state of its binds.
func describeBinds(actor supervision.Node) (state supervision.State, binds []Bind) {
	for _, child := range actor.Children {
		binds = append(binds, Bind{path.Base(child.Path), child.State, child.LastFailure})
	}
	slices.SortStableFunc(binds, func(a, b Bind) int { return cmp.Compare(len(a.Name), len(b.Name)) }) // bind-10 after bind-9
	switch {
	case actor.State != supervision.Running || countIn(binds, supervision.Running) > 0:
		return actor.State, binds
	case countIn(binds, worker.Standby) == len(binds):
		return worker.Standby, binds
	}
	return worker.Connecting, binds
}

func countIn(binds []Bind, state supervision.State) (n int) {
	for _, b := range binds {
		if b.State == state {
			n++
		}
	}
	return n
}
