package storetest

import (
	"bytes"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

var rewriteCases = []contractCase{
	{"a scan meets each message of its shelf once", scanning},
	{"a rewrite of the archive changes only the finished messages that it names", rewritingMessages},
	{"a rewrite of events keeps their cursors and their retention", rewritingEvents},
	{"rewrites of one row do not undo each other", rewritingRows},
}

func scanning(c *client) {
	are(c, "empty archive", c.scan(persistence.Archived, 1))
	var live, finished []*messages.Message
	for _, age := range []time.Duration{time.Hour, 0, time.Minute, 0, time.Second} {
		live, finished = append(live, c.message()), append(finished, c.message(finishedAt(c.now.Add(age))))
	}
	c.commit(admit(live...), admit(finished...))
	for _, limit := range someLimits {
		same(c, "live", c.scan(persistence.Live, limit), live)
		same(c, "archived", c.scan(persistence.Archived, limit), finished)
	}
}

func rewritingMessages(c *client) {
	named, other, live := c.message(finishedAt(c.now.Add(time.Hour))), c.message(finishedAt(c.now)), c.message()
	c.commit(admit(named, other, live))
	edit := func(m *messages.Message) { m.Code = "edited" }
	c.succeeds(c.store.RewriteArchived(c.Context(), []messages.SourceID{live.ID, named.ID, c.id()}, edit))
	edit(named)
	c.evenAfterRestart(func() {
		are(c, "messages", c.find(named, other, live), named, other, live)
		are(c, "archive", c.scan(persistence.Archived, many), named, other)
	})
}

func rewritingEvents(c *client) {
	events, other := make([]*messages.Event, 300), c.event(account+"2")
	for i := range events {
		events[i] = c.event(account)
	}
	first := c.commit(tell(events...), tell(other)).Cursors[account]
	streams := must(c.store.Streams(c.Context()))(c)
	are(c, "streams", slices.Sorted(slices.Values(streams)), account, other.Account)

	edit := func(e *messages.Event) { e.Reference = "" }
	c.succeeds(c.store.RewriteEvents(c.Context(), account, first, first, func(*messages.Event) {}))
	c.succeeds(c.store.RewriteEvents(c.Context(), account, first+5, first+200, edit))
	for _, e := range events[5:201] {
		edit(e)
	}
	c.trim(persistence.Cutoffs{Events: c.now})
	c.evenAfterRestart(func() {
		same(c, "events", c.events(account, 0, many), numbered(first, events...))
		same(c, "other stream", c.lastEvent(other.Account).Reference, other.Reference)
	})
	c.trim(persistence.Cutoffs{Events: c.now + 1})
	c.succeeds(c.store.RewriteEvents(c.Context(), account, first, first+299, edit))
	are(c, "trimmed events", c.events(account, 0, many))
}

func rewritingRows(c *client) {
	const letters = "abcdefgh"
	c.commit(put(row("a/1", letters), row("a/2", letters), row("a/3", letters)))
	var rewriting sync.WaitGroup
	errs := make([]error, len(letters))
	for i := range letters {
		rewriting.Go(func() {
			errs[i] = c.store.RewriteRows(c.Context(), []persistence.RowKey{"a/3", "a/1", "a/absent"}, func(value []byte) []byte {
				return bytes.ReplaceAll(value, []byte{letters[i]}, []byte("-"))
			})
		})
	}
	rewriting.Wait()
	c.succeeds(errors.Join(errs...))
	c.evenAfterRestart(func() {
		are(c, "rows", c.rows(allRows, many), row("a/1", "--------"), row("a/2", letters), row("a/3", "--------"))
	})
}
