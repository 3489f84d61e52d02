package storetest

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

var commitCases = []contractCase{
	{"rows of every size around a database page are stored", func(c *client) {
		for size := 7800; size < 8200; size += 4 {
			m, event := c.message(), c.event(account)
			m.Reference, event.Reference = strings.Repeat("r", size), strings.Repeat("r", size)
			batch := c.batch(admit(m), tell(event))
			batch.Block = c.last.Next(c.now, make([]byte, size))
			c.send(batch)
			same(c, "the message", c.find(m), []*messages.Message{m})
		}
	}},
	{"a new store is empty and has room", newStore},
	{"a later epoch fences the earlier", fencing},
	{"Acquire returns the last block", lastBlock},
	{"commits are numbered without a gap", numbering},
	{"a repeated commit applies nothing and has the same outcome", repeating},
	{"each node has its own lease and chain", twoNodes},
	{"the ledger returns blocks in order, with their dropped units", ledgerPages},
	{"a commit leaves its batch alone", batchUnchanged},
	{"a commit may hold thousands of units", largeCommit},
	{"readers see whole commits while nodes commit and trim", concurrentUse},
}

func newStore(c *client) {
	same(c, "node of the lease", c.lease.Node, node)
	same(c, "number of the last block", c.last.Number, 0)
	c.succeeds(c.store.Check(c.Context()))
	c.trim(everything(c.now))
	are(c, "message", c.find(c.message()), nil)
	are(c, "no messages", c.find())
	are(c, "queue", c.queued(queueA, front, many))
	are(c, "overdue", c.overdue(c.now, many))
	are(c, "awaiting", c.awaiting(key("1")))
	are(c, "notices", c.notices(outboxA, front, many))
	same(c, "depths", c.depths(), nil)
	are(c, "events", c.events(account, 0, many))
	are(c, "claims", c.claims(c.now, "key"), nil)
	are(c, "counters", c.counters("credit"), 0)
	are(c, "ledger", c.ledger(0, many))
}

func fencing(c *client) {
	applied := c.batch()
	c.send(applied)
	m := c.message()
	late := c.batch(admit(m))
	for range 2 {
		before := c.lease.Epoch
		c.restart()
		same(c, "the epoch rose", c.lease.Epoch > before, true)
		c.refuses(persistence.ErrFenced, late)
		c.refuses(persistence.ErrFenced, applied)
	}
	are(c, "message of a fenced commit", c.find(m), nil)
	c.commit(admit(m))
}

func lastBlock(c *client) {
	c.commit()
	c.drops([]int{1}, admit(c.message()), adjust("credit", -1))
	want := c.last
	c.restart()
	sameBlocks(c, []persistence.Block{c.last}, want)
}

func numbering(c *client) {
	m := c.message()
	refused := func(numbers ...uint64) {
		for _, number := range numbers {
			batch := c.batch(admit(m))
			batch.Block.Number = number
			c.refuses(persistence.ErrOutOfOrder, batch)
		}
	}
	refused(0, 2)
	first := c.batch()
	c.send(first)
	c.commit()
	c.refuses(persistence.ErrOutOfOrder, first)
	c.evenAfterRestart(func() { refused(0, 1, 2, 4) }) // 2 is the last number, but on another block
	are(c, "message of a refused commit", c.find(m), nil)
	c.commit(admit(m))
}

func repeating(c *client) {
	batch := c.batch(
		together(admit(c.message(in(queueA, c.now))), claim("key", "value", c.now+1), adjust("credit", 5)),
		adjust("debt", -1),
		tell(c.event(account), c.event("other")),
	)
	want := c.send(batch)
	are(c, "dropped units", want.Dropped, 1)
	c.evenAfterRestart(func() {
		batch.Lease = c.lease
		sameOutcome(c, c.send(batch), want)
		same(c, "depths", c.depths(), persistence.Depths{queueA: 1})
		same(c, "events", len(c.events(account, 0, many)), 1)
		are(c, "counter", c.counters("credit"), 5)
		sameBlocks(c, c.ledger(0, many), c.last)
	})
}

func twoNodes(c *client) {
	c.commit()
	peer := c.peer(node + "2")
	same(c, "number of the new node's last block", peer.last.Number, 0)
	m := c.message()
	c.commit(admit(m))
	theirs := next(m, until(c.now))
	peer.commit(change(m, theirs))
	c.drops([]int{0}, change(m, next(m)))
	are(c, "message", c.find(m), theirs)
	sameBlocks(c, peer.ledger(0, many), peer.last)
	sameBlocks(c, c.ledger(2, many), c.last)
}

