package storetest

import "github.com/baton/baton/messages"

var eventCases = []contractCase{
	{"cursors are consecutive, in batch order, for each account", cursors},
	{"a stream is read from any cursor", eventPages},
	{"a cursor that is not from the stream is refused", foreignCursors},
	{"a notice is stored with its event's cursor", noticeCursors},
}

func cursors(c *client) {
	const other = account + "2"
	a1, b1, a2, a3, a4 := c.event(account), c.event(other), c.event(account), c.event(account), c.event(account)
	first := c.drops([]int{1}, tell(a1, b1, a2), together(tell(c.event(account)), adjust("empty", -1)), tell(a3)).Cursors
	same(c, "accounts with a cursor", len(first), 2)
	for _, cursor := range first {
		same(c, "the stream starts from when the store was made", c.made[0] <= cursor && cursor <= c.made[1]+1, true)
	}
	same(c, "cursors of a commit with no events", c.commit().Cursors, nil)
	c.restart()
	same(c, "next cursors", c.commit(tell(a4)).Cursors, map[messages.AccountName]messages.Cursor{account: first[account] + 3})
	same(c, "stream", c.events(account, 0, many), numbered(first[account], a1, a2, a3, a4))
	same(c, "other stream", c.events(other, 0, many), numbered(first[other], b1))
	ends := must(c.store.StreamEnds(c.Context(), []messages.AccountName{other, "late", account}))(c)
	same(c, "ends", ends, []messages.Cursor{first[other], first[account] - 1, first[account] + 3})
	same(c, "start of a later stream", c.commit(tell(c.event("late"))).Cursors["late"], first[account])
}

func eventPages(c *client) {
	var want []messages.Event
	for _, n := range []int{1, 400, 2} {
		events := make([]*messages.Event, n)
		for i := range events {
			events[i] = c.event(account)
		}
		want = append(want, numbered(c.commit(tell(events...)).Cursors[account], events...)...)
	}
	c.evenAfterRestart(func() { same(c, "stream", c.events(account, 0, many), want) })
	same(c, "first page", c.events(account, 0, 150), want[:150])
	for i, e := range want {
		same(c, "page", c.events(account, e.Cursor, 2), want[i+1:min(i+3, len(want))])
	}
}

func foreignCursors(c *client) {
	earlierStore, future := c.made[0]-2, c.made[1]+2
	c.cursorGone(account, earlierStore)
	c.cursorGone(account, future)
	last := c.commit(tell(c.event(account))).Cursors[account]
	c.evenAfterRestart(func() {
		c.cursorGone(account, 1)
		c.cursorGone(account, earlierStore)
		c.cursorGone(account, last+1)
		c.cursorGone(account, 1<<63-1)
		are(c, "after the last", c.events(account, last, many))
	})
}

func noticeCursors(c *client) {
	final, retried, interim := c.notice(outboxA, c.now), c.notice(outboxA, c.now), c.notice(outboxA, c.now)
	retried.Event.Cursor = 77
	outcome := c.commit(tell(c.event(account)), together(tell(c.event(account), &final.Event), post(interim, retried, final)))
	stored := *final
	stored.Event.Cursor = outcome.Cursors[account] + 2
	c.evenAfterRestart(func() { are(c, "notices", c.notices(outboxA, front, many), &stored, retried, interim) })
}
