package actors

import (
	"context"
	"time"

	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/messages"
)

// Explanation is what the gate and the router would do with a request now.
type Explanation struct {
	gate.Application
	Pass    gate.Pass         // as far as the gate got
	Refusal *messages.Refusal // nil if it would be admitted
	Routing *routing.Explanation
}

// Explain stores nothing, sends nothing and uses nothing up. The error is a *messages.Refusal.
func (g *Gateway) Explain(ctx context.Context, r *messages.Request) (*Explanation, error) {
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	door, now := g.gate.Load(), messages.At(time.Now())
	e := &Explanation{Application: door.Prepare(r, now)}
	e.Dry = true
	var needs gate.Needs
	needs.Add(&e.Application)
	facts, err := needs.Read(ctx, g.config.Store, now)
	if err != nil {
		return nil, errNoStore
	}
	depths, err := g.config.Store.Depths(ctx)
	if err != nil {
		return nil, errNoStore
	}
	var load gate.Load
	for name, depth := range depths {
		if q := name.Parse(); q.Kind.HoldsMessages() {
			if load.Total += depth; q.Account == r.Account {
				load.Account += depth
			}
		}
	}
	if e.Pass, e.Refusal = door.Admit(&e.Application, facts, load, now); e.Refusal == nil || e.Refusal.Code != messages.Invalid {
		e.Routing = new(door.Router.Explain(new(e.Query(now))))
	}
	return e, nil
}

// Trust lists what this node has learnt of the providers.
func (g *Gateway) Trust() []routing.Score { return g.trust.Scores() }
