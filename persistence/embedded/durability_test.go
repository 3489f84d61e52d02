package embedded

import (
	"errors"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

func TestCommitSyncsOnce(t *testing.T) {
	var syncs atomic.Int64
	w := onFS(t, onLogSync(vfs.NewMem(), func() error { syncs.Add(1); return nil }))
	syncs.Store(0)
	for range 10 {
		w.commit(fullUnit(0), fullUnit(0))
	}
	if n := syncs.Load(); n != 10 {
		t.Errorf("10 commits took %d fsyncs", n)
	}
}

func TestIdleStoreWritesNothing(t *testing.T) {
	w := onFS(t, vfs.NewMem())
	m := queuedMessage(0)
	w.commit(admit(m), fullUnit(0))
	w.commit(finish(m))
	written := func(cutoffs persistence.Cutoffs) uint64 {
		before := w.db.Metrics().WAL.BytesIn
		succeeds(t, w.Trim(t.Context(), cutoffs))
		return w.db.Metrics().WAL.BytesIn - before
	}
	young := persistence.Cutoffs{Messages: 1, Events: 1, Claims: 1, Ledger: 1}
	if early, due, again := written(young), written(trimAll()), written(trimAll()); early != 0 || due == 0 || again != 0 {
		t.Errorf("Trim wrote %d bytes before anything was old, then %d, then %d", early, due, again)
	}
}

// Pebble shows a write to its readers while the fsync is still under way.
func TestReadersNeitherSeeNorWaitForAnUnsyncedCommit(t *testing.T) {
	var armed atomic.Bool
	syncing, release := make(chan struct{}), make(chan struct{})
	w := onFS(t, onLogSync(vfs.NewMem(), func() error {
		if armed.CompareAndSwap(true, false) {
			close(syncing)
			<-release
		}
		return nil
	}))
	w.commit(fullUnit(0))
	armed.Store(true)
	unit, done := fullUnit(0), make(chan error)
	go func() {
		_, err := w.Commit(t.Context(), w.next(unit))
		done <- err
	}()
	func() {
		defer close(release)
		<-syncing
		for !inPebble(t, w.db, liveKey(nil, unit.Changes[0].New.ID)) {
			runtime.Gosched()
		}
		w.holds(1)
	}()
	succeeds(t, <-done)
	w.holds(2)
}

func inPebble(t *testing.T, db *pebble.DB, key tuple) bool {
	_, closer, err := db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return false
	}
	succeeds(t, err)
	return closer.Close() == nil
}

// The power fails at writes of every kind, in commits and flushes, and some unsynced blocks reach the disk.
func TestPowerLossKeepsEveryAcknowledgedCommitAndNoPartOfAnother(t *testing.T) {
	const unitsPerCommit = 3
	type crash struct {
		fs           *vfs.MemFS
		acknowledged uint64
	}
	var acknowledged, writes atomic.Uint64
	mem, crashes := vfs.NewCrashableMem(), make(chan crash, 1000)
	w := onFS(t, errorfs.Wrap(mem, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() != errorfs.OpIsWrite {
			return nil
		}
		if n := writes.Add(1); n%7 == 0 {
			sure := acknowledged.Load()
			crashes <- crash{mem.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: int(n%3) * 40, RNG: rand.New(rand.NewPCG(1, n))}), sure}
		}
		return nil
	})))
	for range 30 {
		w.commit(fullUnit(5000), fullUnit(5000), fullUnit(5000))
		acknowledged.Add(1)
	}
	succeeds(t, w.Close())
	close(crashes)
	if len(crashes) < 10 {
		t.Fatalf("only %d crashes", len(crashes))
	}
	for c := range crashes {
		after := onFS(t, c.fs)
		if after.last.Number < c.acknowledged {
			t.Fatalf("%d commits were acknowledged and %d kept", c.acknowledged, after.last.Number)
		}
		after.holds(unitsPerCommit * int(after.last.Number))
		succeeds(t, after.Close())
	}
}

func TestFailedSyncEndsTheProcess(t *testing.T) {
	if os.Getenv(childVariable) != "" {
		var failing atomic.Bool
		s, err := openDisk("data", options(onLogSync(vfs.NewMem(), func() error {
			if failing.Load() {
				return errors.New("the disk is gone")
			}
			return nil
		}), zerolog.New(os.Stderr)))
		w := newWriter(t, s, err)
		failing.Store(true)
		w.commit(fullUnit(0))
		return
	}
	out, code := inChild(t, "yes")
	if code != 1 || !strings.Contains(out, `"level":"fatal"`) || !strings.Contains(out, "the disk is gone") || strings.Contains(out, "FAIL") {
		t.Errorf("exit code %d after %s", code, out)
	}
}

func TestCommitGoesOnAfterAPanic(t *testing.T) {
	w := onFS(t, vfs.NewMem())
	m, poison := queuedMessage(0), queuedMessage(0)
	poison.Request = nil
	w.commit(admit(m))
	func() {
		defer func() {
			if recover() == nil {
				t.Error("a message with no request was committed")
			}
		}()
		_, _ = w.Commit(t.Context(), w.next(fullUnit(0), finish(m), admit(poison)))
	}()
	w.commit(fullUnit(0), finish(m))
	w.holds(1)
}

func TestDamagedRowsAreErrors(t *testing.T) {
	for name, damage := range map[string]func(*pebble.DB, tuple) error{
		"empty":   func(db *pebble.DB, key tuple) error { return db.Set(key, nil, nil) },
		"garbled": func(db *pebble.DB, key tuple) error { return db.Set(key, []byte{1, 0x12, 0x7F}, nil) },
		"missing": func(db *pebble.DB, key tuple) error { return db.Delete(key, nil) },
	} {
		w, m := onFS(t, vfs.NewMem()), queuedMessage(0)
		w.commit(admit(m))
		succeeds(t, damage(w.db, liveKey(nil, m.ID)))
		if _, err := w.Queued(t.Context(), testQueue, messages.Position{}, 1); !errors.Is(err, messages.ErrCorrupt) {
			t.Errorf("%s record: got %v", name, err)
		}
	}
}
