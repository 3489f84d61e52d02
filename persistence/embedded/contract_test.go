package embedded

import (
	"context"
	"errors"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestContractOnDisk(t *testing.T) {
	storetest.Run(t, storetest.Backend{Durable: true, New: func(t *testing.T) storetest.Opener {
		dir := t.TempDir()
		return func() (persistence.Store, error) { return Open(dir, zerolog.Nop()) }
	}})
}

func TestContractInMemory(t *testing.T) {
	storetest.Run(t, storetest.Backend{New: func(*testing.T) storetest.Opener {
		return func() (persistence.Store, error) { return OpenMemory(64*mebibyte, zerolog.Nop()) }
	}})
}

// The suite's stores are small enough to stay in one memtable, and are closed in good order. Here their rows
// spread over the levels, where a deleted one could come back, and every Close is a loss of power.
func TestContractThroughCompactionsAndPowerLoss(t *testing.T) {
	storetest.Run(t, storetest.Backend{Durable: true, New: func(*testing.T) storetest.Opener {
		rough := &roughStore{fs: vfs.NewCrashableMem()}
		return func() (_ persistence.Store, err error) {
			rough.Store, err = openDisk("data/baton", options(rough.fs, zerolog.Nop()))
			return rough, err
		}
	}})
}

type roughStore struct {
	*Store
	fs *vfs.MemFS
}

func (r *roughStore) Commit(ctx context.Context, batch *persistence.Batch) (persistence.Outcome, error) {
	outcome, err := r.Store.Commit(ctx, batch)
	switch n := batch.Block.Number; {
	case err != nil:
	case n%13 == 0:
		err = memoryRoom(0).reclaim(ctx, r.db)
	case n%3 == 0:
		err = r.db.Flush()
	}
	return outcome, err
}

// Trim does not wait for an fsync, but the suite expects what it removed to stay away.
func (r *roughStore) Trim(ctx context.Context, before persistence.Cutoffs) error {
	return errors.Join(r.Store.Trim(ctx, before), r.db.LogData(nil, r.durably))
}

func (r *roughStore) Check(context.Context) error { return nil } // this file system has no size

func (r *roughStore) Close() error {
	r.fs = r.fs.CrashClone(vfs.CrashCloneCfg{})
	return r.Store.Close()
}
