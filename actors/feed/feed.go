// Package feed lets consumers follow an account's stream as it grows. The store is the stream; the feed only wakes
// its followers, and keeps the newest events in memory so that those who keep up never read the store.
package feed

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// The tails of all followed streams share one budget of events.
const (
	tailBudget = 65_536
	leastTail  = 32
	mostTail   = 16_384

	readWithin = 5 * time.Second
	pollEvery  = 100 * time.Millisecond
	mostFetch  = 4096
)

// Feed is safe for concurrent use.
type Feed struct {
	store persistence.Reader
	gaps  chan struct{} // a commit here came after one of another node's

	mu    sync.Mutex
	tails map[messages.AccountName]*tail
}

// tail is the end of a stream that has followers.
type tail struct {
	end       messages.Cursor   // no earlier than what any follower has read
	events    []*messages.Event // consecutive, up to end
	followers map[*Follower]struct{}
}

// New makes the feed of a store.
func New(store persistence.Reader) *Feed {
	return &Feed{store: store, gaps: make(chan struct{}, 1), tails: map[messages.AccountName]*tail{}}
}

// Publish takes one commit's events, with their cursors, in order.
func (f *Feed) Publish(events []*messages.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.tails) == 0 {
		return
	}
	grown := map[*tail]bool{}
	for _, e := range events {
		switch t := f.tails[e.Account]; {
		case t == nil || e.Cursor <= t.end:
		case e.Cursor == t.end+1 || t.end == 0:
			t.end, t.events, grown[t] = e.Cursor, append(t.events, e), true
		default:
			select {
			case f.gaps <- struct{}{}:
			default:
			}
		}
	}
	for t := range grown {
		f.announce(t)
	}
}

// announce wakes the followers, and forgets what all of them have read or the budget has no room for.
func (f *Feed) announce(t *tail) {
	keep := 0
	for follower := range t.followers {
		keep = max(keep, int(t.end-min(follower.cursor, t.end)))
		follower.wake()
	}
	spare := len(t.events) - min(keep, len(t.events), max(min(tailBudget/len(f.tails), mostTail), leastTail))
	clear(t.events[:spare])
	t.events = t.events[spare:]
}

// Poller makes the actor that brings in what other nodes commit, with one query for all the streams that are followed.
// On a store that is not shared it only waits, since nothing can open a gap.
func (f *Feed) Poller(shared bool) *supervision.Ref {
	return supervision.NewRef(supervision.Spec{Name: "feed", Kind: "feed", New: func() supervision.Actor { return &poller{f, shared} }})
}

type poller struct {
	*Feed
	shared bool
}

func (*poller) Receive(*supervision.Context, supervision.Mail) {}

func (p *poller) Start(ctx *supervision.Context) {
	ctx.Go(func() {
		for failed := false; ctx.Err() == nil; {
			var due <-chan time.Time
			if p.shared || failed {
				due = time.After(pollEvery)
			}
			select {
			case <-p.gaps:
			case <-due:
			case <-ctx.Done():
			}
			failed = p.poll(ctx) != nil // readiness already says why the store fails
		}
	})
}

func (f *Feed) poll(ctx context.Context) error {
	f.mu.Lock()
	accounts := slices.Collect(maps.Keys(f.tails))
	f.mu.Unlock()
	if len(accounts) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	ends, err := f.store.StreamEnds(ctx, accounts)
	for i, end := range ends {
		if after := f.known(accounts[i]); after != 0 && after < end {
			// If this fails or falls short, the followers read the store themselves.
			events, _ := f.store.Events(ctx, accounts[i], max(after, end-mostFetch), mostFetch)
			f.extend(accounts[i], end, events)
		}
	}
	return err
}

func (f *Feed) known(account messages.AccountName) messages.Cursor {
	f.mu.Lock()
	defer f.mu.Unlock()
	if t := f.tails[account]; t != nil {
		return t.end
	}
	return 0
}

// extend notes that a stream has reached a cursor, and takes those of the events that continue its tail.
func (f *Feed) extend(account messages.AccountName, end messages.Cursor, events []messages.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := f.tails[account]
	if t == nil {
		return
	}
	was := t.end
	for i := range events {
		if e := &events[i]; e.Cursor > t.end {
			if e.Cursor != t.end+1 {
				t.events = nil
			}
			t.end, t.events = e.Cursor, append(t.events, e)
		}
	}
	if t.end < end {
		t.end, t.events = end, nil
	}
	if t.end != was {
		f.announce(t)
	}
}
