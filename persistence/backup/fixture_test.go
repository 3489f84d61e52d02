//go:build unix

package backup_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/backup"
	"github.com/baton/baton/persistence/embedded"
	"github.com/baton/baton/persistence/postgres"
	"github.com/baton/baton/persistence/postgres/pgtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	node    messages.NodeName  = "local"
	pending messages.QueueName = "pending/local/app/failover/0/0/carrier/"
	outbox  messages.QueueName = "callback/local/app//0/0//https://app.example:443"
	parked  messages.QueueName = "parked/local///0/0//"
	many                       = 1 << 20
)

var ctx = context.Background()

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %.1000s\nwant %.1000s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// author commits to a store as a node does.
type author struct {
	persistence.Store
	lease  messages.Lease
	tip    persistence.Block
	now    messages.Instant
	serial uint64
}

func newAuthor(t testing.TB, store persistence.Store) *author {
	lease, tip, err := store.Acquire(ctx, node)
	check(t, err)
	return &author{Store: store, lease: lease, tip: tip, now: messages.At(time.Now())}
}

func newSource(t testing.TB) *author {
	store := must(embedded.Open(t.TempDir(), zerolog.Nop()))
	t.Cleanup(func() { store.Close() })
	return newAuthor(t, store)
}

func (a *author) commit(units ...persistence.Unit) persistence.Outcome {
	a.now++
	a.tip = a.tip.Next(a.now, a.tip.AppendLink(nil))
	units = append(units, persistence.Unit{Puts: []persistence.Row{a.tip.Head().Row(node)}})
	outcome := must(a.Commit(ctx, &persistence.Batch{Lease: a.lease, Block: a.tip, Units: units}))
	a.tip.Dropped = outcome.Dropped
	return outcome
}

func (a *author) id() (id [16]byte) {
	a.serial++
	binary.BigEndian.PutUint64(id[:], uint64(a.now/1000)<<16|0x7000)
	binary.BigEndian.PutUint64(id[8:], 1<<63|a.serial)
	return id
}

func (a *author) queued() *messages.Message {
	return &messages.Message{
		ID: a.id(), Version: 1, Segments: 1, State: messages.Queued, Stage: messages.Pending,
		Place: messages.Place{Queue: pending, Due: a.now}, Deadline: a.now.Add(time.Hour),
		History: []messages.Transition{{At: a.now, State: messages.Queued}},
		Request: &messages.Request{
			Account: "app", To: messages.Address{Value: fmt.Sprintf("999%08d", a.serial)}, Content: messages.TextContent(fmt.Sprint("Your code is ", a.serial)),
		},
	}
}

func (a *author) finished() *messages.Message {
	m := a.queued()
	m.Stage, m.State, m.Place, m.Deadline = messages.Finished, messages.Delivered, messages.Place{}, 0
	return m
}

func admit(ms ...*messages.Message) (u persistence.Unit) {
	for _, m := range ms {
		u.Changes = append(u.Changes, persistence.Change{New: m})
	}
	return u
}

// tell makes events, each with a notice.
func (a *author) tell(account messages.AccountName, n int) (u persistence.Unit) {
	for range n {
		e := &messages.Event{ID: a.id(), Account: account, At: a.now}
		u.Events = append(u.Events, e)
		u.Notices = append(u.Notices, &messages.Notice{ID: e.ID, Place: messages.Place{Queue: outbox, Due: a.now}, Event: *e})
	}
	return u
}

func (a *author) backup(t testing.TB) []byte {
	var file bytes.Buffer
	check(t, backup.Write(ctx, &file, a.Store.(persistence.Dumper)))
	return file.Bytes()
}

func restoration(file []byte) backup.Restoration {
	return backup.Restoration{From: must(backup.Open(bytes.NewReader(file))), At: messages.At(time.Now()), Node: node}
}

// site is a place for a store.
type site struct {
	restore func(persistence.Dumper) error
	open    func() (persistence.Store, error)
}

var sites = map[string]func(testing.TB) site{
	"embedded": func(t testing.TB) site {
		dir := t.TempDir()
		return site{
			func(from persistence.Dumper) error { return embedded.Restore(ctx, dir, from, zerolog.Nop()) },
			func() (persistence.Store, error) { return embedded.Open(dir, zerolog.Nop()) },
		}
	},
	"postgres": func(t testing.TB) site {
		url := pgtest.URL(t)
		return site{
			func(from persistence.Dumper) error {
				store := must(postgres.Open(ctx, url, zerolog.Nop()))
				defer store.Close()
				return store.Restore(ctx, from)
			},
			func() (persistence.Store, error) { return postgres.Open(ctx, url, zerolog.Nop()) },
		}
	},
}

func onBothStores(t *testing.T, test func(*testing.T, site)) {
	for name, newSite := range sites {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newSite(t))
		})
	}
}

func (s site) restored(t *testing.T, from persistence.Dumper) persistence.Store {
	t.Helper()
	check(t, s.restore(from))
	store := must(s.open())
	t.Cleanup(func() { store.Close() })
	return store
}
