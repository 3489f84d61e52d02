package journal

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/baton/baton/actors/pause"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	surveyAlone  = time.Second
	surveyShared = 200 * time.Millisecond
	twinRenews   = 200 * time.Millisecond // within this of acquiring
)

func (a *actor) surveyEvery() time.Duration {
	if a.node.Shared() {
		return surveyShared
	}
	return surveyAlone
}

var errTwin = errors.New("another process is running under this node's name; give each node a data_dir of its own")

func (a *actor) acquire(ctx *supervision.Context) {
	a.step(ctx, func(ctx context.Context) (func(), error) {
		if err := a.checkNoTwin(ctx); err != nil {
			return nil, err
		}
		asked := time.Now()
		o, err := begin(ctx, a.store, a.node.Name, a.key)
		return func() {
			a.resume(o)
			a.node.Acquired(o.lease, asked)
		}, err
	})
}

// checkNoTwin keeps two copies of one data_dir from taking the lease from each other without end: the later start keeps it.
// A lease that was never renewed may be this node's own, whose answer was lost.
func (a *actor) checkNoTwin(ctx context.Context) error {
	lost := a.node.Lease()
	if lost.Epoch == 0 || !a.node.Shared() {
		return nil
	}
	supervision.Sleep(ctx, twinRenews)
	members, err := a.node.Members(ctx)
	if slices.ContainsFunc(members, func(m persistence.Member) bool {
		return m.Lease.Node == lost.Node && m.Lease.Epoch > lost.Epoch && m.Left > 0 && len(m.Presence) > 0
	}) {
		return errTwin
	}
	return err
}

func (a *actor) loseLease(ctx *supervision.Context) {
	ctx.Log.Warn().Uint64("epoch", a.lease.Epoch).Msg("the lease has ended; taking a new one")
	a.node.Lost()
	a.lease = messages.Lease{}
}

func (a *actor) survey(ctx *supervision.Context) {
	if a.surveying {
		return
	}
	a.surveying = true
	var depths persistence.Depths
	var members []persistence.Member
	var pauses pause.Positions
	var full error
	a.waiting = append(a.waiting, job{read: &Read{
		Run: func(ctx context.Context, store persistence.Reader) (err error) {
			full = a.store.Check(ctx)
			if depths, err = store.Depths(ctx); err == nil {
				members, err = a.node.Members(ctx)
			}
			if err == nil {
				pauses, err = pause.Read(ctx, store)
			}
			return err
		},
		Done: func() {
			if ctx.Err() == nil {
				a.surveying, a.full = false, full
				a.to.Pauses.Set(pauses)
				a.to.Counters.Surveyed(depths, time.Now())
				a.surveyed(ctx, &Survey{View: a.history.Next(a.lease, members, time.Now()), Depths: depths})
			}
		},
	}})
}

func (a *actor) surveyed(ctx *supervision.Context, s *Survey) {
	a.publishFault(ctx)
	if !s.Live(s.Self) {
		a.loseLease(ctx)
		a.survey(ctx)
		return
	}
	for _, to := range []*supervision.Ref{a.to.Coordinator, a.to.Batcher, a.to.ReceiptReturn} {
		to.Send(s)
	}
}
