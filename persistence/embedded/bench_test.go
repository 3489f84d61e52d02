//go:build unix

package embedded

import (
	"encoding/binary"
	"math/rand/v2"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	benchPending  messages.QueueName = "pending/node/app/failover/0/0/carrier/"
	benchRouted   messages.QueueName = "routed/node/app//1/0/carrier/"
	benchCallback messages.QueueName = "callback/node/app//0/0//https://app.example:443"
)

// BenchmarkFastPath takes messages that are routed at admission through to a settled callback. An op is one message.
func BenchmarkFastPath(b *testing.B) {
	for _, size := range []int{1, 250} {
		b.Run("messages-per-commit="+strconv.Itoa(size), func(b *testing.B) {
			p := newPipeline(b)
			defer measureCPU(b)()
			for left := b.N; left > 0; left -= size {
				p.advance(p.admit(min(size, left), routed))
			}
			p.finish()
		})
	}
}

// BenchmarkBacklog admits every message before it sends the first. An op is one message.
func BenchmarkBacklog(b *testing.B) {
	p := newPipeline(b)
	defer measureCPU(b)()
	for left := b.N; left > 0; left -= 1000 {
		p.admit(min(1000, left), pending)
		p.commit()
	}
	for head := p.head(); len(head) > 0; head = p.head() {
		for i, m := range head {
			head[i] = p.change(m, routed)
		}
		p.advance(head)
	}
	p.finish()
}

// measureCPU reports the time of every thread, and so of flushes, compactions and the benchmark's own work.
func measureCPU(b *testing.B) (report func()) {
	used := func() int64 {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	b.ReportAllocs()
	b.ResetTimer()
	start := used()
	return func() { b.ReportMetric(float64(used()-start)/float64(b.N), "cpu-ns/op") }
}

// pipeline stands in for the actors. Each of its commits moves every message in flight one stage on.
type pipeline struct {
	b      *testing.B
	store  *Store
	batch  persistence.Batch
	now    messages.Instant
	serial uint64

	routed, awaiting []*messages.Message
	notices          []*messages.Notice
	entries          []byte
}

func newPipeline(b *testing.B) *pipeline {
	s, err := Open(b.TempDir(), zerolog.Nop())
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { s.Close() })
	p := &pipeline{b: b, store: s, now: messages.At(time.Now())}
	if p.batch.Lease, p.batch.Block, err = s.Acquire(b.Context(), "node"); err != nil {
		b.Fatal(err)
	}
	return p
}

// commit also trims, once a second by its own clock, to a retention of 10 s.
func (p *pipeline) commit() {
	p.now = p.now.Add(4 * time.Millisecond)
	p.batch.Block = p.batch.Block.Next(p.now, p.entries)
	if outcome, err := p.store.Commit(p.b.Context(), &p.batch); err != nil || len(outcome.Dropped) > 0 {
		p.b.Fatal(outcome, err)
	}
	p.batch.Units, p.entries = p.batch.Units[:0], p.entries[:0]
	if p.batch.Block.Number%250 == 0 {
		before := p.now.Add(-10 * time.Second)
		if err := p.store.Trim(p.b.Context(), persistence.Cutoffs{Messages: before, Events: before, Ledger: before}); err != nil {
			p.b.Fatal(err)
		}
	}
}

func (p *pipeline) head() []*messages.Message {
	head, err := p.store.Queued(p.b.Context(), benchPending, messages.Position{}, 250)
	if err != nil {
		p.b.Fatal(err)
	}
	return head
}

func (p *pipeline) admit(n int, to stage) []*messages.Message {
	admitted := make([]*messages.Message, n)
	for i := range admitted {
		p.serial++
		m := &messages.Message{
			Version: 1, Segments: 1, ExpiresAt: p.now.Add(48 * time.Hour), State: messages.Queued,
			Route:   messages.Route{Providers: []messages.ProviderName{"carrier"}, Strategy: messages.Failover},
			History: []messages.Transition{{At: p.now, State: messages.Queued}},
			Request: &messages.Request{
				Account: "app", From: messages.Address{Value: "Baton", TON: messages.TONAlphanumeric},
				To:      messages.Address{Value: strconv.Itoa(999_000_000_000 + rand.IntN(1e9)), TON: 1, NPI: 1},
				Content: messages.Content{Data: strconv.AppendUint([]byte("Do not share it with anyone. Your code is "), rand.Uint64(), 10)},
				Return:  messages.Return{Via: messages.ViaCallback, On: messages.OnFinal, URL: "https://app.example/receipts"},
			},
		}
		binary.BigEndian.PutUint64(m.ID[:], uint64(p.now/1000)<<16|0x7000|uint64(i))
		binary.BigEndian.PutUint64(m.ID[8:], 1<<63|rand.Uint64()>>2)
		to(p, m)
		p.add(nil, m)
		admitted[i] = m
	}
	return admitted
}

