package search

import (
	"bytes"
	"context"
	"maps"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// The tail is folded at either size. Both weigh what a query must read against the size of the fold's commit.
const (
	fullSegment  = 1 << 17 // postings
	mostTailRows = 2048
)

// Folder turns the tail into segments. It keeps what it has read, so that each row is read once.
type Folder struct {
	*Index
	Keep time.Duration // the retention of finished messages

	from     version
	read     marks // nil when it must start afresh
	rows     []postings
	postings int
	since    messages.Instant
}

// step is how long postings may wait at each stage for company. It bounds how far they outstay their messages.
func step(keep time.Duration) time.Duration { return max(keep/8, 10*time.Second) }

// Fold folds for as long as the tail is long or old.
func (f *Folder) Fold(ctx context.Context, now messages.Instant) error {
	for {
		if err := f.catchUp(ctx); err != nil || !f.full() && (len(f.rows) == 0 || now.Sub(f.since) < step(f.Keep)) {
			return err
		}
		err := f.fold(ctx, now)
		if f.read, f.rows = nil, nil; err != nil {
			return err
		}
	}
}

func (f *Folder) full() bool { return f.postings >= fullSegment || len(f.rows) >= mostTailRows }

func (f *Folder) catchUp(ctx context.Context) error {
	v, err := f.version(ctx)
	if err != nil {
		return err
	}
	if f.read == nil || !bytes.Equal(v, f.from) {
		f.from, f.read, f.rows, f.postings = v, v.folded(), nil, 0
	}
	for row, err := range f.read.ahead(ctx, f.Store) {
		if err != nil || f.full() {
			return err
		}
		if at := postedAt(row.Key); len(f.rows) == 0 || at < f.since {
			f.since = at
		}
		f.read.pass(row.Key)
		f.rows, f.postings = append(f.rows, row.Value), f.postings+postings(row.Value).len()
	}
	return nil
}

// fold commits the segment with the marks, so the folded rows count no more, whenever they are swept.
func (f *Folder) fold(ctx context.Context, now messages.Instant) error {
	removals, err := f.merge(ctx, now)
	if err == nil {
		err = f.dropSpentMarks(ctx)
	}
	if err != nil {
		return err
	}
	_, err = f.change(ctx, f.from, f.read, append(build(f.rows, f.since, now), removals...))
	return err
}

// Sweep removes the tail's folded rows. It is apart from Fold, since a store may make it wait for its other upkeep.
func (x *Index) Sweep(ctx context.Context) error {
	v, err := x.version(ctx)
	spans := v.folded().behind()
	for _, span := range spans {
		if left, err := x.Store.Rows(ctx, span, 1); err != nil {
			return err
		} else if len(left) > 0 {
			return x.Store.Trim(ctx, persistence.Cutoffs{Rows: spans})
		}
	}
	return err
}

// merge takes in small segments, and returns the rows that remove them.
func (f *Folder) merge(ctx context.Context, now messages.Instant) (removals []persistence.Row, _ error) {
	segments, err := f.segments(ctx)
	for _, s := range toMerge(segments, f.postings, now.Add(-step(f.Keep))) {
		buckets, err := f.Store.Values(ctx, s.keys())
		if err != nil {
			return nil, err
		}
		for _, bucket := range buckets {
			f.rows = append(f.rows, inBucket(bucket))
		}
		removals, f.since = append(removals, s.removal()...), min(f.since, s.since)
	}
	return removals, err
}

// dropSpentMarks forgets the runs that have not moved and have no folded rows left, such as those of ended processes.
func (f *Folder) dropSpentMarks(ctx context.Context) error {
	still := f.from.folded()
	maps.DeleteFunc(still, func(run, key persistence.RowKey) bool { return f.read[run] != key })
	for _, span := range still.behind() {
		if left, err := f.Store.Rows(ctx, span, 1); err != nil {
			return err
		} else if len(left) == 0 {
			delete(f.read, span.From)
		}
	}
	return nil
}
