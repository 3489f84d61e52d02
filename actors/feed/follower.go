package feed

import (
	"context"
	"slices"

	"github.com/baton/baton/messages"
)

// Follower reads one account's events in order, without a gap. One goroutine at a time may Read.
type Follower struct {
	feed    *Feed
	account messages.AccountName
	tail    *tail
	wake    func()
	cursor  messages.Cursor // changes under the feed's lock
}

// Follow starts after a cursor: 0 is before the oldest event kept, and nil is now. Wake is called, under a lock, when there
// may be more to read, and must not block. The error may be persistence.ErrCursorGone.
func (f *Feed) Follow(ctx context.Context, account messages.AccountName, after *messages.Cursor, wake func()) (*Follower, error) {
	// It joins before it reads the stream's end, so that no commit falls between the two.
	follower := f.join(account, wake)
	if err := follower.seek(ctx, after); err != nil {
		follower.Close()
		return nil, err
	}
	return follower, nil
}

func (f *Feed) join(account messages.AccountName, wake func()) *Follower {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tails[account] == nil {
		f.tails[account] = &tail{followers: map[*Follower]struct{}{}}
	}
	follower := &Follower{feed: f, account: account, tail: f.tails[account], wake: wake}
	follower.tail.followers[follower] = struct{}{}
	return follower
}

func (r *Follower) seek(ctx context.Context, after *messages.Cursor) error {
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	ends, err := r.feed.store.StreamEnds(ctx, []messages.AccountName{r.account})
	if err != nil {
		return err
	}
	start := ends[0]
	if after != nil && *after != start {
		switch first, err := r.feed.store.Events(ctx, r.account, *after, 1); {
		case err != nil:
			return err
		case len(first) > 0:
			start = first[0].Cursor - 1
		case *after != 0:
			start = *after
		}
	}
	r.feed.extend(r.account, max(start, ends[0]), nil)
	r.moveTo(start)
	return nil
}

// Read returns the next events, which are shared and must not be changed; none, once it has caught up.
// A follower that has fallen behind retention gets persistence.ErrCursorGone.
func (r *Follower) Read(ctx context.Context, limit int) ([]*messages.Event, error) {
	if events, inMemory := r.recent(limit); inMemory {
		return events, nil
	}
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	stored, err := r.feed.store.Events(ctx, r.account, r.Cursor(), limit)
	events := make([]*messages.Event, len(stored))
	for i := range stored {
		events[i] = &stored[i]
	}
	if len(events) > 0 {
		r.moveTo(events[len(events)-1].Cursor)
	}
	return events, err
}

func (r *Follower) recent(limit int) (events []*messages.Event, inMemory bool) {
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	t := r.tail
	if r.cursor >= t.end {
		return nil, true
	} else if t.end-r.cursor > messages.Cursor(len(t.events)) {
		return nil, false
	}
	unread := t.events[len(t.events)-int(t.end-r.cursor):]
	events = slices.Clone(unread[:min(limit, len(unread))])
	r.cursor += messages.Cursor(len(events))
	return events, true
}

func (r *Follower) moveTo(cursor messages.Cursor) {
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	r.cursor = cursor
}

// Cursor is that of the last event read, or where the follower started.
func (r *Follower) Cursor() messages.Cursor {
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	return r.cursor
}

// Close ends the wakes. It may be repeated.
func (r *Follower) Close() {
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	if delete(r.tail.followers, r); len(r.tail.followers) == 0 && r.feed.tails[r.account] == r.tail {
		delete(r.feed.tails, r.account)
	}
}
