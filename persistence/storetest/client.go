package storetest

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// reporter is a *testing.T or a *rapid.T.
type reporter interface {
	Context() context.Context
	Helper()
	Fatalf(format string, args ...any)
}

// client uses a store as one node does, on a clock of its own, and fails the test on any error.
type client struct {
	reporter
	open    Opener
	durable bool
	store   persistence.Store
	made    [2]messages.Cursor // the real time before and after the store was made

	lease  messages.Lease
	last   persistence.Block
	now    messages.Instant
	serial uint64
}

var start = messages.At(time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC))

const (
	node    messages.NodeName    = "node"
	account messages.AccountName = "app"
	many                         = 1 << 20 // a limit that no case reaches
)

func newClient(t reporter, open Opener, durable bool) *client {
	c := &client{reporter: t, open: open, durable: durable, now: start}
	c.made[0] = messages.Cursor(messages.At(time.Now()))
	c.store = must(open())(c)
	c.made[1] = messages.Cursor(messages.At(time.Now()))
	c.acquire(node)
	return c
}

// peer is another node on the same store.
func (c *client) peer(name messages.NodeName) *client {
	peer := *c
	peer.serial += 1 << 32
	peer.acquire(name)
	return &peer
}

func (c *client) acquire(name messages.NodeName) {
	c.Helper()
	var err error
	c.lease, c.last, err = c.store.Acquire(c.Context(), name)
	c.succeeds(err)
}

func (c *client) close() {
	c.Helper()
	c.succeeds(c.store.Close())
}

// restart is what a node goes through when its process does. A store that is not durable stays open.
func (c *client) restart() {
	c.Helper()
	if c.durable {
		c.close()
		c.store = must(c.open())(c)
	}
	c.acquire(c.lease.Node)
}

// evenAfterRestart runs check before and after a restart.
func (c *client) evenAfterRestart(check func()) {
	check()
	c.restart()
	check()
}

func (c *client) wait(d time.Duration) { c.now = c.now.Add(d) }

// batch makes the next batch. No two have the same block.
func (c *client) batch(units ...persistence.Unit) *persistence.Batch {
	c.serial++
	entries := binary.BigEndian.AppendUint64(nil, c.serial)
	return &persistence.Batch{Lease: c.lease, Block: c.last.Next(c.now, entries), Units: units}
}

func (c *client) send(batch *persistence.Batch) persistence.Outcome {
	c.Helper()
	outcome := must(c.store.Commit(c.Context(), batch))(c)
	c.last = batch.Block
	c.last.Dropped = slices.Clone(outcome.Dropped)
	return outcome
}

// commit expects every unit to be kept.
func (c *client) commit(units ...persistence.Unit) persistence.Outcome {
	c.Helper()
	return c.drops(nil, units...)
}

func (c *client) drops(want []int, units ...persistence.Unit) persistence.Outcome {
	c.Helper()
	outcome := c.send(c.batch(units...))
	same(c, "dropped units", outcome.Dropped, want)
	return outcome
}

func (c *client) refuses(want error, batch *persistence.Batch) {
	c.Helper()
	_, err := c.store.Commit(c.Context(), batch)
	c.fails(err, want)
}

func (c *client) trim(before persistence.Cutoffs) {
	c.Helper()
	c.succeeds(c.store.Trim(c.Context(), before))
}

func (c *client) find(ms ...*messages.Message) []*messages.Message {
	c.Helper()
	ids := make([]messages.SourceID, len(ms))
	for i, m := range ms {
		ids[i] = m.ID
	}
	return must(c.store.Messages(c.Context(), ids))(c)
}

func (c *client) queued(queue messages.QueueName, after messages.Position, limit int) []*messages.Message {
	c.Helper()
	return must(c.store.Queued(c.Context(), queue, after, limit))(c)
}

func (c *client) overdue(now messages.Instant, limit int) []*messages.Message {
	c.Helper()
	return must(c.store.Overdue(c.Context(), now, limit))(c)
}

