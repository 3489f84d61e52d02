package postgres

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Restore fills a database that no gateway has used. It is one transaction, so a failure leaves it empty,
// and a node that starts meanwhile waits for its lease.
func (s *Store) Restore(ctx context.Context, from persistence.Dumper) (err error) {
	var filling error // is seldom the database's, so it is reported as it is
	err = s.use(ctx, upkeep, func(conn *pgx.Conn) error {
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			filling = fill(ctx, tx, from)
			return filling
		})
	})
	if filling != nil {
		return filling
	}
	return err
}

func fill(ctx context.Context, tx pgx.Tx, from persistence.Dumper) error {
	// The first look spares a running gateway the lock.
	if err := checkUnused(ctx, tx); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `lock table baton.nodes in exclusive mode; select baton.make_durable()`); err != nil {
		return err
	}
	if err := checkUnused(ctx, tx); err != nil {
		return err
	}
	l := &loader{copier: copier{ctx, tx.Conn().PgConn(), map[copyTarget][]byte{}}, queues: map[messages.QueueName]*loadedQueue{}}
	if err := from.Dump(ctx, l); err != nil {
		return err
	}
	return l.finish(ctx, tx)
}

// checkUnused goes by the nodes, since every commit needs one, and by their heads, which outlast them.
func checkUnused(ctx context.Context, tx pgx.Tx) error {
	var running, used bool
	err := tx.QueryRow(ctx, `select exists (select from baton.nodes where epoch is not null and expires > baton.clock()),
		exists (select from baton.nodes) or exists (select from baton.rows)`).Scan(&running, &used)
	switch {
	case running:
		return fmt.Errorf("%w: a gateway holds a lease in this database; name a new database", persistence.ErrInUse)
	case used:
		return fmt.Errorf("%w; name a new database, or discard all that this one holds with: drop schema baton cascade", persistence.ErrNotEmpty)
	}
	return err
}

// loader is the persistence.Sink that fills the tables.
type loader struct {
	copier
	moment persistence.Moment
	epoch  uint64 // the highest
	queues map[messages.QueueName]*loadedQueue
}

type loadedQueue struct {
	key   queueKey
	depth int64
}

// finish keeps new leases above the old epochs, so that no node takes an old Routed queue for its own.
func (l *loader) finish(ctx context.Context, tx pgx.Tx) error {
	for name, q := range l.queues {
		if err := l.add("depths (queue, depth, name)", bigint(int64(q.key)), bigint(q.depth), []byte(name)); err != nil {
			return err
		}
	}
	if err := l.flush(); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `update baton.format set origin = $1 where setval('baton.epochs', $2) > 0`, int64(l.moment.Origin), int64(l.epoch+1))
	return err
}

func (l *loader) enqueue(name messages.QueueName, at messages.Position) []byte {
	q := l.queues[name]
	if q == nil {
		q = &loadedQueue{key: keyOfQueue(name)}
		l.queues[name] = q
	}
	q.depth++
	p := q.key.at(at)
	return p[:]
}

func (l *loader) Begin(m persistence.Moment) error {
	l.moment = m
	return nil
}

// Node writes a lease that has just ended. So other nodes take its queues, and retention its chain in due course.
func (l *loader) Node(lease messages.Lease) error {
	l.epoch = max(l.epoch, lease.Epoch)
	now := bigint(int64(l.moment.At))
	return l.add("nodes (name, since, expires, renewal)", []byte(lease.Node), now, now, bigint(0))
}

func (l *loader) Block(node messages.NodeName, b persistence.Block) error {
	var dropped bigints
	for _, unit := range b.Dropped {
		dropped.add(int64(unit))
	}
	return l.add("ledger (node, number, at, hash, entries, dropped)",
		[]byte(node), bigint(int64(b.Number)), bigint(int64(b.At)), b.Hash[:], b.Entries, dropped.param())
}

func (l *loader) Message(shelf persistence.Shelf, record []byte) error {
	m, err := messages.ReadMessage(record)
	if err != nil {
		return err
	} else if shelf == persistence.Archived {
		return l.add("archive (id, finished, record)", m.ID[:], bigint(int64(m.ChangedAt())), record)
	}
	var deadline, carrierKey, place []byte
	if m.Deadline != 0 {
		deadline = bigint(int64(m.Deadline))
	}
	if m.Place.Queue != "" {
		place = l.enqueue(m.Place.Queue, m.Position())
	}
	for i, hash := range carrierHashes(nil, m) {
		if entry := partKey(hash, m.ID); i == 0 {
			carrierKey = bigint(hash)
		} else if err := l.add("part_keys (entry)", entry[:]); err != nil {
			return err
		}
	}
	return l.add("messages (id, version, deadline, carrier_key, place, record)", m.ID[:], bigint(int64(m.Version)), deadline, carrierKey, place, record)
}

func (l *loader) Notice(n *messages.Notice) error {
	return l.add("outbox (cursor, place, record)", bigint(int64(n.Event.Cursor)), l.enqueue(n.Place.Queue, n.Position()), n.AppendRecord([]byte{}))
}

func (l *loader) Stream(s persistence.Stream) error {
	return l.add("streams (account, last)", []byte(s.Account), bigint(int64(s.Last)))
}

// Events cuts a run anew, since readers count on eventsPerRow.
func (l *loader) Events(run persistence.EventRun) error {
	events, err := messages.ReadEvents(run.Block, run.Last)
	if err != nil {
		return err
	}
	block := make([]byte, 0, len(run.Block))
	for row := range slices.Chunk(events, eventsPerRow) {
		block = block[:0]
		for i := range row {
			block = messages.AppendEvent(block, &row[i])
		}
		last := bigint(int64(row[len(row)-1].Cursor))
		if err := l.add("events (last, at, account, block)", last, bigint(int64(run.At)), []byte(run.Account), block); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) Claim(c persistence.Claim) error {
	key := keyOfClaim(c.Key)
	return l.add("claims (key, expires, value)", key[:], bigint(int64(c.Expires)), c.Value)
}

func (l *loader) Counter(c persistence.Counter) error {
	return l.add("counters (name, was, ceiling, change, expires)",
		[]byte(c.Name), bigint(c.Value), bigint(math.MaxInt64), bigint(0), bigint(int64(c.KeptUntil)))
}

func (l *loader) Row(row persistence.Row) error {
	return l.add("rows (key, value)", []byte(row.Key), row.Value)
}
