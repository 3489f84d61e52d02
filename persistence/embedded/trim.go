package embedded

import (
	"context"
	"errors"
	"maps"

	"github.com/cockroachdb/pebble/v2"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// span is the keys in [from, to).
type span struct{ from, to tuple }

// Trim implements persistence.Store. It looks for old rows while commits go on, and writes nothing if there are none.
// It does not wait for an fsync: what a crash brings back goes again at the next call.
func (s *Store) Trim(ctx context.Context, before persistence.Cutoffs) error {
	s.trimming.Lock()
	defer s.trimming.Unlock()
	if err := s.trimRanges(ctx, before); err != nil {
		return err
	}
	if err := s.trimExpired(ctx, claimTable, expiryTable, before.Claims); err != nil {
		return err
	}
	if err := s.trimExpired(ctx, counterTable, lapseTable, before.Counters); err != nil {
		return err
	}
	return s.use(ctx, func() error {
		if errors.Is(s.room.check(s.db), persistence.ErrFull) && s.changed.Swap(false) {
			// Once begun it runs to the end, as the next call would find nothing changed.
			return s.room.reclaim(context.WithoutCancel(ctx), s.db)
		}
		return nil
	})
}

func (s *Store) trimRanges(ctx context.Context, before persistence.Cutoffs) error {
	var old []span
	var streams map[messages.AccountName]stream
	err := s.readWith(ctx, func() { streams = maps.Clone(s.streams) }, func(v *view) {
		old = append(v.occupied(archiveTable.key(nil), archiveTable.key(nil).instant(before.Messages)), v.oldBlocks(before.Ledger)...)
		old = append(old, v.oldEvents(streams, before.Events)...)
		for _, rows := range before.Rows {
			old = append(old, v.occupied(rowKey(nil, rows.From), rowKey(nil, rows.To))...)
		}
	})
	if err != nil || len(old)+len(streams) == 0 {
		return err
	}
	return s.update(ctx, pebble.NoSync, func(*view) (func(), error) {
		for _, sp := range old {
			s.rows.deleteRange(sp.from, sp.to)
		}
		for account, st := range streams {
			if st.gone != s.streams[account].gone {
				s.rows.setStream(account, st.gone)
			}
		}
		return func() {
			for account, st := range streams {
				st.last = s.streams[account].last
				s.streams[account] = st
			}
		}, nil
	})
}

// oldEvents leaves in streams those that it looked at, as they will be once the spans are gone.
func (v *view) oldEvents(streams map[messages.AccountName]stream, before messages.Instant) (old []span) {
	for account, st := range streams {
		if st.gone == st.last || st.oldest >= before {
			delete(streams, account)
			continue
		}
		from := eventKey(nil, account, st.gone+1)
		var run run
		if run, st.oldest = v.oldRun(from, eventKey(nil, account, st.last+1), before); run.found() {
			st.gone = messages.Cursor(run.last)
			old = append(old, span{from, eventKey(nil, account, st.gone+1)})
		}
		streams[account] = st
	}
	return old
}

// oldBlocks leaves each node its last block.
func (v *view) oldBlocks(before messages.Instant) (old []span) {
	for name, n := range v.nodes() {
		if run, _ := v.oldRun(ledgerKey(nil, name, 0), ledgerKey(nil, name, n.number), before); run.found() {
			old = append(old, span{ledgerKey(nil, name, run.first), ledgerKey(nil, name, run.last+1)})
		}
	}
	return old
}

// run is a stretch of rows whose keys end in rising numbers above zero.
type run struct{ first, last uint64 }

func (r run) found() bool { return r.last > 0 }

// oldRun finds the leading rows whose values begin with a time before the cutoff, and the time of the next row, if any.
// It stops there though the clock may have stepped back since, because streams and chains must have no holes.
func (v *view) oldRun(from, to tuple, before messages.Instant) (old run, next messages.Instant) {
	for key, value := range v.scan(from, to) {
		if at := v.fields(value).instant(); at >= before {
			return old, at
		}
		if old.last = v.suffix(key, 8).uint(); old.first == 0 {
			old.first = old.last
		}
	}
	return old, 0
}

// expiredPerStep bounds how long Trim keeps a commit waiting.
const expiredPerStep = 1000

// trimExpired removes the rows of a table by its index, whose keys are a time and then the row's key.
func (s *Store) trimExpired(ctx context.Context, t, index table, before messages.Instant) (err error) {
	left := span{index.key(nil), index.key(nil).instant(before)}
	for more := true; more && err == nil; {
		err = s.update(ctx, pebble.NoSync, func(v *view) (func(), error) {
			var removed int
			left.from, removed = s.rows.removeExpired(v, t, index, left)
			if more = removed == expiredPerStep; removed > 0 && t == counterTable {
				return func() { clear(s.counters) }, nil
			}
			return nil, nil
		})
	}
	return err
}

// removeExpired takes one step through a span of the index, and returns where the next begins.
func (r *rows) removeExpired(v *view, t, index table, within span) (next tuple, removed int) {
	var first tuple
	for key := range v.scan(within.from, within.to) {
		f := v.fields(key)
		f.instant()
		r.delete(append(t.key(r.key), f.rest...))
		if next = append(index.key(next), key...).successor(); first == nil {
			first = append(index.key(nil), key...)
		}
		if removed++; removed == expiredPerStep {
			break
		}
	}
	if removed > 0 {
		r.deleteRange(first, next)
	}
	return next, removed
}

// occupied narrows a span to start at its first row, so that it does not lie over those of earlier trims.
func (v *view) occupied(from, to tuple) []span {
	for key := range v.scan(from, to) {
		return []span{{append(tuple{from[0]}, key...), to}}
	}
	return nil
}
