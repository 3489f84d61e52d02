// Package retention removes from the store what has been kept long enough.
package retention

import (
	"context"
	"time"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Periods say how long things are kept.
type Periods struct {
	Messages time.Duration // from the final state
	Events   time.Duration
	Ledger   time.Duration
	Billing  time.Duration // from the final state
}

// cutoffs leaves the ledger alone: see Record.
func (p Periods) cutoffs(now messages.Instant) persistence.Cutoffs {
	return persistence.Cutoffs{
		Messages: now.Add(-p.Messages), Events: now.Add(-p.Events), Claims: now, Counters: now,
		Rows: []persistence.Span{persistence.BillsBetween(0, now.Add(-p.Billing))},
	}
}

// every keeps the overrun to about a tenth of the shortest period.
func (p Periods) every() time.Duration {
	return min(max(min(p.Messages, p.Events, p.Ledger, p.Billing)/10, time.Second), time.Minute)
}

// ledgerStep is how far the ledger's cutoff moves at a time, since each move costs a commit.
func (p Periods) ledgerStep() time.Duration { return min(p.Ledger/10, time.Hour) }

// Record commits an entry in the ledger. No block is removed before the ledger says that it may be,
// which is how verification tells retention from tampering.
type Record func(context.Context, persistence.Action) error

// New makes the retention actor. Trimming touches nothing that a commit does, so it does not go through the journal.
func New(store persistence.Store, periods Periods, record Record) *supervision.Ref {
	return supervision.NewRef(supervision.Spec{Name: "retention", Kind: "retention", New: func() supervision.Actor {
		return &actor{store: store, periods: periods, record: record}
	}})
}

type actor struct {
	store   persistence.Store
	periods Periods
	record  Record
	horizon messages.Instant // the latest cutoff that it recorded
}

func (a *actor) Start(ctx *supervision.Context) {
	ctx.Go(func() {
		for supervision.Sleep(ctx, a.periods.every()) {
			if err := a.trim(ctx, messages.At(time.Now())); err != nil && ctx.Err() == nil {
				ctx.Log.Warn().Err(err).Msg("could not remove old data")
			}
		}
	})
}

// trim goes on when the record fails, as a store that takes no commits may be in need of room.
func (a *actor) trim(ctx context.Context, now messages.Instant) error {
	next := now.Add(-a.periods.Ledger)
	if next.Sub(a.horizon) >= a.periods.ledgerStep() && a.record(ctx, persistence.Action{Verb: persistence.Trim, Time: next}) == nil {
		a.horizon = next
	}
	cutoffs := a.periods.cutoffs(now)
	cutoffs.Ledger = a.horizon
	return a.store.Trim(ctx, cutoffs)
}

func (*actor) Receive(*supervision.Context, supervision.Mail) {}
