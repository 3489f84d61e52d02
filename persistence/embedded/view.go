package embedded

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// view is the store at one moment. It keeps its first error, and finds nothing from then on.
// Keys and values are good until its next use, and it is cheapest when asked for keys in rising order.
type view struct {
	it  *pebble.Iterator
	err error
	buf []byte // room for a key
}

// Most of the data is in the last level, and most look-ups there (a claim, a rung of the archive) find nothing.
var iterOptions = pebble.IterOptions{UseL6Filters: true}

const keyRoom = 128

// read gives body a view of what is durable.
func (s *Store) read(ctx context.Context, body func(*view)) error {
	return s.readWith(ctx, func() {}, body)
}

// readWith also runs note, under mu, at the moment of the view.
func (s *Store) readWith(ctx context.Context, note func(), body func(*view)) error {
	return s.use(ctx, func() (err error) {
		v := &view{buf: make([]byte, 0, keyRoom)}
		s.locked(func() {
			note()
			// Pebble shows a write before its fsync. Readers neither see that nor wait for it.
			if s.frozen != nil {
				v.it, err = s.frozen.Clone(pebble.CloneOptions{IterOptions: &iterOptions})
			} else {
				v.it, err = s.db.NewIter(&iterOptions)
			}
		})
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(v.err, v.it.Close()) }()
		body(v)
		return nil
	})
}

func (v *view) fail(err error) {
	if v.err == nil {
		v.err = err
	}
}

// ok takes the result of a move, and reports whether there is a row to read.
func (v *view) ok(valid bool) bool {
	if !valid {
		v.fail(v.it.Error())
	}
	return valid && v.err == nil
}

func (v *view) value() []byte {
	value, err := v.it.ValueAndErr()
	v.fail(err)
	return value
}

func (v *view) fields(b []byte) *fields { return &fields{b, v} }

func (v *view) get(key tuple) (value []byte, found bool) {
	if !v.ok(v.it.SeekPrefixGE(key)) {
		return nil, false
	}
	return v.value(), v.err == nil
}

// scan yields the keys, less their table, and the values in [from, to).
func (v *view) scan(from, to tuple) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		if slices.Compare(from, to) >= 0 {
			return
		}
		v.it.SetBounds(from, to)
		defer v.it.SetBounds(nil, nil)
		for valid := v.it.First(); v.ok(valid); valid = v.it.Next() {
			if !yield(v.it.Key()[1:], v.value()) {
				return
			}
		}
	}
}

// last returns a copy of the last key in [from, to), less its table.
func (v *view) last(from, to tuple) (key []byte, found bool) {
	v.it.SetBounds(from, to)
	defer v.it.SetBounds(nil, nil)
	if !v.ok(v.it.Last()) {
		return nil, false
	}
	return slices.Clone(v.it.Key()[1:]), true
}

// inOrder returns the indexes of keys, sorted by key.
func inOrder[K any](keys []K, compare func(a, b K) int) []int {
	order := make([]int, len(keys))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return compare(keys[i], keys[j]) })
	return order
}

// suffix returns the last n bytes of a key, to be read.
func (v *view) suffix(key []byte, n int) *fields { return v.fields(key[max(0, len(key)-n):]) }
