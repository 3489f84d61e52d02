package embedded

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Unless it is only a new field in a record, a difference here calls for a new format and a conversion.
func TestStoredRows(t *testing.T) {
	w := onFS(t, vfs.NewMem())
	w.origin = 1000
	live := &messages.Message{
		Request: new(messages.Request), ID: messages.SourceID{5: 1, 6: 0x70}, Version: 2, Place: messages.Place{Queue: "q", Due: 3},
		Deadline: 4, Provider: "p", Parts: []messages.Part{{CarrierID: "id"}},
	}
	finished := &messages.Message{
		Request: new(messages.Request), ID: messages.SourceID{5: 2, 6: 0x70}, Stage: messages.Finished,
		History: []messages.Transition{{At: 3_600_000_000}},
	}
	event := messages.Event{ID: messages.EventID{5}, Account: "app"}
	_, err := w.Commit(t.Context(), &persistence.Batch{
		Lease: w.lease, Block: persistence.Block{Number: 1, At: 6, Entries: []byte{7}, Hash: persistence.Hash{8}},
		Units: []persistence.Unit{admit(live), admit(finished), finish(queuedMessage(0)), {
			Events:      []*messages.Event{&event},
			Notices:     []*messages.Notice{{ID: event.ID, Place: messages.Place{Queue: "n", Due: 9}, Event: event}},
			Claims:      []persistence.Claim{{Key: "k", Value: []byte("v"), Expires: 10}},
			Adjustments: []persistence.Adjustment{{Counter: "c", By: 11, Expires: 12}},
			Puts:        []persistence.Row{{Key: "r/", Value: []byte{13}}},
			Bills:       []byte{14},
		}},
	})
	succeeds(t, err)
	succeeds(t, w.db.Delete(originTable.key(nil), nil)) // it holds the real time

	var got strings.Builder
	it, err := w.db.NewIter(nil)
	succeeds(t, err)
	for it.First(); it.Valid(); it.Next() {
		fmt.Fprintf(&got, "%c %x =%x\n", it.Key()[0], it.Key()[1:], it.Value())
	}
	succeeds(t, it.Close())
	want, err := os.ReadFile("testdata/rows.txt")
	succeeds(t, err)
	if got.String() != string(want) {
		t.Errorf("the rows are now:\n%s", &got)
	}
}

// Pebble needs every cut of a key, and of its prefix, to split as the whole key does.
func TestSplitFindsTheCarrierPrefix(t *testing.T) {
	for _, size := range []int{0, 1, 126, 127, 128, 20_000} {
		long := strings.Repeat("x", size)
		for _, k := range []messages.CarrierKey{{ID: long}, {Provider: messages.ProviderName(long), ID: "1"}} {
			prefix := carrierPrefix(nil, k)
			key := prefix.id([16]byte{})
			for end := range len(key) + 1 {
				if got := split(key[:end]); got != min(end, len(prefix)) {
					t.Fatalf("%d bytes of a key with a prefix of %d split at %d", end, len(prefix), got)
				}
			}
		}
	}
}

func TestMarksFollowTheFirstRow(t *testing.T) {
	w := onFS(t, vfs.NewMem())
	gone, stays := queuedMessage(0), queuedMessage(0)
	stays.Deadline = 0
	w.commit(admit(gone), admit(stays))
	w.commit(finish(gone))
	_, err := w.Queued(t.Context(), testQueue, messages.Position{}, 1)
	succeeds(t, err)
	later := now()
	_, err = w.Overdue(t.Context(), later, 1)
	succeeds(t, err)
	if queue, deadlines := w.queues[testQueue].messages.low, w.deadlines.low; queue != stays.Position() || deadlines.Due != later {
		t.Errorf("the next scans start at %v and %v", queue, deadlines)
	}
}

func TestMarkDoesNotPassARowAddedDuringAProbe(t *testing.T) {
	m, added := mark{low: firstPosition}, messages.Position{Due: 5}
	slow := m.probe(messages.Position{})
	m.lower(added)
	quick := m.probe(messages.Position{})
	quick.first, slow.first = added, messages.Position{Due: 9}
	quick.end()
	slow.end()
	if m.low != added {
		t.Errorf("the mark is at %v", m.low)
	}
}

func TestQueuedAfterAnIDThatCarries(t *testing.T) {
	w, m := onFS(t, vfs.NewMem()), queuedMessage(0)
	m.ID = messages.SourceID{}
	w.commit(admit(m))
	for after, want := range map[messages.Position]int{{Due: m.Place.Due - 1, ID: lastPosition.ID}: 1, {Due: m.Place.Due, ID: lastPosition.ID}: 0, lastPosition: 0} {
		if got, err := w.Queued(t.Context(), testQueue, after, 1); err != nil || len(got) != want {
			t.Errorf("after %v: %d messages, error %v", after, len(got), err)
		}
	}
}

func TestRecentIsBounded(t *testing.T) {
	r := recent[int, bool]{}
	for i := range 2*maxRecent + 1 {
		if r.put(i, true); len(r) > maxRecent || !r[i] {
			t.Fatalf("%d entries after %d", len(r), i)
		}
	}
}

// Otherwise each compaction rewrites the whole backlog.
func TestNoFileReachesFromTheHeadOfABacklogToItsTail(t *testing.T) {
	w := onFS(t, vfs.NewMem())
	units := make([]persistence.Unit, rowsPerCut)
	for i := range units {
		units[i] = admit(queuedMessage(0))
	}
	w.commit(units...)
	succeeds(t, memoryRoom(0).reclaim(t.Context(), w.db))
	w.commit(finish(units[0].Changes[0].New), admit(queuedMessage(0)))
	succeeds(t, w.db.Flush())

	levels, err := w.db.SSTables()
	succeeds(t, err)
	middle := units[rowsPerCut/2].Changes[0].New
	for _, key := range []tuple{liveKey(nil, middle.ID), queueKey(nil, queueTable, 1, middle.Position()), deadlineKey(nil, messages.Position{Due: middle.Deadline})} {
		if n := filesOver(levels, key); n != 1 {
			t.Errorf("%d files lie over the middle of table %c", n, key[0])
		}
	}
}

func filesOver(levels [][]pebble.SSTableInfo, key tuple) (n int) {
	for _, level := range levels {
		for _, f := range level {
			if bytes.Compare(f.Smallest.UserKey, key) <= 0 && bytes.Compare(key, f.Largest.UserKey) <= 0 {
				n++
			}
		}
	}
	return n
}
