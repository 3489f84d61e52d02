package embedded

import (
	"context"
	"hash/maphash"
	"strings"
	"sync/atomic"

	"github.com/baton/baton/persistence"
)

// sieveWords make 4 MiB, which pass about one absent key in a hundred when a table has two million rows.
const sieveWords = 1 << 19

var sieveSeed = maphash.MakeSeed()

// sieve is a Bloom filter of one table's keys. Nearly every look-up of an opt-out finds nothing, and opening a view for that
// costs as much as the rest of the gate.
type sieve struct {
	words  [sieveWords]atomic.Uint64
	filled atomic.Bool
}

func (s *sieve) place(key persistence.RowKey) (word *atomic.Uint64, bits uint64) {
	h := maphash.String(sieveSeed, string(key))
	return &s.words[h%sieveWords], 1<<(h>>58) | 1<<(h>>52&63) | 1<<(h>>46&63)
}

func (s *sieve) add(key persistence.RowKey) {
	word, bits := s.place(key)
	word.Or(bits)
}

func (s *sieve) mayHold(key persistence.RowKey) bool {
	word, bits := s.place(key)
	return !s.filled.Load() || word.Load()&bits == bits
}

func tableOf(key persistence.RowKey) persistence.RowKey {
	return key[:strings.IndexByte(string(key), '/')+1]
}

// sieveFor fills a table's sieve at its first look-up. Commits add to it from the moment of that view.
func (s *Store) sieveFor(ctx context.Context, table persistence.RowKey) (found *sieve, err error) {
	if s.locked(func() { found = s.sieves[table] }); found != nil {
		return found, nil
	}
	var fresh bool
	err = s.readWith(context.WithoutCancel(ctx), func() {
		if fresh = s.sieves[table] == nil; fresh {
			s.sieves[table] = new(sieve)
		}
		found = s.sieves[table]
	}, func(v *view) {
		if span := persistence.Under(table); fresh {
			for key := range v.scan(rowKey(nil, span.From), rowKey(nil, span.To)) {
				found.add(persistence.RowKey(key))
			}
			found.filled.Store(v.err == nil)
		}
	})
	return found, err
}

func (c *commit) publishRows() {
	for _, u := range c.Kept(c.outcome.Dropped) {
		for _, row := range u.Puts {
			if s := c.store.sieves[tableOf(row.Key)]; s != nil {
				s.add(row.Key)
			}
		}
	}
}
