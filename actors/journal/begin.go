package journal

import (
	"context"
	"time"

	"github.com/baton/baton/actors/billing"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// opening is what a new lease needs before it takes work.
type opening struct {
	store persistence.Store
	lease messages.Lease
	tip   persistence.Block
	key   billing.Key
}

// begin acquires a lease. After an error it may be repeated. A key that is known already is kept.
func begin(ctx context.Context, store persistence.Store, node messages.NodeName, key billing.Key) (*opening, error) {
	lease, tip, err := store.Acquire(ctx, node)
	if err != nil {
		return nil, err
	}
	o := &opening{store, lease, tip, key}
	if err := o.checkHead(ctx); err != nil {
		return nil, err
	}
	return o, o.settleKey(ctx)
}

// checkHead records a tail that was cut off, since the next commit writes over the head that shows it.
func (o *opening) checkHead(ctx context.Context) error {
	head, err := persistence.ReadHead(ctx, o.store, o.lease.Node)
	if rewound := head.Against(o.tip); err == nil && len(rewound) > 0 {
		return o.commit(ctx, persistence.Unit{Actions: rewound})
	}
	return err
}

func (o *opening) settleKey(ctx context.Context) (err error) {
	if o.key, err = o.key.OrStored(ctx, o.store); err != nil || o.key != "" {
		return err
	}
	if err = o.commit(ctx, persistence.Unit{Claims: []persistence.Claim{billing.Claim()}}); err == nil {
		o.key, err = o.key.OrStored(ctx, o.store) // another node's offer may have come first
	}
	return err
}

func (o *opening) commit(ctx context.Context, unit persistence.Unit) error {
	batch := persistence.Batch{Lease: o.lease, Units: []persistence.Unit{unit}}
	seal(&batch, o.tip, messages.At(time.Now()), persistence.AppendEntries(o.tip.AppendLink(nil), 0, persistence.ByJournal, &unit))
	outcome, err := o.store.Commit(ctx, &batch)
	o.tip = batch.Block
	o.tip.Dropped = outcome.Dropped
	return err
}
