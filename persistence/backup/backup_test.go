//go:build unix

package backup_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/backup"
)

func put(key persistence.RowKey, value string) persistence.Unit {
	return persistence.Unit{Puts: []persistence.Row{{Key: key, Value: []byte(value)}}}
}

func adjust(a persistence.Adjustment) persistence.Unit {
	return persistence.Unit{Adjustments: []persistence.Adjustment{a}}
}

func actionsOf(b persistence.Block) (actions []persistence.Action) {
	for e, err := range b.Happened() {
		actions = append(actions, must(e, err).Action)
	}
	return actions
}

func TestEverythingComesAcross(t *testing.T) {
	onBothStores(t, func(t *testing.T, to site) {
		old := newSource(t)
		waiting, done, sent := old.queued(), old.finished(), old.queued()
		sent.Stage, sent.Place, sent.Provider, sent.Deadline = messages.Awaiting, messages.Place{}, "carrier", old.now.Add(time.Minute)
		sent.Parts = []messages.Part{{CarrierID: "a1"}, {CarrierID: "a2"}, {CarrierID: "a3"}}
		soon := old.now.Add(time.Minute)
		old.commit(admit(waiting, done, sent), put("optout/\x00\xff", "1"), persistence.Unit{Bills: []byte("bill")},
			adjust(persistence.Adjustment{Counter: "credit", By: 70}), adjust(persistence.Adjustment{Counter: "quota", By: -3, Floor: -9, Expires: soon}),
			adjust(persistence.Adjustment{Counter: "credit", By: -71}), // drops out
			persistence.Unit{Claims: []persistence.Claim{{Key: "key\x00", Value: []byte("answer"), Expires: soon}}},
			persistence.Unit{Notices: []*messages.Notice{{ID: old.id(), Place: messages.Place{Queue: parked, Due: old.now}}}})
		store := to.restored(t, restoration(old.backup(t)))

		ids, counters, claims := []messages.SourceID{waiting.ID, done.ID, sent.ID}, []persistence.CounterName{"credit", "quota"}, []persistence.ClaimKey{"key\x00"}
		same(t, "messages", must(store.Messages(ctx, ids)), must(old.Messages(ctx, ids)))
		same(t, "depths", must(store.Depths(ctx)), persistence.Depths{pending: 1, parked: 1})
		same(t, "queue", must(store.Queued(ctx, pending, messages.Position{}, many))[0].ID, waiting.ID)
		same(t, "overdue", must(store.Overdue(ctx, sent.Deadline, many))[0].ID, sent.ID)
		for _, key := range sent.CarrierKeys() {
			same(t, "awaiting", len(must(store.Awaiting(ctx, []messages.CarrierKey{key}))), 1)
		}
		same(t, "parked", must(store.Notices(ctx, parked, messages.Position{}, many)), must(old.Notices(ctx, parked, messages.Position{}, many)))
		same(t, "counters", must(store.Counters(ctx, counters)), []int64{70, -3})
		same(t, "claims", must(store.Claims(ctx, claims, old.now)), [][]byte{[]byte("answer")})
		for _, span := range []persistence.Span{persistence.Under("optout/"), persistence.Under(persistence.Bills)} {
			same(t, "rows", must(store.Rows(ctx, span, many))[0], must(old.Rows(ctx, span, many))[0])
		}

		next := newAuthor(t, store)
		same(t, "a later epoch", next.lease.Epoch > old.lease.Epoch, true)
		same(t, "the old chain", must(store.Ledger(ctx, node, 0, 1))[0], old.tip)
		same(t, "the new block", next.tip.Hash, old.tip.Next(next.tip.At, next.tip.Entries).Hash)
		same(t, "head", must(persistence.ReadHead(ctx, store, node)), next.tip.Head())
		same(t, "its entry", actionsOf(next.tip)[0].Verb, persistence.Restore)

		// The store goes on from there.
		finish := next.finished()
		finish.ID, finish.Version = waiting.ID, 2
		outcome := next.commit(persistence.Unit{Changes: []persistence.Change{{Old: waiting, New: finish}}}, adjust(persistence.Adjustment{Counter: "credit", By: -20}))
		same(t, "dropped", len(outcome.Dropped), 0)
		same(t, "depths", must(store.Depths(ctx)), persistence.Depths{parked: 1})
		later := soon.Add(time.Hour)
		check(t, store.Trim(ctx, persistence.Cutoffs{Messages: later, Claims: later, Counters: later}))
		same(t, "trimmed counters", must(store.Counters(ctx, counters)), []int64{50, 0})
		same(t, "trimmed claims", must(store.Claims(ctx, claims, old.now)), [][]byte{nil})
		same(t, "trimmed archive", must(store.Messages(ctx, ids[1:2]))[0], nil)
	})
}

