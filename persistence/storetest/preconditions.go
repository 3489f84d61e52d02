package storetest

import (
	"math"
	"strings"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

var preconditionCases = []contractCase{
	{"a change needs the message live, at its version", versions},
	{"a notice is settled once, from its place", settling},
	{"a claim holds until it expires", claiming},
	{"a claim's key may hold any bytes", claimKeys},
	{"a counter stays at or above zero, taking units in order", counting},
	{"a claim gives way to the one that names its value", replacing},
	{"a floor and a ceiling make a token bucket", buckets},
	{"a unit drops out whole, and alone", wholeUnits},
}

func versions(c *client) {
	first, finishing, unknown := c.message(), c.message(), c.message()
	second, finished := next(first), next(finishing, finishedAt(c.now))
	c.commit(admit(first, finishing))
	c.commit(change(first, second), change(finishing, finished))
	c.evenAfterRestart(func() {
		c.drops([]int{0, 1, 2}, change(first, next(first)), change(finishing, next(finishing)), change(unknown, next(unknown)))
		c.drops([]int{0, 1}, change(next(second), next(next(second))), change(finished, next(finished)))
		are(c, "messages", c.find(first, finishing, unknown), second, finished, nil)
	})
	c.commit(change(second, next(second)))
}

func settling(c *client) {
	n := c.notice(outboxA, c.now)
	later, elsewhere := *n, *n
	later.Place.Due, later.Tries = c.now+1, 1
	elsewhere.Place.Queue = outboxB
	c.commit(post(n))
	c.drops([]int{0}, settle(&later))
	c.drops([]int{0}, settle(&elsewhere))
	c.commit(together(settle(n), post(&later)))
	c.evenAfterRestart(func() {
		c.drops([]int{0}, settle(n))
		are(c, "notices", c.notices(outboxA, front, many), &later)
	})
	c.commit(settle(&later))
	c.drops([]int{0}, settle(&later))
	same(c, "depths", c.depths(), nil)
}

func claiming(c *client) {
	expires := c.now + 10
	c.commit(claim("key", "first", expires))
	c.now = expires - 1
	c.evenAfterRestart(func() {
		c.drops([]int{0}, claim("key", "second", expires+10))
		are(c, "claims", c.claims(expires-1, "none", "key", "key"), nil, []byte("first"), []byte("first"))
		are(c, "expired claim", c.claims(expires, "key"), nil)
	})
	c.now = expires
	c.commit(claim("key", "second", expires+10))
	are(c, "claim taken again", c.claims(c.now, "key"), []byte("second"))
}

func claimKeys(c *client) {
	long := persistence.ClaimKey(noise(5000))
	keys := []persistence.ClaimKey{"", "\x00", "\x00\x00", "\xff\xfe", "a", "A", "a ", "'; --", long + "1", long + "2"}
	var values [][]byte
	for _, k := range keys {
		value := "\x00" + string(k)
		values = append(values, []byte(value))
		c.commit(claim(k, value, c.now+1))
	}
	same(c, "claims", c.claims(c.now, keys...), values)
}

// noise is text that does not compress to fit an index.
func noise(size int) string {
	var b strings.Builder
	for x := uint32(1); b.Len() < size; x = x*1664525 + 1013904223 {
		b.WriteByte('a' + byte(x>>24)%26)
	}
	return b.String()
}

func counting(c *client) {
	c.drops([]int{0, 3, 5}, adjust("a", -1), adjust("a", 5), adjust("a", -3), adjust("a", -3), adjust("a", -2),
		together(adjust("b", 7), adjust("a", -1)), adjust("b", 1<<40))
	c.evenAfterRestart(func() { are(c, "counters", c.counters("b", "a", "never", "b"), 1<<40, 0, 0, 1<<40) })
	c.drops([]int{0}, together(adjust("b", -1<<40), settle(c.notice(outboxA, c.now))), adjust("b", -1<<40))
	are(c, "counter", c.counters("b"), 0)
}

func replacing(c *client) {
	swap := func(key persistence.ClaimKey, was, value string) persistence.Unit {
		return persistence.Unit{Claims: []persistence.Claim{{Key: key, Value: []byte(value), Expires: c.now + 10, Replaces: []byte(was)}}}
	}
	c.commit(claim("a", "1", c.now+1), claim("b", "2", c.now+1))
	c.drops([]int{1}, swap("a", "1", "3"), swap("b", "1", "4"), swap("free", "1", "5"))
	c.drops([]int{0}, swap("a", "1", "6"))
	c.trim(persistence.Cutoffs{Claims: c.now + 5})
	c.evenAfterRestart(func() { are(c, "claims", c.claims(c.now, "a", "b", "free"), []byte("3"), nil, []byte("5")) })
}

func buckets(c *client) {
	take := func(now int64) persistence.Unit { // a token each 10, and two at most
		return apply(persistence.Adjustment{Counter: "bucket", By: -10, Ceiling: -now, Floor: -now - 20})
	}
	c.drops([]int{2, 3, 5}, take(100), take(100), take(100), take(109), take(110), take(110))
	c.evenAfterRestart(func() { c.drops([]int{0}, take(119)) })
	c.drops([]int{2}, take(500), take(500), take(500))
	c.commit(take(1000), take(2000))
	c.drops([]int{0}, together(take(3000), take(3000), take(3000)))
	c.commit(adjust("debt", 1), apply(persistence.Adjustment{Counter: "debt", By: -1, Floor: math.MinInt64}))
	c.commit(apply(persistence.Adjustment{Counter: "debt", By: -5, Floor: math.MinInt64}), adjust("debt", 1))
	c.commit(adjust("debt", 2), apply(persistence.Adjustment{Counter: "debt", By: -1, Floor: math.MinInt64}))
	are(c, "counters", c.counters("bucket", "debt"), -2010, -3)
}

func wholeUnits(c *client) {
	c.commit(claim("taken", "value", c.now+1))
	unknown := c.message()
	for _, failing := range []persistence.Unit{
		change(unknown, next(unknown)), settle(c.notice(outboxA, c.now)), claim("taken", "again", c.now+1), adjust("empty", -1),
	} {
		old, posted := c.message(in(queueA, c.now)), c.notice(outboxA, c.now)
		c.commit(admit(old), post(posted))
		fresh, neighbour, event := c.message(in(queueB, c.now), until(c.now), takenBy(provider, "1")), c.message(), c.event("neighbour")
		outcome := c.drops([]int{0}, together(
			admit(fresh), change(old, next(old, finishedAt(c.now))), tell(c.event(account)), post(c.notice(outboxB, c.now)),
			settle(posted), claim("free", "value", c.now+1), adjust("credit", 1), put(row("a/", "1")), persistence.Unit{Bills: []byte{1}}, failing,
		), together(admit(neighbour), tell(event)))

		are(c, "messages", c.find(fresh, old, neighbour), nil, old, neighbour)
		are(c, "overdue", c.overdue(c.now, many))
		are(c, "rows", c.rows(allRows, many))
		are(c, "awaiting", c.awaiting(key("1")))
		are(c, "events", c.events(account, 0, many))
		same(c, "cursors", outcome.Cursors, map[messages.AccountName]messages.Cursor{"neighbour": c.lastEvent("neighbour").Cursor})
		same(c, "depths", c.depths(), persistence.Depths{queueA: 1, outboxA: 1})
		are(c, "claims", c.claims(c.now, "free", "taken"), nil, []byte("value"))
		are(c, "counters", c.counters("credit", "empty"), 0, 0)
		c.commit(change(old, next(old, finishedAt(c.now))), settle(posted))
	}
}

func (c *client) lastEvent(of messages.AccountName) messages.Event {
	c.Helper()
	events := c.events(of, 0, many)
	same(c, "the stream has events", len(events) > 0, true)
	return events[len(events)-1]
}