func ledgerPages(c *client) {
	var blocks []persistence.Block
	for _, units := range [][]persistence.Unit{nil, {adjust("a", -1), {}, adjust("b", -1)}, {{}}, nil} {
		c.now++
		c.send(c.batch(units...))
		blocks = append(blocks, c.last)
	}
	are(c, "dropped units", blocks[1].Dropped, 0, 2)
	c.evenAfterRestart(func() {
		sameBlocks(c, c.ledger(0, many), blocks...)
		sameBlocks(c, c.ledger(1, 2), blocks[1:3]...)
		sameBlocks(c, c.ledger(4, many))
	})
}

func batchUnchanged(c *client) {
	build := func(c client) *persistence.Batch {
		n := c.notice(outboxA, c.now)
		early, late := c.message(takenBy(provider, "B", "A")), c.message(in(queueA, c.now))
		return c.batch(together(admit(late, early), tell(&n.Event), post(n)), adjust("credit", -1), claim("key", "value", c.now))
	}
	batch, twin := build(*c), build(*c)
	c.send(batch)
	same(c, "batch", batch, twin)
}

func largeCommit(c *client) {
	const n = 2000
	var ms []*messages.Message
	var keys []messages.CarrierKey
	var units []persistence.Unit
	for i := range n {
		m := c.message(in(queueA, c.now), takenBy(provider, fmt.Sprint(i+1)))
		ms, keys, units = append(ms, m), append(keys, m.CarrierKeys()...), append(units, admit(m))
	}
	c.commit(units...)
	c.restart()
	same(c, "messages", c.find(ms...), ms)
	same(c, "queue", c.queued(queueA, front, n), ms)
	same(c, "awaiting", c.awaiting(keys...), ms)
	for i, m := range ms {
		ms[i] = next(m, finishedAt(c.now))
		units[i] = change(m, ms[i])
	}
	c.commit(units...)
	same(c, "finished messages", c.find(ms...), ms)
	same(c, "depths", c.depths(), nil)
}

// concurrentUse moves pairs of messages towards the front of a queue, a pair to a commit, so a reader
// that ever finds other than all of them, or a pair at two versions, has seen part of a commit.
func concurrentUse(c *client) {
	nodes := []*client{c, c.peer("peer")}
	var writers, others errgroup.Group
	var done atomic.Bool
	for _, n := range nodes {
		pair := [2]*messages.Message{n.message(in(queueA, c.now)), n.message(in(queueA, c.now))}
		n.commit(admit(pair[:]...))
		writers.Go(func() error { return n.keepMoving(pair) })
	}
	for _, work := range []func() error{c.readPairs, c.readPairs, func() error { return c.store.Trim(c.Context(), everything(start+1)) }} {
		others.Go(func() (err error) {
			for ok := true; ok; ok = err == nil && !done.Load() {
				err = work()
			}
			return err
		})
	}
	err := writers.Wait()
	done.Store(true)
	c.succeeds(errors.Join(err, others.Wait()))
	c.succeeds(c.readPairs())
}

func (c *client) keepMoving(pair [2]*messages.Message) error {
	for range 40 {
		var units []persistence.Unit
		for i, old := range pair {
			pair[i] = next(old, in(queueA, old.Place.Due-1))
			units = append(units, together(change(old, pair[i]), tell(c.event(account))))
		}
		batch := c.batch(units...)
		if outcome, err := c.store.Commit(c.Context(), batch); err != nil || len(outcome.Dropped) > 0 {
			return errors.Join(err, fmt.Errorf("commit %d dropped %v", batch.Block.Number, outcome.Dropped))
		}
		c.last = batch.Block
	}
	return nil
}

func (c *client) readPairs() error {
	ms, err := c.store.Queued(c.Context(), queueA, front, many)
	if err != nil {
		return err
	}
	if byID(ms); len(ms) != 4 || ms[0].Version != ms[1].Version || ms[2].Version != ms[3].Version {
		return fmt.Errorf("the queue shows part of a commit: %s", show(ms))
	}
	events, err := c.store.Events(c.Context(), account, 0, many)
	if n := len(events); n%2 != 0 || n > 0 && events[n-1].Cursor-events[0].Cursor != messages.Cursor(n-1) {
		return fmt.Errorf("the stream shows part of a commit, or has a gap: %s", show(events))
	}
	return err
}