func (p *pipeline) add(old, m *messages.Message) {
	p.entries = persistence.AppendEntry(p.entries, len(p.batch.Units), persistence.ByCoordinator, m)
	p.batch.Units = append(p.batch.Units, persistence.Unit{Changes: []persistence.Change{{Old: old, New: m}}})
}

func (p *pipeline) change(old *messages.Message, to stage) *messages.Message {
	m := *old
	m.Version++
	to(p, &m)
	p.add(old, &m)
	return &m
}

// advance commits what has been added, with the next step of all that is in flight.
func (p *pipeline) advance(justRouted []*messages.Message) {
	for i := range p.notices {
		p.batch.Units = append(p.batch.Units, persistence.Unit{Settled: p.notices[i : i+1]})
	}
	p.notices = nil
	for _, m := range p.matchReceipts() {
		p.report(p.change(m, finished))
	}
	for i, m := range p.routed {
		p.routed[i] = p.change(m, awaiting)
	}
	p.awaiting, p.routed = p.routed, justRouted
	p.commit()
}

func (p *pipeline) finish() {
	for range 3 {
		p.advance(nil)
	}
	if depths, err := p.store.Depths(p.b.Context()); err != nil || len(depths) > 0 {
		p.b.Fatal(depths, err)
	}
}

func (p *pipeline) matchReceipts() []*messages.Message {
	keys := make([]messages.CarrierKey, len(p.awaiting))
	for i, m := range p.awaiting {
		keys[i] = messages.KeyFor(m.Provider, m.Parts[0].CarrierID)
	}
	matched, err := p.store.Awaiting(p.b.Context(), keys)
	if err != nil || len(matched) != len(keys) {
		p.b.Fatal(len(matched), err)
	}
	return matched
}

// report adds the event and its callback to the last unit.
func (p *pipeline) report(m *messages.Message) {
	n := &messages.Notice{
		ID: messages.EventID(m.ID), Place: messages.Place{Queue: benchCallback, Due: p.now}, Created: p.now,
		Via: m.Return.Via, Occasion: messages.OnFinal, URL: m.Return.URL,
		Event: messages.Event{
			ID: messages.EventID(m.ID), Account: m.Account, At: p.now, Message: m.ID, AcceptedAt: m.History[0].At,
			From: m.From, To: m.To, Segments: 1, State: m.State,
		},
	}
	p.notices = append(p.notices, n)
	u := &p.batch.Units[len(p.batch.Units)-1]
	u.Events, u.Notices = []*messages.Event{&n.Event}, []*messages.Notice{n}
}

type stage func(*pipeline, *messages.Message)

func pending(p *pipeline, m *messages.Message) {
	m.Stage, m.Place, m.Deadline = messages.Pending, messages.Place{Queue: benchPending, Due: p.now}, m.ExpiresAt
}

func routed(p *pipeline, m *messages.Message) {
	m.Stage, m.Place, m.Deadline = messages.Routed, messages.Place{Queue: benchRouted, Due: p.now}, 0
	m.Provider, m.Selection, m.Attempts = "carrier", 1, []messages.Attempt{{Provider: "carrier", At: p.now}}
}

func awaiting(p *pipeline, m *messages.Message) {
	p.serial++
	m.Stage, m.Place, m.Deadline = messages.Awaiting, messages.Place{}, m.ExpiresAt.Add(24*time.Hour)
	m.Parts = []messages.Part{{State: messages.Sent, CarrierID: strconv.FormatUint(1<<32+p.serial, 16)}}
	p.enter(m, messages.Sent)
}

func finished(p *pipeline, m *messages.Message) {
	request := *m.Request
	request.Content.Data = nil
	m.Request, m.Stage, m.Deadline = &request, messages.Finished, 0
	p.enter(m, messages.Delivered)
}

func (p *pipeline) enter(m *messages.Message, state messages.State) {
	m.State = state
	m.History = append(m.History[:len(m.History):len(m.History)], messages.Transition{At: p.now, State: state})
}

// The gate asks for a batch of opt-outs before each admission, and nearly all are absent.
func BenchmarkAbsentValues(b *testing.B) {
	key := func(i int) persistence.RowKey {
		return persistence.RowKey("optout/app/999" + strconv.Itoa(i*7919%100_000_000))
	}
	for _, stored := range []int{0, 100_000} {
		b.Run("rows="+strconv.Itoa(stored), func(b *testing.B) {
			w, unit, keys := onFS(b, vfs.NewMem()), persistence.Unit{}, make([]persistence.RowKey, 250)
			for i := range stored {
				unit.Puts = append(unit.Puts, persistence.Row{Key: key(i), Value: []byte{1}})
			}
			for i := range keys {
				keys[i] = key(stored + 397*i)
			}
			w.commit(unit)
			succeeds(b, w.db.Flush())
			for b.Loop() {
				_, err := w.Values(b.Context(), keys)
				succeeds(b, err)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(keys)), "ns/key")
		})
	}
}
