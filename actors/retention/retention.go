// Package retention removes from the store what has been kept long enough.
package retention

import (
	"time"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Periods say how long things are kept.
type Periods struct {
	Messages time.Duration // from the final state; also the ledger's blocks
	Events   time.Duration
}

func (p Periods) cutoffs(now messages.Instant) persistence.Cutoffs {
	return persistence.Cutoffs{Messages: now.Add(-p.Messages), Events: now.Add(-p.Events), Claims: now, Ledger: now.Add(-p.Messages)}
}

// every keeps the overrun to about a tenth of the shortest period.
func (p Periods) every() time.Duration {
	return min(max(min(p.Messages, p.Events)/10, time.Second), time.Minute)
}

// New makes the retention actor. Trimming touches nothing that a commit does, so it does not go through the journal.
func New(store persistence.Store, periods Periods) *supervision.Ref {
	return supervision.NewRef(supervision.Spec{Name: "retention", Kind: "retention", New: func() supervision.Actor {
		return &actor{store, periods}
	}})
}

type actor struct {
	store   persistence.Store
	periods Periods
}

func (a *actor) Start(ctx *supervision.Context) {
	ctx.Go(func() {
		for supervision.Sleep(ctx, a.periods.every()) {
			if err := a.store.Trim(ctx, a.periods.cutoffs(messages.At(time.Now()))); err != nil && ctx.Err() == nil {
				ctx.Log.Warn().Err(err).Msg("could not remove old data")
			}
		}
	})
}

func (*actor) Receive(*supervision.Context, supervision.Mail) {}
