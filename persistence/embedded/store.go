// Package embedded is the store that needs no server: Pebble, on a directory or in memory.
// docs/storage.md describes what it writes.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

var errClosed = errors.New("the store is closed")

// Store implements persistence.Store. Its locks are taken in the order in which they are listed.
type Store struct {
	db      *pebble.DB
	lock    *pebble.Lock
	room    room
	cuts    cuts
	durably *pebble.WriteOptions
	origin  messages.Cursor // the cursor before the first of every stream

	inUse  sync.RWMutex // shared by every call, so that Close can wait for them
	closed bool

	trimming sync.Mutex
	changed  atomic.Bool // since room was last reclaimed

	writing  sync.Mutex
	batch    *pebble.Batch
	rows     rows
	nodes    map[messages.NodeName]node
	versions recent[messages.SourceID, uint32]
	notices  recent[noticeRef, bool]

	// mu is never held during I/O. What it guards changes only under writing too, except for the marks,
	// and always agrees with a view that is opened under it.
	mu        sync.Mutex
	frozen    *pebble.Iterator // the store as it was before the write in progress
	queues    map[messages.QueueName]*queue
	lastQueue queueNumber
	deadlines mark
	streams   map[messages.AccountName]stream
	counters  recent[persistence.CounterName, counter]
	sieves    map[persistence.RowKey]*sieve
}

var (
	_ persistence.Store  = (*Store)(nil)
	_ persistence.Dumper = (*Store)(nil)
)

// load reads what the store keeps in memory: a row for each node, queue and account, whatever the backlog.
func (s *Store) load() error {
	s.batch = s.db.NewBatch(pebble.WithMaxRetainedSizeBytes(maxRetained))
	s.versions, s.notices = recent[messages.SourceID, uint32]{}, recent[noticeRef, bool]{}
	s.counters, s.sieves = recent[persistence.CounterName, counter]{}, map[persistence.RowKey]*sieve{}
	s.deadlines = mark{low: firstPosition}
	return s.update(context.Background(), s.durably, func(v *view) (func(), error) {
		if value, found := v.get(originTable.key(nil)); found {
			s.origin = messages.Cursor(v.fields(value).uint())
		} else {
			s.origin = messages.Cursor(messages.At(time.Now()))
			s.rows.setOrigin(s.origin)
		}
		s.nodes = v.nodes()
		s.loadQueues(v)
		s.streams = v.streams()
		return nil, nil
	})
}

// use runs one call, unless the store is closed or the caller has gone.
func (s *Store) use(ctx context.Context, call func() error) error {
	s.inUse.RLock()
	defer s.inUse.RUnlock()
	if s.closed {
		return errClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return call()
}

// locked runs f under mu.
func (s *Store) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// Close waits for the calls in progress. Later calls fail, and a second Close does nothing.
func (s *Store) Close() error {
	s.inUse.Lock()
	defer s.inUse.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	if err := errors.Join(s.db.Close(), s.lock.Close()); err != nil {
		return fmt.Errorf("close the store: %w", err)
	}
	return nil
}
