package embedded

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// maxEventRow is the size past which a commit's events for one account go on in another row.
const maxEventRow = 8 << 10

// stream is an account's events: those after gone, up to last, are kept.
type stream struct {
	gone, last messages.Cursor
	oldest     messages.Instant // no later than the time of its first row; spares Trim a look
}

// stream needs mu or writing.
func (s *Store) stream(account messages.AccountName) stream {
	if st, known := s.streams[account]; known {
		return st
	}
	return stream{gone: s.origin, last: s.origin}
}

func (v *view) streams() map[messages.AccountName]stream {
	streams := map[messages.AccountName]stream{}
	for key, value := range v.scan(streamTable.all()) {
		gone := messages.Cursor(v.fields(value).uint())
		streams[messages.AccountName(v.fields(key).text())] = stream{gone: gone, last: gone}
	}
	for account, st := range streams {
		if key, found := v.last(eventKey(nil, account, st.gone+1), eventKey(nil, account, 1<<64-1)); found {
			st.last = messages.Cursor(v.suffix(key, 8).uint())
			streams[account] = st
		}
	}
	return streams
}

func (r *rows) setOrigin(origin messages.Cursor) {
	r.set(originTable.key(r.key), r.value.uint(uint64(origin)))
}

func (r *rows) setStream(account messages.AccountName, gone messages.Cursor) {
	r.set(streamKey(r.key, account), r.value.uint(uint64(gone)))
}

// Streams implements persistence.Reader.
func (s *Store) Streams(ctx context.Context) (accounts []messages.AccountName, err error) {
	err = s.use(ctx, func() error {
		s.locked(func() { accounts = slices.Collect(maps.Keys(s.streams)) })
		return nil
	})
	return accounts, err
}

// StreamEnds implements persistence.Reader.
func (s *Store) StreamEnds(ctx context.Context, accounts []messages.AccountName) (ends []messages.Cursor, err error) {
	err = s.use(ctx, func() error {
		s.locked(func() {
			for _, account := range accounts {
				ends = append(ends, s.stream(account).last)
			}
		})
		return nil
	})
	return ends, err
}

// Events implements persistence.Reader.
func (s *Store) Events(ctx context.Context, account messages.AccountName, after messages.Cursor, limit int) (events []messages.Event, err error) {
	var st stream
	err = s.readWith(ctx, func() { st = s.stream(account) }, func(v *view) {
		if after == 0 {
			after = st.gone
		}
		if after < st.gone || after > st.last {
			v.fail(fmt.Errorf("%w: %d is outside %d to %d", persistence.ErrCursorGone, after, st.gone, st.last))
		} else if limit > 0 {
			events = v.events(account, after, st.last, limit)
		}
	})
	return events, err
}

func (v *view) events(account messages.AccountName, after, last messages.Cursor, limit int) (events []messages.Event) {
	for key, value := range v.scan(eventKey(nil, account, after+1), eventKey(nil, account, last+1)) {
		f := v.fields(value)
		f.instant()
		row, err := messages.ReadEvents(f.rest, messages.Cursor(v.suffix(key, 8).uint()))
		v.fail(err)
		for len(row) > 0 && row[0].Cursor <= after {
			row = row[1:]
		}
		if events = append(events, row...); len(events) >= limit {
			return events[:limit]
		}
	}
	return events
}

// appended is what a commit adds to one stream.
type appended struct {
	after  messages.Cursor
	events []*messages.Event
}

func (a *appended) last() messages.Cursor { return a.after + messages.Cursor(len(a.events)) }

// numberEvents gives a unit's events their cursors.
func (c *commit) numberEvents(u *persistence.Unit) {
	// Clearing costs as much as the map once held.
	if len(c.eventCursors) > 8 {
		c.eventCursors = nil
	}
	clear(c.eventCursors)
	for _, e := range u.Events {
		a := c.appendedTo(e.Account)
		a.events = append(a.events, e)
		if c.eventCursors == nil {
			c.eventCursors = map[messages.EventID]messages.Cursor{}
		}
		c.eventCursors[e.ID] = a.last()
	}
}

func (c *commit) appendedTo(account messages.AccountName) *appended {
	if c.appended == nil {
		c.appended = map[messages.AccountName]*appended{}
		c.outcome.Cursors = map[messages.AccountName]messages.Cursor{}
	}
	a := c.appended[account]
	if a == nil {
		a = &appended{after: c.store.stream(account).last}
		c.appended[account], c.outcome.Cursors[account] = a, a.after+1
	}
	return a
}

func (c *commit) stageEvents() {
	r := c.rows
	for account, a := range c.appended {
		if _, known := c.store.streams[account]; !known {
			r.setStream(account, a.after)
		}
		row := r.value.instant(c.Block.At)
		for i, e := range a.events {
			if row = messages.AppendEvent(row, e); len(row) >= maxEventRow || i == len(a.events)-1 {
				r.set(eventKey(r.key, account, a.after+messages.Cursor(i+1)), row)
				row = r.value.instant(c.Block.At)
			}
		}
	}
}

func (c *commit) publishStreams() {
	for account, a := range c.appended {
		st := c.store.stream(account)
		st.last = a.last()
		c.store.streams[account] = st
	}
}
