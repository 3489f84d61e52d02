package postgres

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/baton/baton/persistence"
)

const (
	// nodeGrace is the least time for which a node without a lease is remembered, and so can settle its last commit.
	nodeGrace = 7 * 24 * time.Hour

	vacuumAfter = 20_000 // dead rows
	vacuumRest  = 9      // times as long as a vacuum took, since it reads whole indexes and a backlog makes them large

	upkeepTimeout = 10 * time.Minute // so that a connection that has gone silent cannot end upkeep for good
)

// Trim implements persistence.Store. It does nothing while another node is trimming.
// It also forgets a node whose lease ended before the ledger's cutoff, and at least a week ago.
func (s *Store) Trim(ctx context.Context, before persistence.Cutoffs) error {
	return s.keepUp(ctx, `call baton.trim_v1($1, $2, $3, $4, $5, $6, $7, $8, $9)`, uuidOf(idsUpTo(before.Messages)),
		int64(before.Messages), int64(before.Events), int64(before.Claims), int64(before.Ledger), nodeGrace.Microseconds(), int64(before.Counters),
		each(before.Rows, func(span persistence.Span) []byte { return []byte(span.From) }),
		each(before.Rows, func(span persistence.Span) []byte { return []byte(span.To) }))
}

// churn counts the rows that this node's commits have left dead in the queues.
type churn struct {
	rows atomic.Int64
	due  chan struct{}
}

func (c *churn) add(rows int) {
	if c.rows.Add(int64(rows)) >= vacuumAfter {
		c.rows.Store(0)
		select {
		case c.due <- struct{}{}:
		default:
		}
	}
}

// keepVacuuming does for the queues what autovacuum does too seldom. It comes once a minute,
// and by then a read from the front of a busy queue would step over millions of dead rows.
func (s *Store) keepVacuuming(ctx context.Context) {
	for await(ctx, s.churn.due) {
		began := time.Now()
		if err := s.vacuum(ctx); err != nil && ctx.Err() == nil {
			s.log.Warn().Err(err).Msg("could not vacuum the queues")
		}
		await(ctx, time.After(min(vacuumRest*time.Since(began), time.Minute)))
	}
}

func (s *Store) vacuum(ctx context.Context) error {
	return s.keepUp(ctx, `vacuum (skip_locked, parallel 0) baton.messages, baton.part_keys, baton.outbox`)
}

func (s *Store) keepUp(ctx context.Context, sql string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, upkeepTimeout)
	defer cancel()
	return s.exec(ctx, upkeep, sql, args...)
}

func await[T any](ctx context.Context, event <-chan T) bool {
	select {
	case <-event:
		return true
	case <-ctx.Done():
		return false
	}
}