// awaiting sorts by id.
func (c *client) awaiting(keys ...messages.CarrierKey) []*messages.Message {
	c.Helper()
	return byID(must(c.store.Awaiting(c.Context(), keys))(c))
}

func (c *client) notices(queue messages.QueueName, after messages.Position, limit int) []*messages.Notice {
	c.Helper()
	return must(c.store.Notices(c.Context(), queue, after, limit))(c)
}

func (c *client) depths() persistence.Depths {
	c.Helper()
	return must(c.store.Depths(c.Context()))(c)
}

func (c *client) events(account messages.AccountName, after messages.Cursor, limit int) []messages.Event {
	c.Helper()
	return must(c.store.Events(c.Context(), account, after, limit))(c)
}

func (c *client) cursorGone(account messages.AccountName, after messages.Cursor) {
	c.Helper()
	_, err := c.store.Events(c.Context(), account, after, many)
	c.fails(err, persistence.ErrCursorGone)
}

func (c *client) claims(now messages.Instant, keys ...persistence.ClaimKey) [][]byte {
	c.Helper()
	return must(c.store.Claims(c.Context(), keys, now))(c)
}

func (c *client) counters(names ...persistence.CounterName) []int64 {
	c.Helper()
	return must(c.store.Counters(c.Context(), names))(c)
}

func (c *client) rows(span persistence.Span, limit int) []persistence.Row {
	c.Helper()
	return must(c.store.Rows(c.Context(), span, limit))(c)
}

func (c *client) values(keys ...persistence.RowKey) [][]byte {
	c.Helper()
	return must(c.store.Values(c.Context(), keys))(c)
}

// scan reads a whole shelf in pages, and sorts by id.
func (c *client) scan(shelf persistence.Shelf, limit int) (all []*messages.Message) {
	c.Helper()
	for after := persistence.Bookmark(""); ; {
		page, last, err := c.store.Scan(c.Context(), shelf, after, limit)
		c.succeeds(err)
		same(c, "the page is within its limit", len(page) <= limit, true)
		if all, after = append(all, page...), last; len(page) == 0 {
			return byID(all)
		}
	}
}

func (c *client) ledger(after uint64, limit int) []persistence.Block {
	c.Helper()
	return must(c.store.Ledger(c.Context(), c.lease.Node, after, limit))(c)
}

func must[T any](value T, err error) func(*client) T {
	return func(c *client) T {
		c.Helper()
		c.succeeds(err)
		return value
	}
}

func (c *client) succeeds(err error) {
	c.Helper()
	c.fails(err, nil)
}

func (c *client) fails(err, want error) {
	c.Helper()
	if !errors.Is(err, want) {
		c.Fatalf("got error %v, want %v", err, want)
	}
}

// same takes an empty slice or map for a nil one.
func same[T any](t reporter, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) && (!empty(got) || !empty(want)) {
		t.Fatalf("%s:\n got %.2000s\nwant %.2000s", what, show(got), show(want))
	}
}

func are[T any](t reporter, what string, got []T, want ...T) {
	t.Helper()
	same(t, what, got, want)
}

func sameOutcome(t reporter, got, want persistence.Outcome) {
	t.Helper()
	same(t, "dropped units", got.Dropped, want.Dropped)
	same(t, "cursors", got.Cursors, want.Cursors)
}

func sameBlocks(t reporter, got []persistence.Block, want ...persistence.Block) {
	t.Helper()
	same(t, "number of blocks", len(got), len(want))
	for i, g := range got {
		w := want[i]
		same(t, "a block's entries", g.Entries, w.Entries)
		same(t, "a block's dropped units", g.Dropped, w.Dropped)
		g.Entries, g.Dropped = w.Entries, w.Dropped
		same(t, "block", g, w)
	}
}

func empty[T any](value T) bool {
	v := reflect.ValueOf(value)
	return (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0
}

// show follows pointers, which fmt does not.
func show[T any](value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		return []byte(err.Error())
	}
	return text
}

func byID(ms []*messages.Message) []*messages.Message {
	slices.SortFunc(ms, func(a, b *messages.Message) int { return a.ID.Compare(b.ID) })
	return ms
}
