package embedded

import (
	"context"
	"fmt"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// commit is one batch on its way to the disk.
type commit struct {
	*persistence.Batch
	store   *Store
	view    *view
	rows    *rows
	outcome persistence.Outcome

	claimed  map[persistence.ClaimKey]messages.Instant // the expiries of the stored claims that the batch names
	counters map[persistence.CounterName]counter       // as stored
	balances persistence.Balances                      // as they will be

	moves         map[messages.QueueName]*move
	latest        *move // spares a look-up for each row of a run
	lastQueue     queueNumber
	firstDeadline messages.Position // the earliest deadline that was added
	appended      map[messages.AccountName]*appended
	eventCursors  map[messages.EventID]messages.Cursor // of the unit being staged
}

// Commit implements persistence.Store, with one fsync.
func (s *Store) Commit(ctx context.Context, batch *persistence.Batch) (outcome persistence.Outcome, err error) {
	err = s.update(ctx, s.durably, func(v *view) (publish func(), err error) {
		switch n, known := s.nodes[batch.Lease.Node]; {
		case !known || batch.Lease.Epoch != n.epoch:
			err = fmt.Errorf("%w: node %q is at epoch %d, not %d", persistence.ErrFenced, batch.Lease.Node, n.epoch, batch.Lease.Epoch)
		case batch.Block.Number == n.number+1:
			c := s.newCommit(batch, v)
			c.stage()
			outcome, publish = c.outcome, c.publish
		case batch.Block.Number != n.number || n.number == 0:
			err = fmt.Errorf("%w: got %d after %d", persistence.ErrOutOfOrder, batch.Block.Number, n.number)
		default:
			outcome, err = repeat(v, batch)
		}
		return publish, err
	})
	if err != nil {
		return persistence.Outcome{}, err
	}
	return outcome, nil
}

func (s *Store) newCommit(batch *persistence.Batch, v *view) *commit {
	return &commit{
		Batch: batch, store: s, view: v, rows: &s.rows,
		moves: map[messages.QueueName]*move{}, lastQueue: s.lastQueue, firstDeadline: lastPosition,
	}
}

func (c *commit) stage() {
	c.outcome.Dropped = c.failedUnits()
	for _, u := range c.Kept(c.outcome.Dropped) {
		for _, change := range u.Changes {
			c.stageChange(change)
		}
		c.numberEvents(u)
		c.stageNotices(u)
		c.stageClaims(u.Claims)
	}
	c.stageCounters()
	c.stageRows()
	c.stageEvents()
	c.stageDepths()
	c.stageBlock()
}

// publish brings memory into line with what was written.
func (c *commit) publish() {
	c.remember()
	c.publishQueues()
	c.publishStreams()
	c.publishCounters()
	c.publishRows()
	c.store.deadlines.lower(c.firstDeadline)
	c.store.nodes[c.Lease.Node] = node{c.Lease.Epoch, c.Block.Number}
}
