//go:build !race

package simulation

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// huntFor is many times the seeds that the most elusive of these bugs needs, so that luck has no say.
const huntFor = 300

func TestPlantedBugsAreCaught(t *testing.T) {
	for name, c := range map[string]struct {
		bug
		breaks promise
	}{
		"answers before the sync":         {bug{disk: func(fs vfs.FS) vfs.FS { return hastyDisk{fs} }}, onDisk},
		"loses inbound messages":          {inUnits(loseInbound), onDisk},
		"loses a unit's notices":          {inUnits(func(_ persistence.Store, u *persistence.Unit) { u.Notices = nil }), oneEnd},
		"ignores a version precondition":  {inUnits(ignoreVersions), oneEnd},
		"applies a repeated commit twice": {bug{store: func(s persistence.Store) persistence.Store { return &forgetfulStore{Store: s} }}, oneEnd},
		"leaves doubt out of the history": {inUnits(hideDoubt), onlyInDoubt},
		"ignores a page's limit":          {bug{store: func(s persistence.Store) persistence.Store { return lavishStore{s} }}, bounded},
		"slows down with the backlog":     {bug{store: func(s persistence.Store) persistence.Store { return burdenedStore{s} }}, neighbourly},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := *firstSeed; seed < *firstSeed+huntFor; seed++ {
				if simulate(t, seed, c.bug).found(c.breaks) {
					t.Logf("seed %d breaks promise %s", seed, c.breaks)
					return
				}
			}
			t.Errorf("%d seeds found nothing against promise %s", huntFor, c.breaks)
		})
	}
}

// hastyDisk says that the log is synced when it is not.
type hastyDisk struct{ vfs.FS }

type unsyncedFile struct{ vfs.File }

func (unsyncedFile) Sync() error     { return nil }
func (unsyncedFile) SyncData() error { return nil }

func (d hastyDisk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := d.FS.Create(name, category)
	if err == nil && isLog(name) {
		f = unsyncedFile{f}
	}
	return f, err
}

// editingStore commits something other than it was given.
type editingStore struct {
	persistence.Store
	edit func(persistence.Store, *persistence.Unit)
}

func inUnits(edit func(persistence.Store, *persistence.Unit)) bug {
	return bug{store: func(s persistence.Store) persistence.Store { return editingStore{s, edit} }}
}

func (s editingStore) Commit(ctx context.Context, batch *persistence.Batch) (persistence.Outcome, error) {
	edited := *batch
	edited.Units = slices.Clone(batch.Units)
	for i := range edited.Units {
		u := &edited.Units[i]
		u.Changes, u.Events = slices.Clone(u.Changes), slices.Clone(u.Events)
		s.edit(s.Store, u)
	}
	return s.Store.Commit(ctx, &edited)
}

func loseInbound(_ persistence.Store, u *persistence.Unit) {
	for i, e := range u.Events {
		if e.Type == messages.InboundEvent {
			u.Events[i] = &messages.Event{Type: e.Type, Account: e.Account} // its cursor stays taken
		}
	}
}

// ignoreVersions lets a change overwrite whichever version is live.
func ignoreVersions(s persistence.Store, u *persistence.Unit) {
	for i, c := range u.Changes {
		if stored := must(s.Messages(context.Background(), []messages.SourceID{c.New.ID}))[0]; stored != nil && !stored.Final() {
			u.Changes[i].Old = stored
		}
	}
}

func hideDoubt(_ persistence.Store, u *persistence.Unit) {
	for i, c := range u.Changes {
		m := *c.New
		m.History = slices.DeleteFunc(slices.Clone(m.History), func(step messages.Transition) bool {
			return step.State == messages.Queued && step.Reason == messages.InDoubt
		})
		u.Changes[i].New = &m
	}
}

// forgetfulStore takes a repeated commit for the next one.
type forgetfulStore struct {
	persistence.Store
	last uint64
}

func (s *forgetfulStore) Commit(ctx context.Context, batch *persistence.Batch) (persistence.Outcome, error) {
	next := *batch
	next.Block.Number = max(batch.Block.Number, s.last+1)
	outcome, err := s.Store.Commit(ctx, &next)
	if err == nil {
		s.last = next.Block.Number
	}
	return outcome, err
}

// lavishStore returns a whole outbox where a page was asked for.
type lavishStore struct{ persistence.Store }

func (s lavishStore) Notices(ctx context.Context, queue messages.QueueName, after messages.Position, _ int) ([]*messages.Notice, error) {
	return s.Store.Notices(ctx, queue, after, everything)
}

// burdenedStore takes a millisecond more over a commit for each row that waits, in whichever queue.
type burdenedStore struct{ persistence.Store }

func (s burdenedStore) Commit(ctx context.Context, batch *persistence.Batch) (persistence.Outcome, error) {
	for _, depth := range must(s.Depths(context.Background())) {
		supervision.Sleep(ctx, time.Duration(depth)*time.Millisecond)
	}
	return s.Store.Commit(ctx, batch)
}