func TestOldCursorsAreRefused(t *testing.T) {
	onBothStores(t, func(t *testing.T, to site) {
		old, accounts := newSource(t), []messages.AccountName{"app", "trimmed", "quiet"}
		old.commit(old.tell("app", 5), old.tell("trimmed", 2))
		check(t, old.Trim(ctx, persistence.Cutoffs{Events: old.now + 1}))
		old.commit(old.tell("app", 100))
		before, ends, file := must(old.Events(ctx, "app", 0, many)), must(old.StreamEnds(ctx, accounts)), old.backup(t)
		since := old.commit(old.tell("app", 50)).Cursors["app"]

		plan := restoration(file)
		plan.At = plan.At.Add(-time.Hour) // a clock that is behind
		store := to.restored(t, plan)
		for _, account := range accounts {
			for _, cursor := range append(ends, before[0].Cursor, since, since+49) {
				_, err := store.Events(ctx, account, cursor, many)
				same(t, "refused", errors.Is(err, persistence.ErrCursorGone), true)
			}
		}
		events, notices := must(store.Events(ctx, "app", 0, many)), must(store.Notices(ctx, outbox, messages.Position{}, many))
		same(t, "events", len(events), len(before))
		for i, e := range events {
			same(t, "a notice's event", notices[7+i].Event, e)
			before[i].Cursor = events[0].Cursor + messages.Cursor(i)
			same(t, "event", e, before[i])
			if i > 0 {
				same(t, "the next event", must(store.Events(ctx, "app", e.Cursor-1, 1)), events[i:i+1])
			}
		}
		next := newAuthor(t, store)
		cursors := next.commit(next.tell("app", 1), next.tell("trimmed", 1), next.tell("quiet", 1)).Cursors
		same(t, "cursors", cursors, map[messages.AccountName]messages.Cursor{
			"app": events[99].Cursor + 1, "trimmed": notices[6].Event.Cursor + 1, "quiet": notices[0].Event.Cursor,
		})
	})
}

func TestRowsAreReplacedAndACutTailIsRemembered(t *testing.T) {
	onBothStores(t, func(t *testing.T, to site) {
		old := newSource(t)
		old.commit(put("pause/provider/a", "0"), put("pause/provider/b", "0"), put("pause/lane/a", "1"))
		lost := old.tip.Next(old.now, nil).Next(old.now, nil).Head().Row(node)
		check(t, old.RewriteRows(ctx, []persistence.RowKey{lost.Key}, func([]byte) []byte { return lost.Value }))
		plan := restoration(old.backup(t))
		plan.Replaced, plan.Puts = persistence.Under("pause/provider/"), put("pause/provider/a", "2").Puts
		store := to.restored(t, plan)
		same(t, "rows", must(store.Rows(ctx, persistence.Under("pause/"), many)), append(put("pause/lane/a", "1").Puts, plan.Puts...))
		same(t, "entry", actionsOf(newAuthor(t, store).tip)[0], persistence.Action{Verb: persistence.Rewound, Block: 3, Time: old.now})
	})
}

// bulky adds several chunks that do not compress.
func (a *author) bulky() *author {
	for i := range 6 {
		value := make([]byte, 600<<10)
		_, _ = rand.Read(value)
		a.commit(admit(a.queued()), put(persistence.RowKey("bulk/"+string(rune('a'+i))), string(value)))
	}
	return a
}

// interleaved runs something in the middle of a backup.
type interleaved struct {
	bytes.Buffer
	meanwhile func()
}

func (w *interleaved) Write(p []byte) (int, error) {
	w.meanwhile()
	return w.Buffer.Write(p)
}

func TestABackupIsOfOneMoment(t *testing.T) {
	old := newSource(t).bulky()
	file := interleaved{meanwhile: func() { old.commit(admit(old.queued()), put("late/1", "1")) }}
	check(t, backup.Write(ctx, &file, old.Store.(persistence.Dumper)))
	store := sites["embedded"](t).restored(t, restoration(file.Bytes()))
	same(t, "depths", must(store.Depths(ctx)), persistence.Depths{pending: 6})
	same(t, "a later row", must(store.Values(ctx, []persistence.RowKey{"late/1"}))[0], nil)
}

