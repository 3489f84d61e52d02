package search

import (
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Index is a store's postings. Any node may read or change it.
type Index struct {
	Store  persistence.Store
	Commit func(context.Context, persistence.Unit) (applied bool, _ error)
}

// version is the value of a claim that every change of existing postings replaces. So of two changes that began from
// one version, on whichever nodes, only one applies. It is a random number, and the keys up to which the tail is folded.
type version []byte

const versionClaim persistence.ClaimKey = "search-index"

func (x *Index) version(ctx context.Context) (version, error) {
	values, err := x.Store.Claims(ctx, []persistence.ClaimKey{versionClaim}, messages.At(time.Now()))
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

func (v version) folded() marks {
	const nonceSize = 8
	folded := marks{}
	for key := range slices.Chunk(v[min(nonceSize, len(v)):], tailKeySize) {
		folded.pass(persistence.RowKey(key))
	}
	return folded
}

// change writes rows, unless the index has changed since a version was read.
func (x *Index) change(ctx context.Context, from version, folded marks, rows []persistence.Row) (applied bool, _ error) {
	next := binary.BigEndian.AppendUint64(nil, rand.Uint64())
	for _, key := range folded {
		next = append(next, key...)
	}
	return x.Commit(ctx, persistence.Unit{Puts: rows, Claims: []persistence.Claim{{Key: versionClaim, Value: next, Replaces: from, Expires: math.MaxInt64}}})
}

// segments lists them, newest first.
func (x *Index) segments(ctx context.Context) (segments []segment, _ error) {
	for row, err := range persistence.Scan(ctx, x.Store, persistence.Under(segmentTable), 4096) {
		if err != nil {
			return nil, err
		}
		s, err := readSegment(row)
		if err != nil {
			return nil, err
		}
		segments = append(segments, s)
	}
	return segments, nil
}

// Find returns the newest messages that match, as they are stored, and whether there are more.
func (x *Index) Find(ctx context.Context, q Query, limit int) (found []*messages.Message, more bool, _ error) {
	ids, err := x.candidates(ctx, q.terms())
	if err != nil {
		return nil, false, err
	}
	if q.id != (messages.SourceID{}) {
		ids = append(ids, q.id)
	}
	ids = oldestFirst(ids)
	slices.Reverse(ids)
	for page := range slices.Chunk(ids, limit+1) {
		stored, err := x.Store.Messages(ctx, page)
		if err != nil {
			return nil, false, err
		}
		found = append(found, slices.DeleteFunc(stored, func(m *messages.Message) bool { return m == nil || !q.matches(m) })...)
		if len(found) > limit {
			return found[:limit], true, nil
		}
	}
	return found, false, nil
}

// candidates reads the tail before the segments, which is the way that postings move, so that none slips past it.
func (x *Index) candidates(ctx context.Context, terms []term) (ids []messages.SourceID, _ error) {
	collect := func(ps postings) {
		for p := range ps.all() {
			if slices.Contains(terms, p.term()) {
				ids = append(ids, p.id())
			}
		}
	}
	v, err := x.version(ctx)
	if err != nil {
		return nil, err
	}
	for row, err := range v.folded().ahead(ctx, x.Store) {
		if err != nil {
			return nil, err
		}
		collect(row.Value)
	}
	// A bucket that is gone was merged into a segment that the next listing has.
	for read, gone := map[string]bool{}, true; gone; {
		buckets, err := x.unreadBuckets(ctx, terms, read)
		if err != nil {
			return nil, err
		}
		gone = false
		for _, bucket := range buckets {
			collect(inBucket(bucket))
			gone = gone || bucket == nil
		}
	}
	return ids, nil
}

// unreadBuckets reads the terms' buckets in the segments that are not yet in read, and adds those.
func (x *Index) unreadBuckets(ctx context.Context, terms []term, read map[string]bool) ([][]byte, error) {
	segments, err := x.segments(ctx)
	var keys []persistence.RowKey
	for _, s := range segments {
		if !read[s.name] {
			read[s.name], keys = true, append(keys, s.keysFor(terms)...)
		}
	}
	if len(keys) == 0 {
		return nil, err
	}
	return x.Store.Values(ctx, keys)
}
