package meter

import (
	"hash/maphash"
	"sync"

	"github.com/baton/baton/persistence"
)

// A set fills one cache line, and a table 16 MiB, of which only the pages in use are resident.
const (
	ways = 4
	sets = 1 << 18
)

// Memory holds the token buckets of a gateway that shares its store with no other. It is safe for concurrent use.
//
// Its size is fixed. A new bucket takes the place of the fullest of four, which under a million recipients in one
// period is nearly always a full one, and so no loss. Recipients, ranges and owners are apart: a flood of one evicts no other.
type Memory struct {
	mu     sync.Mutex
	owners map[uint64]int64
	tables [2]*[sets][ways]slot
}

var seed = maphash.MakeSeed()

type slot struct {
	key   uint64
	value int64
}

// NewMemory makes one whose buckets are all full.
func NewMemory() *Memory { return &Memory{owners: map[uint64]int64{}} }

// Value reads a bucket.
func (m *Memory) Value(b Bucket) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if b.limit.Digits == 0 {
		return m.owners[b.hash]
	}
	if s, key := m.find(b); s.key == key {
		return s.value
	}
	return 0
}

// Adjust changes a bucket, whatever the precondition.
func (m *Memory) Adjust(b Bucket, a *persistence.Adjustment) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if b.limit.Digits == 0 {
		m.owners[b.hash], _ = a.Apply(m.owners[b.hash])
		return
	}
	s, key := m.find(b)
	if s.key != key {
		*s = slot{key: key}
	}
	s.value, _ = a.Apply(s.value)
}

// find returns the bucket's slot, or the one that it would take.
func (m *Memory) find(b Bucket) (*slot, uint64) {
	table := &m.tables[b.limit.Digits/wholeNumber]
	if *table == nil {
		*table = new([sets][ways]slot)
	}
	key := maphash.String(seed, b.subject) ^ b.hash
	set := &(*table)[key%sets]
	fullest := &set[0]
	for i := range set {
		if set[i].key == key {
			return &set[i], key
		} else if set[i].value > fullest.value {
			fullest = &set[i]
		}
	}
	return fullest, key
}
