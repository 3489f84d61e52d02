package coordinator

import (
	"context"
	"time"

	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// strays are Routed messages that may have no holder. There are no more than the credit that was granted.
type strays struct {
	outlet   *outlet // nil for those of leases that have ended
	messages []*messages.Message
}

// orphaned reports whether a Routed queue was filled under a lease that has ended.
func (c *coordinator) orphaned(q *messages.Queue) bool {
	return messages.Lease{Node: q.Node, Epoch: q.Epoch} != c.lease
}

// seekStrays reads what is Routed to a worker that has just been called, or else under ended leases.
func (c *coordinator) seekStrays(ctx *supervision.Context, o *outlet) {
	found, lease := &strays{outlet: o}, c.lease
	wanted := func(q messages.Queue) bool {
		own := messages.Lease{Node: q.Node, Epoch: q.Epoch} == lease
		if o == nil {
			return !own
		}
		return own && q.Route.Providers[0] == o.name
	}
	c.Journal.Read(&journal.Read{
		Run: func(ctx context.Context, store persistence.Reader) error {
			found.messages = nil
			depths, err := store.Depths(ctx)
			for name, depth := range depths {
				if err == nil && name.Kind() == messages.RoutedQueue && wanted(name.Parse()) {
					var rows []*messages.Message
					rows, err = store.Queued(ctx, name, messages.Position{}, int(depth))
					found.messages = append(found.messages, rows...)
				}
			}
			return err
		},
		Done: func() { ctx.Tell(found) },
	})
}

// rescue takes back what nobody holds. It may have been written to the carrier, so it is in doubt.
func (c *coordinator) rescue(ctx *supervision.Context, found *strays) {
	now := messages.At(time.Now())
	var units []persistence.Unit
	for _, m := range found.messages {
		if found.outlet != nil && found.outlet.held[m.Attempt()] > 0 {
			continue
		}
		d := c.Terms.Edit(m, now)
		if !ctx.Handle(m.ID, func() { d.Answer(&messages.Answer{Message: m, Verdict: c.Terms.Providers[m.Provider].Interrupted()}) }) {
			d.SetAside()
		}
		units = append(units, d.Unit())
	}
	if found.outlet == nil {
		c.rescuing = false
	}
	if len(units) == 0 {
		return
	}
	ctx.Log.Warn().Int("messages", len(units)).Msg("taking back messages that were interrupted on their way to a carrier")
	c.Journal.Write(&journal.Write{Author: persistence.ByCoordinator, Units: units, Done: func(r journal.Result) {
		// One that changed meanwhile, by an answer for one of its parts, may still be Routed.
		if len(r.Dropped) > 0 && found.outlet != nil {
			ctx.Tell(seekAgain{found.outlet})
		}
	}})
}

type seekAgain struct{ outlet *outlet }
