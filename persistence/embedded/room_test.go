package embedded

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

func TestDiskKeepsAReserve(t *testing.T) {
	fs := vfs.NewMem()
	w := onFS(t, fs)
	for volume, reserve := range map[uint64]uint64{500: 128, 10_000: 500, 1_000_000: 2048} {
		for free, want := range map[uint64]error{reserve - 1: persistence.ErrFull, reserve: nil} {
			fs.TestingSetDiskUsage(vfs.DiskUsage{TotalBytes: volume * mebibyte, AvailBytes: free * mebibyte})
			if err := w.Check(t.Context()); !errors.Is(err, want) {
				t.Errorf("%d of %d MiB free: got %v", free, volume, err)
			}
		}
	}
}

func TestMemoryStoreFillsAndRecovers(t *testing.T) {
	const most, size = mebibyte, 10_000
	s, err := OpenMemory(most, zerolog.Nop())
	w := newWriter(t, s, err)
	for range 2 {
		var held []*messages.Message
		for w.Check(t.Context()) == nil {
			if held = append(held, queuedMessage(size)); len(held)*size > 8*most {
				t.Fatal("the store does not fill")
			}
			w.commit(admit(held[len(held)-1]))
		}
		if err := w.Check(t.Context()); !errors.Is(err, persistence.ErrFull) || len(held)*size < most*9/10 {
			t.Fatalf("after %d bytes: %v", len(held)*size, err)
		}
		for _, m := range held {
			w.commit(finish(m)) // a full store still finishes what it holds
		}
		succeeds(t, w.Trim(t.Context(), trimAll()))
		succeeds(t, w.Check(t.Context()))
	}
}

// With no more traffic, the files go within minutes, and at once if the disk is full.
func TestTrimGivesDiskSpaceBack(t *testing.T) {
	for free, within := range map[uint64]time.Duration{1: time.Second, maxReserve: 11 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			fs := vfs.NewMem()
			fs.TestingSetDiskUsage(vfs.DiskUsage{TotalBytes: maxReserve, AvailBytes: free})
			w := onFS(t, fs)
			for range 200 {
				m := queuedMessage(10_000)
				m.Stage, m.Place, m.Deadline = messages.Finished, messages.Place{}, 0
				w.commit(admit(m))
			}
			succeeds(t, w.db.Flush())
			before := w.db.Metrics().Table.Local.LiveSize
			succeeds(t, w.Trim(t.Context(), trimAll()))
			time.Sleep(within)
			if after := w.db.Metrics().Table.Local.LiveSize; after > before/10 {
				t.Errorf("with %d bytes free, %d bytes of tables became %d", free, before, after)
			}
		})
	}
}
