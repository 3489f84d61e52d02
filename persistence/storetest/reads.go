package storetest

import (
	"slices"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

var readCases = []contractCase{
	{"Messages answers for each id, live or archived", lookingUp},
	{"a finished message is found however long it lived", archiveAges},
	{"a queue is in order of due time, then id", queueOrder},
	{"a queue's name is opaque", queueNames},
	{"a row may be added before those that have gone", earlierRows},
	{"Overdue follows each message's deadline", deadlines},
	{"Awaiting follows each message's carrier keys", carrierKeys},
	{"a carrier's id is opaque and of any length", carrierIDs},
	{"one crowded carrier key hides no other", crowdedKey},
	{"notices are in order of due time, then id", noticeOrder},
	{"Depths counts messages and notices", depths},
}

func lookingUp(c *client) {
	live, old, absent := c.message(), c.message(), c.message()
	born := c.message(finishedAt(c.now))
	live.Content.Data = []byte(noise(70_000))
	c.commit(admit(live, old, born))
	finished := next(old, finishedAt(c.now))
	c.commit(change(old, finished))
	zero, ones := &messages.Message{}, &messages.Message{ID: messages.SourceID(slices.Repeat([]byte{0xFF}, 16))}
	c.evenAfterRestart(func() {
		are(c, "messages", c.find(born, absent, live, old, live, old, zero, ones), born, nil, live, finished, live, finished, nil, nil)
	})
}

// ages run from a clock that stepped back to ten years.
func ages() []time.Duration {
	all := []time.Duration{-time.Hour, 0}
	for age := time.Microsecond; age < 10*365*24*time.Hour; age += 1*time.Microsecond + age*3/5 {
		all = append(all, age.Truncate(time.Microsecond))
	}
	return all
}

func archiveAges(c *client) {
	var ms []*messages.Message
	for _, age := range ages() {
		ms = append(ms, c.message(finishedAt(c.now.Add(age))))
	}
	c.commit(admit(ms...))
	c.evenAfterRestart(func() { same(c, "messages", c.find(ms...), ms) })
}

func queueOrder(c *client) {
	last, first, second := c.message(in(queueA, c.now+256)), c.message(in(queueA, c.now+1)), c.message(in(queueA, c.now+1))
	undated, other := c.message(in(queueA, 0)), c.message(in(queueB, c.now))
	c.commit(admit(second, last), admit(other, first, undated, c.message()))
	c.evenAfterRestart(func() {
		are(c, "whole queue", c.queued(queueA, front, many), undated, first, second, last)
		are(c, "first page", c.queued(queueA, front, 2), undated, first)
		are(c, "after a row", c.queued(queueA, first.Position(), 1), second)
		are(c, "between rows", c.queued(queueA, messages.Position{Due: c.now + 2}, many), last)
		are(c, "after the last", c.queued(queueA, last.Position(), many))
	})
	moved, changed := next(first, in(queueB, c.now+1)), next(second, until(c.now))
	c.commit(change(first, moved), change(second, changed), change(last, next(last, finishedAt(c.now))))
	are(c, "queue", c.queued(queueA, front, many), undated, changed)
	are(c, "other queue", c.queued(queueB, front, many), other, moved)
}

func queueNames(c *client) {
	long := messages.QueueName(noise(1000))
	want := persistence.Depths{}
	var ms []*messages.Message
	for _, name := range []messages.QueueName{"q", "Q", "q ", "q%", "q_", "'; --", "ключ", long + "1", long + "2"} {
		ms, want[name] = append(ms, c.message(in(name, c.now))), 1
	}
	c.commit(admit(ms...))
	c.evenAfterRestart(func() {
		same(c, "depths", c.depths(), want)
		for _, m := range ms {
			are(c, "queue", c.queued(m.Place.Queue, front, many), m)
		}
	})
}

func earlierRows(c *client) {
	last, lastNotice := c.message(in(queueA, c.now), until(c.now)), c.notice(outboxA, c.now)
	c.commit(admit(last), post(lastNotice))
	for due := c.now - 1; due > c.now-4; due-- {
		are(c, "queue", c.queued(queueA, front, 1), last)
		are(c, "notices", c.notices(outboxA, front, 1), lastNotice)
		are(c, "overdue", c.overdue(c.now-1, 1))
		m, n := c.message(in(queueA, due), until(due)), c.notice(outboxA, due)
		c.commit(admit(m), post(n))
		are(c, "queue", c.queued(queueA, front, many), m, last)
		are(c, "notices", c.notices(outboxA, front, many), n, lastNotice)
		are(c, "overdue", c.overdue(c.now, many), m, last)
		c.commit(change(m, next(m, finishedAt(c.now))), settle(n))
	}
}

func deadlines(c *client) {
	late, early, middle := c.message(until(c.now+300)), c.message(until(c.now+1)), c.message(until(c.now+2))
	c.commit(admit(late, early, middle, c.message()))
	c.evenAfterRestart(func() {
		are(c, "before the first", c.overdue(c.now, many))
		are(c, "all", c.overdue(c.now+300, many), early, middle, late)
		are(c, "at a deadline", c.overdue(c.now+2, many), early, middle)
		are(c, "limited", c.overdue(c.now+300, 1), early)
	})
	extended := next(early, until(c.now+400))
	c.commit(change(early, extended), change(middle, next(middle, until(0))), change(late, next(late, finishedAt(c.now))))
	are(c, "before the new deadline", c.overdue(c.now+399, many))
	are(c, "at the new deadline", c.overdue(c.now+400, many), extended)
}

func carrierKeys(c *client) {
	long, shared := c.message(takenBy(provider, "00AB", "", "cd", "ab")), c.message(takenBy(provider, "cd"))
	foreign := c.message(takenBy("other", "ab"))
	c.commit(admit(long, shared, foreign))
	c.evenAfterRestart(func() {
		are(c, "one key", c.awaiting(key("ab")), long)
		are(c, "once each", c.awaiting(key("cd"), key("ab"), key("none"), key("cd")), long, shared)
		are(c, "a part with no id", c.awaiting(key("")))
	})
	fewer, delegated := next(long, takenBy(provider, "ab", "ef")), next(shared, takenBy("other", "cd"))
	c.commit(change(long, fewer), change(shared, delegated))
	are(c, "a key that went", c.awaiting(key("cd")))
	are(c, "a key that stayed", c.awaiting(key("ab")), fewer)
	are(c, "keys that came", c.awaiting(key("ef"), messages.KeyFor("other", "cd")), fewer, delegated)
	c.commit(change(fewer, next(fewer, finishedAt(c.now))))
	are(c, "a finished message", c.awaiting(key("ab"), key("ef")))
}

func carrierIDs(c *client) {
	long := noise(5000)
	ms := []*messages.Message{c.message(takenBy("p", "qa")), c.message(takenBy("pq", "a"))}
	for _, id := range []string{"0", "a", "a\x00", "a\x00b", "ab", "\xff", "%", long[:119], long[:120], long + "1", long + "2"} {
		ms = append(ms, c.message(takenBy(provider, id)))
	}
	c.commit(admit(ms...))
	c.evenAfterRestart(func() {
		for _, m := range ms {
			are(c, "awaiting", c.awaiting(m.CarrierKeys()...), m)
		}
	})
}

func crowdedKey(c *client) {
	var crowd []*messages.Message
	for range persistence.MaxPerCarrierKey + 10 {
		crowd = append(crowd, c.message(takenBy(provider, "1")))
	}
	alone := c.message(takenBy(provider, "2"))
	c.commit(admit(crowd...), admit(alone))
	found := c.awaiting(key("1"), key("2"))
	same(c, "enough were found", len(found) > persistence.MaxPerCarrierKey, true)
	same(c, "the other key's message", found[len(found)-1], alone)
}

func noticeOrder(c *client) {
	last, first, second := c.notice(outboxA, c.now+256), c.notice(outboxA, c.now+1), c.notice(outboxA, c.now+1)
	first.Receipt = messages.Receipt{Provider: provider, CarrierID: "\x00\xff", State: messages.Delivered, Raw: "id:1 stat:DELIVRD"}
	c.commit(post(second, last), post(c.notice(outboxB, c.now), first))
	c.evenAfterRestart(func() {
		are(c, "whole queue", c.notices(outboxA, front, many), first, second, last)
		are(c, "first page", c.notices(outboxA, front, 1), first)
		are(c, "after a row", c.notices(outboxA, first.Position(), 1), second)
		are(c, "after the last", c.notices(outboxA, last.Position(), many))
	})
}

func depths(c *client) {
	a, b, n := c.message(in(queueA, c.now)), c.message(in(queueA, c.now)), c.notice(outboxA, c.now)
	c.commit(admit(a, b, c.message()), post(n, c.notice(outboxB, c.now)))
	c.evenAfterRestart(func() { same(c, "depths", c.depths(), persistence.Depths{queueA: 2, outboxA: 1, outboxB: 1}) })
	c.commit(change(a, next(a, in(queueB, c.now))), change(b, next(b, finishedAt(c.now))), settle(n))
	c.evenAfterRestart(func() { same(c, "depths", c.depths(), persistence.Depths{queueB: 1, outboxB: 1}) })
	again := c.message(in(queueA, c.now))
	c.commit(admit(again))
	are(c, "a queue that filled again", c.queued(queueA, front, many), again)
}
