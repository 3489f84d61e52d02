package embedded

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// recent holds facts that commits wrote, so that the next change to a row need not read it.
// A row leaves when it is removed, so only a backlog fills the map; it then starts afresh.
type recent[K comparable, V any] map[K]V

const maxRecent = 1 << 16

func (r recent[K, V]) put(key K, value V) {
	if len(r) >= maxRecent {
		clear(r)
	}
	r[key] = value
}

// remember notes what the commit wrote.
func (c *commit) remember() {
	for _, u := range c.Kept(c.outcome.Dropped) {
		for _, change := range u.Changes {
			if m := change.New; m.Final() {
				delete(c.store.versions, m.ID)
			} else {
				c.store.versions.put(m.ID, m.Version)
			}
		}
		for _, n := range u.Settled {
			delete(c.store.notices, c.noticeRef(n))
		}
		for _, n := range u.Notices {
			c.store.notices.put(c.noticeRef(n), true)
		}
	}
}

// doubt is a precondition that only the disk can settle.
type doubt[T any] struct {
	unit int
	of   T
}

// settle reads in key order, and returns the units of the doubts that do not hold.
func settle[T any](doubts []doubt[T], compare func(a, b T) int, holds func(T) bool) (failed []int) {
	slices.SortFunc(doubts, func(a, b doubt[T]) int { return compare(a.of, b.of) })
	for _, d := range doubts {
		if !holds(d.of) {
			failed = append(failed, d.unit)
		}
	}
	return failed
}

// failedUnits returns the units whose preconditions fail, rising. Counters come last, as a unit
// that fails otherwise must spend nothing.
func (c *commit) failedUnits() []int {
	failed := slices.Concat(c.takenClaims(), c.staleChanges(), c.missingNotices())
	slices.Sort(failed)
	failed = append(failed, c.overdrawn(failed)...)
	slices.Sort(failed)
	return slices.Compact(failed)
}

func (c *commit) staleChanges() []int {
	var doubts []doubt[*messages.Message]
	for i := range c.Units {
		for _, change := range c.Units[i].Changes {
			if old := change.Old; old != nil && !c.store.wrote(old) {
				doubts = append(doubts, doubt[*messages.Message]{i, old})
			}
		}
	}
	byID := func(a, b *messages.Message) int { return a.ID.Compare(b.ID) }
	return settle(doubts, byID, func(old *messages.Message) bool {
		value, live := c.view.get(liveKey(c.view.buf, old.ID))
		return live && c.view.fields(value).varint() == uint64(old.Version)
	})
}

func (s *Store) wrote(m *messages.Message) bool {
	version, known := s.versions[m.ID]
	return known && version == m.Version
}

func (c *commit) missingNotices() []int {
	var doubts []doubt[noticeRef]
	for i := range c.Units {
		for _, n := range c.Units[i].Settled {
			if ref := c.noticeRef(n); !c.store.notices[ref] {
				doubts = append(doubts, doubt[noticeRef]{i, ref})
			}
		}
	}
	return settle(doubts, noticeRef.compare, func(ref noticeRef) bool {
		_, found := c.view.get(ref.key(c.view.buf))
		return found
	})
}

func (c *commit) takenClaims() []int {
	var doubts []doubt[*persistence.Claim]
	for i := range c.Units {
		for j := range c.Units[i].Claims {
			doubts = append(doubts, doubt[*persistence.Claim]{i, &c.Units[i].Claims[j]})
		}
	}
	c.claimed = map[persistence.ClaimKey]messages.Instant{}
	byKey := func(a, b *persistence.Claim) int { return cmp.Compare(a.Key, b.Key) }
	return settle(doubts, byKey, func(claim *persistence.Claim) bool {
		expires, value := c.view.claim(claim.Key)
		if value != nil {
			c.claimed[claim.Key] = expires
		}
		return value == nil || expires <= c.Block.At || bytes.Equal(value, claim.Replaces)
	})
}
