package search

import (
	"context"
	"slices"
	"time"

	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	foldEvery   = time.Second
	expireEvery = 10 * time.Second

	// expireRest is the pause after an expiry, in multiples of its length. With a short retention and a long backlog, its scans would never end.
	expireRest = 20
)

// Keeper makes the actor that folds and expires the index. Finished messages are kept for keep.
func (x *Index) Keeper(node *cluster.Node, keep time.Duration) *supervision.Ref {
	return supervision.NewRef(supervision.Spec{Name: "search", Kind: "search", New: func() supervision.Actor {
		return &keeper{Folder{Index: x, Keep: keep}, node}
	}})
}

type keeper struct {
	Folder
	node *cluster.Node
}

func (k *keeper) Start(ctx *supervision.Context) {
	k.repeat(ctx, foldEvery, k.Fold)
	k.repeat(ctx, foldEvery, func(ctx context.Context, _ messages.Instant) error { return k.Sweep(ctx) })
	k.repeat(ctx, expireEvery, func(ctx context.Context, now messages.Instant) error {
		began := time.Now()
		err := k.Expire(ctx, k.Keep, now)
		if err == nil {
			supervision.Sleep(ctx, expireRest*time.Since(began))
		}
		return err
	})
}

func (*keeper) Receive(*supervision.Context, supervision.Mail) {}

func (k *keeper) repeat(ctx *supervision.Context, every time.Duration, chore func(context.Context, messages.Instant) error) {
	ctx.Go(func() {
		for failing := false; supervision.Sleep(ctx, every); {
			mine, err := k.onDuty(ctx)
			if mine {
				err = chore(ctx, messages.At(time.Now()))
			}
			if err != nil && !failing && ctx.Err() == nil {
				ctx.Log.Warn().Err(err).Msg("could not tidy the search index; searches may be slower until it can be")
			}
			failing = err != nil
		}
	})
}

// onDuty leaves every node's tail to the first that is alive. That only spares work: two at once do no harm.
func (k *keeper) onDuty(ctx context.Context) (bool, error) {
	if !k.node.Shared() {
		return true, nil
	}
	members, err := k.node.Members(ctx)
	first := slices.IndexFunc(members, func(m persistence.Member) bool { return m.Left > 0 })
	return first >= 0 && members[first].Lease.Node == k.node.Name, err
}
