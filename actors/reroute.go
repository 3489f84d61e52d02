package actors

import (
	"context"
	"slices"
	"time"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// routedBy holds the RoutesVersion that everything queued has been routed by.
const routedBy persistence.RowKey = "routes/version"

type routesChanged struct{}

// rerouter takes what is queued through the router again, once the routes have changed. A queue's name holds
// its providers and not its route, so only the messages themselves can tell whose route has gone.
type rerouter struct {
	g       *Gateway
	changed chan struct{}
}

func (g *Gateway) newRerouter() *supervision.Ref {
	return supervision.NewRef(supervision.Spec{Name: "rerouter", Kind: "rerouter", New: func() supervision.Actor {
		return &rerouter{g, make(chan struct{}, 1)}
	}})
}

func (r *rerouter) Start(ctx *supervision.Context) {
	ctx.Go(func() {
		for certain := false; ctx.Err() == nil; certain = true {
			for ctx.Err() == nil && r.catchUp(ctx, certain) != nil {
				supervision.Sleep(ctx, time.Second) // readiness says why the store fails
			}
			select {
			case <-r.changed:
			case <-ctx.Done():
			}
		}
	})
}

func (r *rerouter) Receive(*supervision.Context, supervision.Mail) {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

// catchUp trusts the stored version only at the start: after a reload, this node may have admitted by the old routes since another's sweep.
func (r *rerouter) catchUp(ctx *supervision.Context, certain bool) error {
	version := *r.g.routesVersion.Load()
	if version == "" {
		return nil
	}
	stored, err := readSoon(ctx, func(ctx context.Context) ([]persistence.Row, error) {
		return r.g.config.Store.Rows(ctx, persistence.Under("routes/"), 1)
	})
	if err != nil || !certain && len(stored) > 0 && string(stored[0].Value) == version {
		return err
	}
	if err = r.sweep(ctx); err == nil {
		_, err = r.g.commit(ctx, persistence.ByCoordinator, persistence.Unit{Puts: []persistence.Row{{Key: routedBy, Value: []byte(version)}}})
	}
	return err
}

// sweep goes round again while it finds work, for what changed under it, or was with a worker or in an admission's commit.
func (r *rerouter) sweep(ctx *supervision.Context) error {
	moved := 0
	for round, found := 0, true; round < mostRaces && found; round++ {
		found = false
		err := r.g.walkQueues(ctx, "", []messages.QueueKind{messages.PendingQueue, messages.DeferredQueue}, func(page []*messages.Message) error {
			units := r.decide(page)
			dropped, err := r.g.commitAll(ctx, persistence.ByCoordinator, units)
			moved, found = moved+len(units)-len(dropped), found || len(units) > 0
			return err
		})
		if err != nil {
			return err
		}
	}
	if moved > 0 {
		ctx.Log.Info().Int("messages", moved).Msg("routed queued messages again, since their routes have changed")
	}
	return nil
}

// decide leaves a message that no route matches any more with the providers that it was accepted for.
func (r *rerouter) decide(page []*messages.Message) (units []persistence.Unit) {
	door, now := r.g.gate.Load(), messages.At(time.Now())
	for _, m := range page {
		_, route := door.Reroute(m, now, true)
		if len(route.Providers) == 0 || m.PartlySent() || sameRoute(route, m.Route) {
			continue
		}
		d := r.g.terms.Edit(m, now)
		d.Reroute(door.Reroute(m, now, false))
		units = append(units, d.Unit())
	}
	return units
}

// sameRoute ignores an order that is dealt anew for each message.
func sameRoute(a, b messages.Route) bool {
	if a.Strategy == b.Strategy && (a.Strategy == messages.Weighted || a.Strategy == messages.Best) {
		return slices.Equal(slices.Sorted(slices.Values(a.Providers)), slices.Sorted(slices.Values(b.Providers)))
	}
	return slices.Equal(a.Providers, b.Providers)
}
