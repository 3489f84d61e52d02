package simulation

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

var errStore = errors.New("the store is out of order")

// bug is planted beneath the actors, in the disk or the store of each life. The zero bug is none.
type bug struct {
	disk  func(vfs.FS) vfs.FS
	store func(persistence.Store) persistence.Store
}

// mount gives the disk, on which the power can fail between a write to the log and its fsync.
func (l *life) mount() vfs.FS {
	l.disk.TestingSetDiskUsage(vfs.DiskUsage{AvailBytes: 1 << 40, TotalBytes: 1 << 40})
	var fs vfs.FS = l.disk
	if l.bug.disk != nil {
		fs = l.bug.disk(fs)
	}
	return errorfs.Wrap(fs, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData) && isLog(op.Path) {
			l.losePowerAt(darkInSync)
		}
		return nil
	}))
}

func isLog(path string) bool { return strings.HasSuffix(path, ".log") }

// faultyStore is slow, fails and panics. It waits outside the store's locks, since a bubble's clock stands still for a mutex.
type faultyStore struct {
	persistence.Store
	life *life
}

func (s faultyStore) Commit(ctx context.Context, batch *persistence.Batch) (persistence.Outcome, error) {
	l := s.life
	if !supervision.Sleep(ctx, s.latency()) || s.fails(commitFails) {
		return persistence.Outcome{}, errStore
	}
	l.panicAt(panicBeforeCommit)
	l.losePowerAt(darkBeforeCommit)
	outcome, err := s.Store.Commit(ctx, batch)
	l.losePowerAt(darkAfterCommit)
	l.panicAt(panicAfterCommit)
	if l.springs(commitAmbiguous) {
		return persistence.Outcome{}, errStore
	}
	return outcome, err
}

// latency's stalls end before the journal refuses admission, after that, and after it has given the call up.
func (s faultyStore) latency() (d time.Duration) {
	choices := []time.Duration{time.Millisecond, time.Millisecond, 2 * time.Millisecond, 3 * time.Millisecond}
	if s.life.springs(commitStalls) {
		choices = []time.Duration{200 * time.Millisecond, 200 * time.Millisecond, 5 * time.Second, 11 * time.Second}
	}
	s.life.locked(func() { d = oneOf(s.life.jitter, choices...) })
	return d
}

func (s faultyStore) fails(t trap) (out bool) {
	s.life.locked(func() { out = time.Now().Before(s.life.outage) })
	return out || s.life.springs(t)
}

func read[T any](s faultyStore, run func() ([]T, error)) ([]T, error) {
	if s.life.panicAt(panicInRead); s.fails(readFails) {
		return nil, errStore
	}
	return run()
}

func (s faultyStore) Queued(ctx context.Context, queue messages.QueueName, after messages.Position, limit int) ([]*messages.Message, error) {
	return read(s, func() ([]*messages.Message, error) { return s.Store.Queued(ctx, queue, after, limit) })
}

func (s faultyStore) Awaiting(ctx context.Context, keys []messages.CarrierKey) ([]*messages.Message, error) {
	return read(s, func() ([]*messages.Message, error) { return s.Store.Awaiting(ctx, keys) })
}

func (s faultyStore) Notices(ctx context.Context, queue messages.QueueName, after messages.Position, limit int) ([]*messages.Notice, error) {
	return read(s, func() ([]*messages.Notice, error) { return s.Store.Notices(ctx, queue, after, limit) })
}
