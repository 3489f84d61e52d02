package search

import (
	"context"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const livePage = 1024

// Expire removes the segments whose finished messages have outlived their retention. It first posts again what is
// old and still live, which takes a scan of the live messages; so it waits until the oldest segment is a step overdue.
func (x *Index) Expire(ctx context.Context, keep time.Duration, now messages.Instant) error {
	horizon := now.Add(-keep - lateAfter(keep))
	segments, err := x.segments(ctx)
	if len(segments) == 0 || horizon.Sub(segments[len(segments)-1].written) < step(keep) {
		return err
	}
	if err := x.postLive(ctx, now.Add(-keep), now); err != nil { // past the horizon, as a margin for other nodes' clocks
		return err
	}
	for {
		v, err := x.version(ctx)
		if err != nil {
			return err
		}
		if segments, err = x.segments(ctx); len(segments) == 0 || segments[len(segments)-1].written > horizon {
			return err
		}
		if _, err := x.change(ctx, v, v.folded(), segments[len(segments)-1].removal()); err != nil {
			return err
		}
	}
}

// postLive posts the live messages from before a time. One that finishes meanwhile is late, and its commit posts it.
func (x *Index) postLive(ctx context.Context, before, now messages.Instant) error {
	var poster Poster
	for after := persistence.Bookmark(""); ; {
		page, last, err := x.Store.Scan(ctx, persistence.Live, after, livePage)
		for _, m := range page {
			if m.ID.Issued() < before {
				poster.pending = poster.pending.withNews(unposted, m)
			}
		}
		if rows := poster.Rows(now); len(rows) > 0 && err == nil {
			_, err = x.Commit(ctx, persistence.Unit{Puts: rows})
		}
		if after = last; len(page) < livePage || err != nil {
			return err
		}
	}
}
