package search

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	segmentTable persistence.RowKey = "segment/"
	bucketTable  persistence.RowKey = "terms:" // read by key alone, and too large to filter: see persistence.RowKey

	// A bucket's value begins with this byte, so that one with no postings can be told from one that is gone.
	bucketFormat = 1

	bucketPostings = 288 // on average, at most; so few buckets are over rowPostings by chance

	// mostPerTerm is how many of a term's newest postings a crowded bucket keeps. It is well above what a query returns.
	mostPerTerm = 128
)

// segment describes postings that were folded together, and lie in a row for each bucket.
type segment struct {
	name           string // sorts the newest first, which keeps a store's writes away from the older ones
	bits           uint64 // of a term, that choose its bucket
	postings       int
	since, written messages.Instant // when the first of them was posted, and when they were folded
	ids            window
}

// window is the ids from one to another, inclusive.
type window struct{ first, last messages.SourceID }

var (
	allIDs = window{last: messages.SourceID(bytes.Repeat([]byte{0xFF}, len(messages.SourceID{})))}
	noIDs  = window{first: allIDs.last}
)

func (w *window) widen(id messages.SourceID) {
	if id.Compare(w.first) < 0 {
		w.first = id
	}
	if id.Compare(w.last) > 0 {
		w.last = id
	}
}

func (w window) meets(other window) bool {
	return w.first.Compare(other.last) <= 0 && other.first.Compare(w.last) <= 0
}

func (s *segment) row() persistence.Row {
	value := binary.AppendUvarint(binary.AppendUvarint(slices.Concat(s.ids.first[:], s.ids.last[:]), s.bits), uint64(s.postings))
	value = binary.AppendVarint(binary.AppendVarint(value, int64(s.since)), int64(s.written))
	return persistence.Row{Key: segmentTable + persistence.RowKey(s.name), Value: value}
}

func readSegment(row persistence.Row) (segment, error) {
	s, f := segment{name: string(row.Key[len(segmentTable):])}, persistence.Fields{Rest: row.Value}
	f.Fill(s.ids.first[:])
	f.Fill(s.ids.last[:])
	s.bits, s.postings, s.since, s.written = f.Uint(), int(f.Uint()), messages.Instant(f.Int()), messages.Instant(f.Int())
	return s, f.Err
}

func (s *segment) bucketOf(t term) int { return int(t >> (8*termSize - s.bits)) }

func (s *segment) key(bucket int) persistence.RowKey {
	return bucketTable + persistence.RowKey(s.name+hex.EncodeToString([]byte{byte(bucket >> 8), byte(bucket)}))
}

// keysFor names the buckets of some terms, which are in order.
func (s *segment) keysFor(terms []term) (keys []persistence.RowKey) {
	for _, t := range terms {
		keys = append(keys, s.key(s.bucketOf(t)))
	}
	return slices.Compact(keys)
}

func (s *segment) keys() (keys []persistence.RowKey) {
	for bucket := range 1 << s.bits {
		keys = append(keys, s.key(bucket))
	}
	return keys
}

func (s *segment) removal() []persistence.Row {
	rows := []persistence.Row{{Key: s.row().Key}}
	for _, key := range s.keys() {
		rows = append(rows, persistence.Row{Key: key})
	}
	return rows
}

// inBucket is the postings of a bucket's row, which may be gone.
func inBucket(value []byte) postings { return value[min(1, len(value)):] }

// build makes the rows of a segment, by a counting sort.
func build(sources []postings, since, now messages.Instant) []persistence.Row {
	total := 0
	for _, ps := range sources {
		total += ps.len()
	}
	name := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, ^uint64(now)), rand.Uint32())
	s := segment{name: hex.EncodeToString(name), bits: uint64(bits.Len(uint(total / bucketPostings))), since: since, written: now, ids: noIDs}
	sizes := make([]int, 1<<s.bits)
	for _, ps := range sources {
		for p := range ps.all() {
			sizes[s.bucketOf(p.term())] += postingSize
			s.ids.widen(p.id())
		}
	}
	rows, room := make([]persistence.Row, len(sizes), len(sizes)+1), make([]byte, total*postingSize+len(sizes))
	for i, size := range sizes {
		rows[i], room = persistence.Row{Key: s.key(i), Value: append(room[:0], bucketFormat)}, room[1+size:]
	}
	for _, ps := range sources {
		for p := range ps.all() {
			row := &rows[s.bucketOf(p.term())]
			row.Value = append(row.Value, p[:]...)
		}
	}
	for i := range rows {
		rows[i].Value = thin(rows[i].Value)
		s.postings += inBucket(rows[i].Value).len()
	}
	return append(rows, s.row())
}

// thin keeps a number with very many messages from swelling its bucket. It works in place.
func thin(bucket []byte) []byte {
	if inBucket(bucket).len() <= rowPostings {
		return bucket
	}
	var alike [256]int // by the term's last byte, which spares most terms the map
	for p := range inBucket(bucket).all() {
		alike[byte(p.term())]++
	}
	kept, crowded := postings(bucket[:1]), map[term][]messages.SourceID{}
	for p := range inBucket(bucket).all() {
		if t := p.term(); alike[byte(t)] > mostPerTerm {
			crowded[t] = append(crowded[t], p.id())
		} else {
			kept = append(kept, p[:]...)
		}
	}
	for t, ids := range crowded {
		ids = oldestFirst(ids)
		for _, id := range ids[max(0, len(ids)-mostPerTerm):] {
			kept = kept.with(t, id)
		}
	}
	return kept
}

func oldestFirst(ids []messages.SourceID) []messages.SourceID {
	slices.SortFunc(ids, messages.SourceID.Compare)
	return slices.Compact(ids)
}

// toMerge picks the segments that a fold of some postings takes in. Each is at most twice what it joins, so a posting
// is copied only a few times. None began before a limit, or its postings would outstay their retention.
func toMerge(segments []segment, postings int, limit messages.Instant) (picked []segment) {
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.postings, b.postings) })
	for _, s := range segments {
		if s.since >= limit && s.postings <= 2*postings && postings+s.postings <= fullSegment {
			picked, postings = append(picked, s), postings+s.postings
		}
	}
	return picked
}
