package search

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/embedded"
	"github.com/baton/baton/persistence/postgres"
	"github.com/baton/baton/persistence/postgres/pgtest"
)

var (
	storedMessages = flag.Int("messages", 200_000, "how many messages BenchmarkSearch stores")
	dataDir        = flag.String("dir", "", "keep BenchmarkSearch's store here; a later run with the same -messages finds it filled")
	onPostgres     = flag.Bool("postgres", false, "run BenchmarkSearch on PostgreSQL")
)

// Every tenth message comes from the busy number.
const busyNumber = "99977700000"

func benchMessage(i int, began messages.Instant) *messages.Message {
	m := finished(i, began+messages.Instant(i))
	if i%10 == 0 {
		m.From = messages.Address{Value: busyNumber}
	}
	return m
}

// fill folds as the keeper would. It returns the time of the first message.
func fill(b *testing.B, store persistence.Store) messages.Instant {
	n := newNode(b, store, "bench")
	defer func() { _ = store.Close() }()
	if first, _ := n.find("order-0"); len(first) > 0 {
		return first[0].ChangedAt()
	}
	began, batches := time.Now(), make(chan []*messages.Message, 4)
	go func() {
		defer close(batches)
		for i := 0; i < *storedMessages; {
			batch := make([]*messages.Message, min(8192, *storedMessages-i))
			for j := range batch {
				batch[j], i = benchMessage(i, n.now), i+1
			}
			batches <- batch
		}
	}()
	for batch := range batches {
		n.add(batch...)
		check(n.Fold(n.ctx, n.now))
		check(n.Sweep(n.ctx))
	}
	fmt.Printf("stored %d messages in %v: %d segments, and %d postings in the tail\n", *storedMessages, time.Since(began), n.segmentCount(), n.postings)
	return n.now
}

// BenchmarkSearch opens the store anew for each kind of query. The first answer, with nothing cached by the process,
// is cold-ms, and the slowest is worst-ms.
func BenchmarkSearch(b *testing.B) {
	dir := cmp.Or(*dataDir, b.TempDir())
	open := func() persistence.Store { return must(embedded.Open(dir, zerolog.Nop())) }
	if *onPostgres {
		url := pgtest.URL(b)
		open = func() persistence.Store { return must(postgres.Open(b.Context(), url, zerolog.Nop())) }
	}
	began := fill(b, open())
	for _, kind := range []struct {
		name string
		text func(*messages.Message) string
	}{
		{"id", func(m *messages.Message) string { return m.ID.String() }},
		{"number", func(m *messages.Message) string { return m.To.String() }},
		{"reference", func(m *messages.Message) string { return m.Reference }},
		{"carrier-id", func(m *messages.Message) string { return m.Parts[0].CarrierID }},
	} {
		for hits, outcome := range []string{"miss", "hit"} {
			b.Run(kind.name+"/"+outcome, func(b *testing.B) {
				timeSearches(b, open(), hits, func() string {
					return kind.text(benchMessage(rand.N(*storedMessages)+(1-hits)**storedMessages, began))
				})
			})
		}
	}
	b.Run("busy-number", func(b *testing.B) { timeSearches(b, open(), page, func() string { return busyNumber }) })
}

func timeSearches(b *testing.B, store persistence.Store, want int, text func() string) {
	defer func() { _ = store.Close() }()
	n := node{Folder: Folder{Index: &Index{Store: store}}, ctx: b.Context()}
	var cold, worst time.Duration
	for b.Loop() {
		began := time.Now()
		if found, _ := n.find(text()); len(found) != want {
			b.Fatalf("found %d, not %d", len(found), want)
		}
		took := time.Since(began)
		cold, worst = cmp.Or(cold, took), max(worst, took)
	}
	b.ReportMetric(cold.Seconds()*1000, "cold-ms")
	b.ReportMetric(worst.Seconds()*1000, "worst-ms")
}

// BenchmarkIndexing posts and folds messages with three texts each, without the store's share. An op is one message.
func BenchmarkIndexing(b *testing.B) {
	now := messages.At(time.Now())
	units := make([]persistence.Unit, 250)
	for i := range units {
		units[i].Changes = []persistence.Change{{New: finished(i, now)}}
	}
	var poster Poster
	var tail []postings
	for i := 0; i < b.N; i += len(units) {
		for j := range units {
			poster.Post(&units[j], now)
		}
		for _, row := range poster.Rows(now) {
			for p := range postings(row.Value).all() {
				postings(p[:0]).with(p.term()+term(i)*0x9E3779B1, p.id()) // as if the messages were others
			}
			tail = append(tail, row.Value)
		}
		if len(tail)*len(units) >= fullSegment {
			build(tail, now, now)
			tail = nil
		}
	}
}
