//go:build unix

package test

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/messages"
)

// follow reads n events, waiting only for wakes, and checks that their cursors are consecutive.
func (w *world) follow(after *messages.Cursor) (read func(n int) []*messages.Event) {
	woken := make(chan struct{}, 1)
	f := must(w.Follow(w.t.Context(), "app", after, func() {
		select {
		case woken <- struct{}{}:
		default:
		}
	}))
	w.t.Cleanup(f.Close)
	return func(n int) (events []*messages.Event) {
		w.t.Helper()
		for len(events) < n {
			from, page := f.Cursor(), must(f.Read(w.t.Context(), min(7, n-len(events))))
			for i, e := range page {
				equal(w.t, "the cursor", e.Cursor, from+1+messages.Cursor(i))
			}
			if events = append(events, page...); len(page) == 0 {
				select {
				case <-woken:
				case <-time.After(patience):
					w.t.Fatalf("not woken, with %d of %d events", len(events), n)
				}
			}
		}
		return events
	}
}

func TestFollowersStartFromNowTheOldestOrACursor(t *testing.T) {
	w := newWorld(t).start()
	early := w.follow(new(messages.Cursor))
	w.sendMany(0, 20)
	first := early(20)
	now, oldest, middle := w.follow(nil), w.follow(new(messages.Cursor)), w.follow(&first[9].Cursor)
	id := w.send(20)
	for _, last := range []*messages.Event{now(1)[0], oldest(21)[20], middle(11)[10], early(1)[0]} {
		equal(t, "the last event", last.Message, id)
	}
	for _, gone := range []messages.Cursor{1, first[0].Cursor + 1000} {
		_, err := w.Follow(t.Context(), "app", &gone, func() {})
		equal(t, "a cursor that is not from the stream", errors.Is(err, actors.ErrCursorGone), true)
	}
}

func TestAFollowerSeesEveryNodesEvents(t *testing.T) {
	a, b, _ := pair(t)
	b.start()
	read := a.start().follow(nil)
	b.send(0)
	read(1)
	for i := range 20 {
		a.sendMany(i, 10)
		b.sendMany(i, 10)
	}
	read(400)
}

func TestATicketIsRedeemedOnceOverAllNodes(t *testing.T) {
	a, b, _ := pair(t)
	b.start()
	a.start()
	ticket := must(a.Ticket(t.Context(), a.Accounts().Find("other")))
	var admitted tally[messages.AccountName]
	var callers sync.WaitGroup
	for _, w := range []*world{a, b, a, b, a, b} {
		callers.Go(func() {
			if account, err := w.Redeem(t.Context(), ticket); err == nil {
				admitted.add(account.Name)
			} else if !errors.Is(err, actors.ErrTicket) {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	equal(t, "admitted", len(admitted.all()), 1)
	equal(t, "its account", admitted.all()[0], "other")
}
