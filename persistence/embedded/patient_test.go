package embedded

import (
	"errors"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/rs/zerolog"
)

func TestACommitWaitsForRoom(t *testing.T) {
	var refusals atomic.Int32
	fs := patient(errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileWrite && refusals.Add(-1) >= 0 {
			return syscall.ENOSPC
		}
		return nil
	})), zerolog.Nop())
	w := onFS(t, fs)
	refusals.Store(2)
	if w.commit(admit(queuedMessage(10))); refusals.Load() >= 0 {
		t.Error("the commit was not written")
	}

	table, err := fs.Create("1.sst", vfs.WriteCategoryUnspecified)
	succeeds(t, err)
	defer table.Close()
	refusals.Store(1)
	if _, err := table.Write([]byte{0}); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("writing a table: %v", err)
	}
}
