package test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/rs/zerolog"

	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/embedded"
)

var errDisk = errors.New("the disk is on fire")

// fault stands between the journal and a real store. It calls commit to let the batch through.
type fault func(ctx context.Context, batch *persistence.Batch, commit func() error) error

type faultyStore struct {
	persistence.Store
	fault atomic.Pointer[fault]
	full  atomic.Bool
}

func newFaultyStore(t *testing.T) *faultyStore {
	store := must(embedded.OpenMemory(1<<30, zerolog.Nop()))
	t.Cleanup(func() { _ = store.Close() })
	return &faultyStore{Store: store}
}

func (s *faultyStore) inject(f fault) { s.fault.Store(&f) }

func (s *faultyStore) mend() { s.fault.Store(nil) }

func (s *faultyStore) Commit(ctx context.Context, batch *persistence.Batch) (outcome persistence.Outcome, err error) {
	commit := func() (err error) {
		outcome, err = s.Store.Commit(ctx, batch)
		return err
	}
	if f := s.fault.Load(); f != nil {
		err = (*f)(ctx, batch, commit)
	} else {
		err = commit()
	}
	return outcome, err
}

func (s *faultyStore) Check(ctx context.Context) error {
	if s.full.Load() {
		return persistence.ErrFull
	}
	return s.Store.Check(ctx)
}

// stall holds up the commits that it is told to, until release is called.
func (s *faultyStore) stall(when func(*persistence.Batch) bool) (stalled *tally[uint64], release func()) {
	stalled, released := new(tally[uint64]), make(chan struct{})
	s.inject(func(ctx context.Context, batch *persistence.Batch, commit func() error) error {
		if when(batch) {
			stalled.add(batch.Block.Number)
			select {
			case <-released:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return commit()
	})
	return stalled, func() { close(released) }
}

func changes(match func(persistence.Change) bool) func(*persistence.Batch) bool {
	return func(b *persistence.Batch) bool {
		return slices.ContainsFunc(b.Units, func(u persistence.Unit) bool { return slices.ContainsFunc(u.Changes, match) })
	}
}
