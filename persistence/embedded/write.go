package embedded

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// maxRetained is the largest buffer that is kept from one write for the next.
const maxRetained = 8 * mebibyte

// update is the one way to write. Stage fills s.rows, and changes nothing else that outlives the call,
// so that an error or a panic leaves the store as it was. Its publish, which may be nil, runs under mu
// once the rows are written.
func (s *Store) update(ctx context.Context, opts *pebble.WriteOptions, stage func(*view) (publish func(), err error)) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.read(ctx, func(v *view) {
		s.rows.reset()
		publish, err := stage(v)
		if v.fail(err); v.err == nil {
			v.fail(s.write(v, opts, publish))
		}
	})
}

func (s *Store) write(before *view, opts *pebble.WriteOptions, publish func()) (err error) {
	s.batch.Reset()
	if err = s.rows.copyTo(s.batch); err != nil {
		return err
	}
	s.cuts.take(&s.rows)
	written := false
	s.locked(func() { s.frozen = before.it })
	defer s.locked(func() {
		if s.frozen = nil; written && publish != nil {
			publish()
		}
	})
	if !s.batch.Empty() {
		err = s.batch.Commit(opts)
		s.changed.Store(true)
	}
	written = err == nil
	return err
}

// rows gathers one write, to hand it to Pebble in key order: the memtable takes a run of neighbours without a search.
type rows struct {
	data   []byte
	tables [endOfTables][]row

	key, value tuple // empty, with room to build one in
}

// row is data[from:mid] as key and data[mid:to] as value.
type row struct {
	kind          pebble.InternalKeyKind
	from, mid, to uint32
}

func (r *rows) reset() {
	if r.key == nil || cap(r.data) > maxRetained {
		*r = rows{key: make(tuple, 0, keyRoom), value: make(tuple, 0, 2*maxEventRow)}
	}
	r.data = r.data[:0]
	for t := range r.tables {
		r.tables[t] = r.tables[t][:0]
	}
}

func (r *rows) set(key, value tuple)       { r.add(pebble.InternalKeyKindSet, key, value) }
func (r *rows) delete(key tuple)           { r.add(pebble.InternalKeyKindDelete, key, nil) }
func (r *rows) deleteRange(from, to tuple) { r.add(pebble.InternalKeyKindRangeDelete, from, to) }

// cancel deletes a key that was set just once. The two vanish when they meet, and leave no tombstone to carry down.
func (r *rows) cancel(key tuple) { r.add(pebble.InternalKeyKindSingleDelete, key, nil) }

func (r *rows) add(kind pebble.InternalKeyKind, key, value tuple) {
	from := len(r.data)
	r.data = append(append(r.data, key...), value...)
	r.tables[key[0]] = append(r.tables[key[0]], row{kind, uint32(from), uint32(from + len(key)), uint32(len(r.data))})
}

func (r *rows) keyOf(w row) []byte   { return r.data[w.from:w.mid] }
func (r *rows) valueOf(w row) []byte { return r.data[w.mid:w.to] }

// compare keeps the rows of one key in the order in which they were added.
func (r *rows) compare(a, b row) int {
	if c := bytes.Compare(r.keyOf(a), r.keyOf(b)); c != 0 {
		return c
	}
	return cmp.Compare(a.from, b.from)
}

func (r *rows) copyTo(batch *pebble.Batch) error {
	for _, table := range &r.tables {
		if len(table) > 1 {
			slices.SortFunc(table, r.compare)
		}
		for _, row := range table {
			if err := apply(batch, row.kind, r.keyOf(row), r.valueOf(row)); err != nil {
				return err
			}
		}
	}
	return nil
}

func apply(batch *pebble.Batch, kind pebble.InternalKeyKind, key, value []byte) error {
	switch kind {
	case pebble.InternalKeyKindDelete:
		return batch.Delete(key, nil)
	case pebble.InternalKeyKindSingleDelete:
		return batch.SingleDelete(key, nil)
	case pebble.InternalKeyKindRangeDelete:
		return batch.DeleteRange(key, value, nil)
	default:
		return batch.Set(key, value, nil)
	}
}
