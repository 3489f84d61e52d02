package embedded

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/google/uuid"
	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const testQueue messages.QueueName = "queue"

// writer is a node with a lease on a store.
type writer struct {
	*Store
	t     testing.TB
	lease messages.Lease
	last  persistence.Block
}

func newWriter(t testing.TB, s *Store, err error) *writer {
	t.Helper()
	succeeds(t, err)
	t.Cleanup(func() { succeeds(t, s.Close()) })
	w := &writer{Store: s, t: t}
	w.lease, w.last, err = s.Acquire(t.Context(), "node")
	succeeds(t, err)
	return w
}

func onFS(t testing.TB, fs vfs.FS) *writer {
	t.Helper()
	s, err := openDisk("data", options(fs, zerolog.Nop()))
	return newWriter(t, s, err)
}

func (w *writer) next(units ...persistence.Unit) *persistence.Batch {
	return &persistence.Batch{Lease: w.lease, Block: w.last.Next(now(), nil), Units: units}
}

func (w *writer) commit(units ...persistence.Unit) {
	w.t.Helper()
	batch := w.next(units...)
	outcome, err := w.Commit(w.t.Context(), batch)
	if err != nil || len(outcome.Dropped) > 0 {
		w.t.Fatalf("dropped %v, error %v", outcome.Dropped, err)
	}
	w.last = batch.Block
}

// holds checks that the store has n of each thing that fullUnit adds.
func (w *writer) holds(n int) {
	w.t.Helper()
	ctx := w.t.Context()
	queued, err := w.Queued(ctx, testQueue, messages.Position{}, n+1)
	succeeds(w.t, err)
	events, err := w.Events(ctx, "app", 0, n+1)
	succeeds(w.t, err)
	depths, err := w.Depths(ctx)
	succeeds(w.t, err)
	counters, err := w.Counters(ctx, []persistence.CounterName{"count"})
	succeeds(w.t, err)
	if len(queued) != n || len(events) != n || depths[testQueue] != int64(n) || counters[0] != int64(n) {
		w.t.Fatalf("%d messages, %d events, depths %v and count %d; want %d", len(queued), len(events), depths, counters[0], n)
	}
}

func now() messages.Instant { return messages.At(time.Now()) }

// queuedMessage holds size bytes that do not compress.
func queuedMessage(size int) *messages.Message {
	m := &messages.Message{
		ID: messages.SourceID(uuid.Must(uuid.NewV7())), Version: 1, Stage: messages.Pending,
		Place: messages.Place{Queue: testQueue, Due: now()}, Deadline: now(), History: []messages.Transition{{At: now()}},
		Request: &messages.Request{Content: messages.Content{Data: make([]byte, size)}},
	}
	rand.Read(m.Content.Data)
	return m
}

func admit(m *messages.Message) persistence.Unit {
	return persistence.Unit{Changes: []persistence.Change{{New: m}}}
}

func finish(old *messages.Message) persistence.Unit {
	m := *old
	m.Version, m.Stage, m.Place, m.Deadline = old.Version+1, messages.Finished, messages.Place{}, 0
	return persistence.Unit{Changes: []persistence.Change{{Old: old, New: &m}}}
}

func fullUnit(size int) persistence.Unit {
	u := admit(queuedMessage(size))
	u.Events = []*messages.Event{{Account: "app"}}
	u.Claims = []persistence.Claim{{Key: persistence.ClaimKey(rand.Text()), Value: []byte{1}, Expires: now()}}
	u.Adjustments = []persistence.Adjustment{{Counter: "count", By: 1}}
	return u
}

func trimAll() persistence.Cutoffs {
	const later = 1 << 60
	return persistence.Cutoffs{Messages: later, Events: later, Claims: later, Ledger: later}
}

// onLogSync calls f before each fsync of the write-ahead log, and fails the fsync with its error.
func onLogSync(fs vfs.FS, f func() error) vfs.FS {
	return errorfs.Wrap(fs, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData) && strings.HasSuffix(op.Path, ".log") {
			return f()
		}
		return nil
	}))
}

const childVariable = "BATON_TEST_CHILD"

// inChild runs the same test in another process, in which childVariable is set to arg.
func inChild(t *testing.T, arg string) (output string, exitCode int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childVariable+"="+arg)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func succeeds(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
