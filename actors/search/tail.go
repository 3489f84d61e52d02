package search

import (
	"context"
	"encoding/binary"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	// A tail row's key goes on with its run, its number in the run, and its time.
	tailTable   persistence.RowKey = "tail/"
	runKeySize                     = len(tailTable) + 8
	tailKeySize                    = runKeySize + 16

	rowPostings = 350 // with its key, a row still fits a page of PostgreSQL
	tailPage    = 512
)

// lateAfter is the age past which a message that finishes is posted again, since its retention begins only then.
func lateAfter(keep time.Duration) time.Duration { return min(step(keep), 10*time.Minute) }

// Poster writes one run of the tail. Its rows must be committed in the order that it made them, which is that of
// their keys, whatever happens to clocks and nodes' names. It is for use by one goroutine.
type Poster struct {
	Keep time.Duration // the retention of finished messages

	run, rows uint64
	pending   postings
}

// Post notes what is new in a unit's messages.
func (p *Poster) Post(u *persistence.Unit, now messages.Instant) {
	for _, c := range u.Changes {
		old := c.Old
		if old == nil || c.New.Final() && now.Sub(c.New.ID.Issued()) > lateAfter(p.Keep) {
			old = unposted
		}
		p.pending = p.pending.withNews(old, c.New)
	}
}

// Rows returns what has been noted since the last call.
func (p *Poster) Rows(now messages.Instant) (rows []persistence.Row) {
	if p.run == 0 {
		p.run = rand.Uint64()
	}
	for value := range slices.Chunk(slices.Clone(p.pending), rowPostings*postingSize) {
		p.rows++
		key := append(make([]byte, 0, tailKeySize), tailTable...)
		for _, n := range [...]uint64{p.run, p.rows, uint64(now)} {
			key = binary.BigEndian.AppendUint64(key, n)
		}
		rows = append(rows, persistence.Row{Key: persistence.RowKey(key), Value: value})
	}
	p.pending = p.pending[:0]
	return rows
}

func postedAt(key persistence.RowKey) messages.Instant {
	return messages.Instant(binary.BigEndian.Uint64([]byte(key[tailKeySize-8:])))
}

// marks hold, by the start of a run's keys, the last of them that has been dealt with.
type marks map[persistence.RowKey]persistence.RowKey

func (m marks) pass(key persistence.RowKey) { m[key[:runKeySize]] = key }

// behind is the rows up to the marks, in order.
func (m marks) behind() (spans []persistence.Span) {
	for _, run := range slices.Sorted(maps.Keys(m)) {
		spans = append(spans, persistence.Span{From: run, To: m[run] + "\x00"})
	}
	return spans
}

// ahead yields the other rows of the tail. An error comes last.
func (m marks) ahead(ctx context.Context, store persistence.Reader) iter.Seq2[persistence.Row, error] {
	tail := persistence.Under(tailTable)
	skips := append(m.behind(), persistence.Span{From: tail.To})
	return func(yield func(persistence.Row, error) bool) {
		from := tail.From
		for _, skip := range skips {
			for row, err := range persistence.Scan(ctx, store, persistence.Span{From: from, To: skip.From}, tailPage) {
				if !yield(row, err) || err != nil {
					return
				}
			}
			from = skip.To
		}
	}
}