func TestABadFileIsRefused(t *testing.T) {
	old := newSource(t)
	old.commit(admit(old.queued(), old.finished()), old.tell("app", 3))
	file := old.backup(t)
	got := must(backup.Check(ctx, bytes.NewReader(file)))
	same(t, "summary", got, backup.Summary{Taken: got.Taken, Live: 1, Archived: 1, Notices: 3, Events: 3, Blocks: 1, Bytes: len(file)})

	refused := func(file []byte, as ...error) {
		t.Helper()
		if _, err := backup.Check(ctx, bytes.NewReader(file)); !slices.ContainsFunc(as, func(want error) bool { return errors.Is(err, want) }) {
			t.Fatalf("%d bytes: got %v, want one of %v", len(file), err, as)
		}
	}
	const firstLine, last = len("baton backup 1\n"), 4 + 32
	for i := firstLine; i < len(file); i++ {
		refused(file[:i], backup.ErrTruncated)
		flipped := bytes.Clone(file)
		flipped[i] ^= 0x10
		refused(flipped, backup.ErrDamaged, backup.ErrTruncated)
	}
	refused(nil, backup.ErrNotBackup)
	refused(make([]byte, 1<<16), backup.ErrNotBackup)
	refused(slices.Concat([]byte("baton backup 2\n"), file[firstLine:]), backup.ErrNewer)
	refused(slices.Concat(file, file), backup.ErrDamaged)
	refused(slices.Concat(file[:firstLine], file[len(file)-last:]), backup.ErrDamaged)
}

func TestOnlyAWholeRestoreCountsAndOnlyOne(t *testing.T) {
	onBothStores(t, func(t *testing.T, to site) {
		file := newSource(t).bulky().backup(t)
		same(t, "cut short", errors.Is(to.restore(restoration(file[:len(file)-1])), backup.ErrTruncated), true)
		if store, err := to.open(); err == nil {
			same(t, "rows left", len(must(store.Rows(ctx, persistence.Span{To: "\xff"}, 1)))+len(must(store.Depths(ctx))), 0)
			_, shared := store.(persistence.Membership)
			same(t, "a transaction undid it", shared, true)
			store.Close()
		} else {
			same(t, "half restored", errors.Is(err, persistence.ErrHalfRestored), true)
		}

		store := to.restored(t, restoration(file))
		same(t, "depths", must(store.Depths(ctx)), persistence.Depths{pending: 6})
		next := newAuthor(t, store)
		same(t, "in use", errors.Is(to.restore(restoration(file)), persistence.ErrInUse), true)
		if shared, is := store.(persistence.Membership); is {
			check(t, shared.Release(ctx, next.lease))
		}
		store.Close()
		same(t, "not empty", errors.Is(to.restore(restoration(file)), persistence.ErrNotEmpty), true)
	})
}

func TestABacklogOfManyChunks(t *testing.T) {
	onBothStores(t, func(t *testing.T, to site) {
		const each = 10_000
		old := newSource(t).busy(2 * each)
		store := to.restored(t, restoration(old.backup(t)))
		same(t, "depths", must(store.Depths(ctx)), persistence.Depths{pending: each, outbox: each})
		queue := must(store.Queued(ctx, pending, messages.Position{}, many))
		same(t, "queued", len(queue), each)
		same(t, "the last of them", queue[each-1:], must(old.Queued(ctx, pending, queue[each-2].Position(), many)))
		same(t, "events", len(must(store.Events(ctx, "app", 0, many))), each)
	})
}

// busy adds messages, of which half wait, and half have finished, with an event and a notice each.
func (a *author) busy(count int) *author {
	const perCommit = 1000
	for range count / perCommit {
		units := []persistence.Unit{a.tell("app", perCommit/2)}
		for range perCommit / 2 {
			units = append(units, admit(a.queued(), a.finished()))
		}
		a.commit(units...)
	}
	return a
}

func BenchmarkMessages(b *testing.B) {
	const count = 1_000_000
	old := newSource(b).busy(count)
	file := old.backup(b)
	run := func(name string, once func(*testing.B) error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				check(b, once(b))
			}
			b.ReportMetric(count*float64(b.N)/b.Elapsed().Seconds(), "messages/s")
			b.ReportMetric(float64(len(file))/count, "bytes/message")
		})
	}
	run("backup", func(*testing.B) error { return backup.Write(ctx, io.Discard, old.Store.(persistence.Dumper)) })
	for name, newSite := range sites {
		run(name, func(b *testing.B) error { return newSite(b).restore(restoration(file)) })
	}
}
