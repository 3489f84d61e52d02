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

// seekOrphans reads Routed queues whose leases have ended.
func (c *coordinator) seekOrphans(ctx *supervision.Context, queues persistence.Depths) {
	c.seek(ctx, nil, func(context.Context, persistence.Reader) (persistence.Depths, error) {
		return queues, nil
	})
}

// seekInterrupted reads what is Routed to a worker that has just been called.
func (c *coordinator) seekInterrupted(ctx *supervision.Context, o *outlet) {
	lease := c.lease
	c.seek(ctx, o, func(ctx context.Context, store persistence.Reader) (persistence.Depths, error) {
		depths, err := store.Depths(ctx)
		own := persistence.Depths{}
		for name, depth := range depths {
			if q := name.Parse(); q.Kind == messages.RoutedQueue && q.Node == lease.Node && q.Epoch == lease.Epoch && q.Route.Providers[0] == o.name {
				own[name] = depth
			}
		}
		return own, err
	})
}

func (c *coordinator) seek(ctx *supervision.Context, o *outlet, queues func(context.Context, persistence.Reader) (persistence.Depths, error)) {
	found := &strays{outlet: o}
	c.Journal.Read(&journal.Read{
		Run: func(ctx context.Context, store persistence.Reader) error {
			found.messages = nil
			depths, err := queues(ctx, store)
			for name, depth := range depths {
				rows, err := store.Queued(ctx, name, messages.Position{}, int(depth))
				if err != nil {
					return err
				}
				found.messages = append(found.messages, rows...)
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
		if o := c.outlets[m.Provider]; o != nil && o.held[m.Attempt()] > 0 {
			continue
		}
		d := c.Terms.Edit(m, now)
		if !ctx.Handle(m.ID, func() { d.Answer(&messages.Answer{Message: m, Verdict: c.Terms.Provider(m.Provider).Interrupted()}) }) {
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
