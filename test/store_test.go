//go:build unix

package test

import (
	"context"
	"errors"
	"flag"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/embedded"
	"github.com/baton/baton/persistence/postgres"
	"github.com/baton/baton/persistence/postgres/pgtest"
)

var errDisk = errors.New("the disk is on fire")

// fault stands between the journal and a real store. It calls commit to let the batch through.
type fault func(ctx context.Context, batch *persistence.Batch, commit func() error) error

type faultyStore struct {
	persistence.Store
	fault   atomic.Pointer[fault]
	full    atomic.Bool
	damaged atomic.Pointer[messages.AccountName] // whose queues cannot be read
}

// onPostgres runs the single-node suites on the other store.
var onPostgres = flag.Bool("postgres", false, "run the single-node tests on PostgreSQL")

// durableStore is the value of the configuration's store key.
func durableStore(t *testing.T) string {
	if *onPostgres {
		return pgtest.URL(t)
	}
	return "embedded"
}

func (w *world) openStore(setting string) {
	var store persistence.Store
	if setting == "embedded" {
		store = must(embedded.OpenMemory(1<<30, zerolog.Nop()))
	} else {
		shared := must(postgres.Open(w.t.Context(), setting, w.config.Log))
		store, w.config.Membership = shared, shared
	}
	w.t.Cleanup(func() { _ = store.Close() })
	w.store = &faultyStore{Store: store}
	w.config.Store = w.store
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

func (s *faultyStore) Queued(ctx context.Context, queue messages.QueueName, after messages.Position, limit int) ([]*messages.Message, error) {
	if account := s.damaged.Load(); account != nil && queue.Parse().Account == *account {
		return nil, messages.ErrCorrupt
	}
	return s.Store.Queued(ctx, queue, after, limit)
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
