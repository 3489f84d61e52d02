package search

import (
	"context"
	"slices"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// forgetPage is how many rows are cleaned in one commit.
const forgetPage = 64

// Traces says where the index may have postings that are to go.
type Traces struct {
	terms []term // in order
	ids   window
}

// TracesOf covers the postings of messages that are about to be scrubbed.
func TracesOf(page []*messages.Message) Traces {
	t := Traces{ids: noIDs}
	for _, m := range page {
		t.terms = append(t.terms, termsOf(m)...)
		t.ids.widen(m.ID)
	}
	slices.Sort(t.terms)
	return t
}

// Traces covers all that the query would look at, also of messages that are gone or were never admitted.
func (q *Query) Traces() Traces { return Traces{q.terms(), allIDs} }

// Forget removes those of the traces that no stored message bears out. A phone number can be guessed from its hash.
func (x *Index) Forget(ctx context.Context, t Traces) error {
	// Postings only ever move to rows with new keys. A pass that had to change nothing, and missed no row, has seen the last of them.
	for clean, again := map[persistence.RowKey]bool{}, true; again; {
		keys, err := x.places(ctx, t)
		if err != nil {
			return err
		}
		keys = slices.DeleteFunc(keys, func(key persistence.RowKey) bool { return clean[key] })
		again = false
		for page := range slices.Chunk(keys, forgetPage) {
			settled, err := x.clean(ctx, t, page)
			if err != nil {
				return err
			}
			again = again || !settled
		}
		for _, key := range keys {
			clean[key] = true
		}
	}
	return nil
}

func (t *Traces) covers(p *posting) bool {
	_, found := slices.BinarySearch(t.terms, p.term())
	return found && t.ids.meets(window{p.id(), p.id()})
}

// places lists the rows that may hold traces, the tail's folded ones included.
func (x *Index) places(ctx context.Context, t Traces) (keys []persistence.RowKey, _ error) {
	for row, err := range (marks{}).ahead(ctx, x.Store) {
		if err != nil {
			return nil, err
		}
		for p := range postings(row.Value).all() {
			if t.covers(p) {
				keys = append(keys, row.Key)
				break
			}
		}
	}
	segments, err := x.segments(ctx)
	for _, s := range segments {
		if s.ids.meets(t.ids) {
			keys = append(keys, s.keysFor(t.terms)...)
		}
	}
	return keys, err
}

// clean tries until no fold has come between its reading and its commit. It reports whether the rows were all there, and clean.
func (x *Index) clean(ctx context.Context, t Traces, keys []persistence.RowKey) (settled bool, _ error) {
	for first := true; ; first = false {
		v, err := x.version(ctx)
		if err != nil {
			return false, err
		}
		values, err := x.Store.Values(ctx, keys)
		if err != nil {
			return false, err
		}
		rows, err := x.cleaned(ctx, t, keys, values)
		if len(rows) == 0 || err != nil {
			return first && !slices.ContainsFunc(values, func(value []byte) bool { return value == nil }), err
		}
		if applied, err := x.change(ctx, v, v.folded(), rows); applied || err != nil {
			return false, err
		}
	}
}

// cleaned returns the rows that have something to lose, without it.
func (x *Index) cleaned(ctx context.Context, t Traces, keys []persistence.RowKey, values [][]byte) (rows []persistence.Row, _ error) {
	for i, value := range values {
		header := len(value) % postingSize // a bucket has one, and a row of the tail has none
		kept, err := x.borneOut(ctx, t, value[header:])
		if err != nil {
			return nil, err
		}
		if header+len(kept) < len(value) {
			rows = append(rows, persistence.Row{Key: keys[i], Value: append(value[:header], kept...)})
		}
	}
	return rows, nil
}

func (x *Index) borneOut(ctx context.Context, t Traces, ps postings) (kept postings, err error) {
	var ids []messages.SourceID
	for p := range ps.all() {
		if t.covers(p) {
			ids = append(ids, p.id())
		}
	}
	if len(ids) == 0 {
		return ps, nil
	}
	stored, err := x.Store.Messages(ctx, ids)
	if err != nil {
		return nil, err
	}
	for p := range ps.all() {
		if t.covers(p) {
			m := stored[0]
			if stored = stored[1:]; m == nil || !slices.Contains(termsOf(m), p.term()) {
				continue
			}
		}
		kept = append(kept, p[:]...)
	}
	return kept, nil
}
