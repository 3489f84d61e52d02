package storetest

import (
	"strconv"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

var trimCases = []contractCase{
	{"Trim never touches a live message, a notice or a counter without an expiry", trimSparesTheLive},
	{"Trim removes finished messages, never early and only a little late", trimMessages},
	{"Trim removes events by the time of their commit", trimEvents},
	{"Trim removes claims by their expiry", trimClaims},
	{"Trim removes blocks, but for each node's last", trimLedger},
	{"Trim removes counters by their latest expiry", trimCounters},
	{"Trim removes spans of rows", trimRows},
	{"each cutoff removes only its own kind", trimEachKind},
}

func everything(before messages.Instant) persistence.Cutoffs {
	return persistence.Cutoffs{Messages: before, Events: before, Claims: before, Ledger: before, Counters: before}
}

// mustBeGoneBy is the last cutoff that a finished message may survive.
func mustBeGoneBy(m *messages.Message) messages.Instant {
	return m.ChangedAt().Add(max(5*time.Second, m.ChangedAt().Sub(m.ID.Issued())/4))
}

func trimSparesTheLive(c *client) {
	m, n := c.message(in(queueA, c.now), until(c.now), takenBy(provider, "1")), c.notice(outboxA, c.now)
	c.commit(admit(m), post(n), adjust("credit", 1))
	c.trim(everything(c.now.Add(1000 * time.Hour)))
	c.evenAfterRestart(func() {
		are(c, "message", c.find(m), m)
		are(c, "queue", c.queued(queueA, front, many), m)
		are(c, "overdue", c.overdue(c.now, many), m)
		are(c, "awaiting", c.awaiting(key("1")), m)
		are(c, "notices", c.notices(outboxA, front, many), n)
		are(c, "counter", c.counters("credit"), 1)
	})
}

func trimMessages(c *client) {
	var m *messages.Message
	for _, age := range ages()[1:] {
		m = c.message(finishedAt(c.now.Add(age)))
		c.commit(admit(m))
		c.trim(persistence.Cutoffs{Messages: m.ChangedAt()})
		are(c, "a message that finished at the cutoff", c.find(m), m)
		c.trim(persistence.Cutoffs{Messages: mustBeGoneBy(m) + 1})
		are(c, "an old message", c.find(m), nil)
	}
	c.restart()
	are(c, "an old message", c.find(m), nil)
}

func trimEvents(c *client) {
	old, kept := c.event(account), c.event(account) // both happened at the start
	first := c.commit(tell(c.event(account), old, c.event("other"))).Cursors[account]
	c.wait(time.Hour)
	c.commit(tell(kept))
	c.trim(persistence.Cutoffs{Events: c.now})
	c.evenAfterRestart(func() {
		same(c, "from the oldest kept", c.events(account, 0, many), numbered(first+2, kept))
		same(c, "after the last that went", c.events(account, first+1, many), numbered(first+2, kept))
		c.cursorGone(account, first)
		are(c, "other stream", c.events("other", 0, many))
	})
	c.trim(persistence.Cutoffs{Events: c.now + 1})
	c.evenAfterRestart(func() {
		are(c, "emptied stream", c.events(account, 0, many))
		are(c, "a reader that kept up", c.events(account, first+2, many))
		c.cursorGone(account, first+1)
	})
	same(c, "next cursor", c.commit(tell(c.event(account))).Cursors[account], first+3)
}

func trimClaims(c *client) {
	var keys []persistence.ClaimKey
	var units []persistence.Unit
	for i := range 2500 {
		keys = append(keys, persistence.ClaimKey(strconv.Itoa(i)))
		units = append(units, claim(keys[i], "value", c.now+1))
	}
	c.commit(together(units...), claim("renewed", "first", c.now+1), claim("at the cutoff", "value", c.now+2))
	c.now++
	c.commit(claim("renewed", "second", c.now+10))
	c.trim(persistence.Cutoffs{Claims: c.now + 1})
	c.evenAfterRestart(func() {
		same(c, "old claims", c.claims(start, keys...), make([][]byte, len(keys)))
		are(c, "kept claims", c.claims(start, "renewed", "at the cutoff"), []byte("second"), []byte("value"))
	})
}

func trimCounters(c *client) {
	var names []persistence.CounterName
	var units []persistence.Unit
	until := func(name persistence.CounterName, by int64, d time.Duration) persistence.Unit {
		return apply(persistence.Adjustment{Counter: name, By: by, Expires: c.now.Add(d)})
	}
	for i := range 2500 {
		names = append(names, persistence.CounterName(strconv.Itoa(i)))
		units = append(units, until(names[i], 1, time.Second))
	}
	c.commit(together(units...), until("renewed", 1, time.Second), until("latest", 1, time.Hour))
	c.drops([]int{2, 3}, until("renewed", 1, time.Hour), until("latest", 1, time.Second), until(names[0], -2, time.Hour), until("unused", -1, time.Second))
	c.commit(adjust("unused", 1))
	c.trim(persistence.Cutoffs{Counters: c.now.Add(time.Hour)})
	c.evenAfterRestart(func() {
		same(c, "old counters", c.counters(names...), make([]int64, len(names)))
		are(c, "kept counters", c.counters("renewed", "latest", "unused"), 2, 2, 1)
	})
}

func trimRows(c *client) {
	var old []persistence.Row
	for i := range 2500 {
		old = append(old, row(persistence.RowKey("b/"+strconv.Itoa(i)), "old"))
	}
	c.commit(put(old...), put(row("b", "1"), row("b0", "2"), row("c/1", "old"), row("c/2", "3")))
	c.trim(persistence.Cutoffs{Rows: []persistence.Span{persistence.Under("b/"), {From: "c/1", To: "c/2"}, {From: "z", To: "a"}}})
	c.commit(put(old[0]))
	c.evenAfterRestart(func() { are(c, "rows", c.rows(allRows, many), row("b", "1"), old[0], row("b0", "2"), row("c/2", "3")) })
}

func trimLedger(c *client) {
	peer := c.peer(node + "2")
	peer.commit()
	peer.commit()
	c.commit()
	c.wait(time.Hour)
	c.commit()
	second, last := c.last, c.batch(tell(c.event(account)), adjust("empty", -1))
	outcome := c.send(last)
	c.trim(persistence.Cutoffs{Ledger: c.now})
	sameBlocks(c, c.ledger(0, many), second, c.last)
	sameBlocks(c, peer.ledger(0, many), peer.last)
	c.trim(everything(c.now + 1))
	c.evenAfterRestart(func() {
		last.Lease = c.lease
		sameOutcome(c, c.send(last), outcome)
		sameBlocks(c, c.ledger(0, many), c.last)
	})
}

func trimEachKind(c *client) {
	m, far := c.message(finishedAt(c.now)), c.now.Add(time.Hour)
	c.commit(admit(m), tell(c.event(account)), claim("key", "value", c.now+1))
	c.commit()
	for i, cutoffs := range []persistence.Cutoffs{{}, {Messages: far}, {Events: far}, {Claims: far}, {Ledger: far}} {
		c.trim(cutoffs)
		kept := []bool{c.find(m)[0] != nil, len(c.events(account, 0, many)) > 0, c.claims(c.now, "key")[0] != nil, len(c.ledger(0, many)) > 1}
		are(c, "message, event, claim and block are kept", kept, i < 1, i < 2, i < 3, i < 4)
	}
}
