package search

import (
	"context"
	"encoding/binary"
	"fmt"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/embedded"
	"github.com/baton/baton/persistence/postgres"
	"github.com/baton/baton/persistence/postgres/pgtest"
)

const (
	week = 7 * 24 * time.Hour
	page = 50
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// node commits to a real store as a journal does, by a clock of its own.
type node struct {
	Folder
	ctx     context.Context
	lease   messages.Lease
	tip     persistence.Block
	poster  Poster
	now     messages.Instant
	commits int
	before  func() // runs once, before the index's next commit
}

func newNode(tb testing.TB, store persistence.Store, name messages.NodeName) *node {
	n := &node{ctx: tb.Context(), poster: Poster{Keep: week}, now: messages.At(time.Now())}
	n.Folder = Folder{Keep: week, Index: &Index{Store: store, Commit: func(_ context.Context, unit persistence.Unit) (bool, error) {
		if before := n.before; before != nil {
			n.before = nil
			before()
		}
		return n.commit(unit), nil
	}}}
	var err error
	n.lease, n.tip, err = store.Acquire(n.ctx, name)
	check(err)
	return n
}

func onBothStores(t *testing.T, run func(*testing.T, *node)) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) persistence.Store{
		"embedded": func(*testing.T) persistence.Store { return must(embedded.OpenMemory(1<<30, zerolog.Nop())) },
		"postgres": func(t *testing.T) persistence.Store {
			return must(postgres.Open(t.Context(), pgtest.URL(t), zerolog.Nop()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store := open(t)
			t.Cleanup(func() { _ = store.Close() })
			run(t, newNode(t, store, "a"))
		})
	}
}

func (n *node) commit(unit persistence.Unit) (applied bool) {
	n.poster.Post(&unit, n.now)
	n.tip, n.commits = n.tip.Next(n.now, []byte{0}), n.commits+1
	batch := persistence.Batch{Lease: n.lease, Block: n.tip, Units: []persistence.Unit{unit, {Puts: n.poster.Rows(n.now)}}}
	return len(must(n.Store.Commit(n.ctx, &batch)).Dropped) == 0
}

func (n *node) add(added ...*messages.Message) {
	changes := make([]persistence.Change, len(added))
	for i, m := range added {
		changes[i].New = m
	}
	n.commit(persistence.Unit{Changes: changes})
}

// tidy does the keeper's chores after some time has passed.
func (n *node) tidy(after time.Duration) {
	n.now = n.now.Add(after)
	check(n.Fold(n.ctx, n.now))
	check(n.Sweep(n.ctx))
	check(n.Expire(n.ctx, n.Keep, n.now))
}

func (n *node) find(text string) ([]*messages.Message, bool) {
	found, more, err := n.Find(n.ctx, NewQuery(text, nil), page)
	check(err)
	return found, more
}

func (n *node) hints(text string) int {
	return len(must(n.candidates(n.ctx, []term{termOf(text)})))
}

func (n *node) rowsIn(span persistence.Span) int { return len(must(n.Store.Rows(n.ctx, span, 1<<20))) }

func number(i int) string { return fmt.Sprintf("999%08d", i) }

func idOf(i int, at messages.Instant) (id messages.SourceID) {
	binary.BigEndian.PutUint64(id[:], uint64(at/1000)<<16|0x7000)
	binary.BigEndian.PutUint64(id[8:], 1<<63|uint64(i))
	return id
}

// finished is the i-th message: to a number of its own, with a reference and a carrier's id.
func finished(i int, at messages.Instant) *messages.Message {
	return &messages.Message{
		ID: idOf(i, at), Version: 1, Segments: 1, State: messages.Delivered, Stage: messages.Finished, Provider: "carrier",
		Request: &messages.Request{
			Account: "app", From: messages.Address{Value: "Shop"}, To: messages.Address{Value: number(i), TON: messages.TONInternational},
			Reference: fmt.Sprint("order-", i),
		},
		Parts:   []messages.Part{{State: messages.Delivered, CarrierID: fmt.Sprintf("c%09x", i)}},
		History: []messages.Transition{{At: at, State: messages.Delivered}},
	}
}
