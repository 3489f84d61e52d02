package coordinator

import (
	"context"
	"slices"
	"time"

	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/actors/paging"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// The heads of all queues share one budget of messages in memory.
const (
	headBudget = 32_768
	leastHead  = 8
	mostHead   = 4096
)

// queue is a Pending queue that has messages, or is about to.
type queue struct {
	paging.Head[*messages.Message]
	messages.Queue
	name    messages.QueueName
	outlets []*outlet // those of its providers that are configured
	writing int       // its admissions and selections whose commit has not ended
	hungry  bool
	away    bool // another node is sending it, so none of it is kept in memory
}

type page struct {
	queue *queue
	*paging.Page[*messages.Message]
}

func (c *coordinator) headLimit() int {
	return min(max(headBudget/(len(c.queues)+1), leastHead), mostHead)
}

func (c *coordinator) queue(name messages.QueueName) *queue {
	q := c.queues[name]
	if q == nil {
		q = &queue{name: name, Queue: name.Parse()}
		c.queues[name] = q
		for _, provider := range q.Route.Providers {
			if o := c.outlets[provider]; o != nil {
				q.join(o)
			}
		}
	}
	return q
}

func (q *queue) join(o *outlet) {
	q.outlets = append(q.outlets, o)
	o.turns.join(q)
}

// touch notes that a queue has changed, for the next Flush to act on.
func (c *coordinator) touch(q *queue) {
	for _, o := range q.outlets {
		c.stir(o)
	}
	if !q.hungry {
		q.hungry = true
		c.hungry = append(c.hungry, q)
	}
}

// pageIn reads ahead for the queues that have changed, and forgets those that are empty.
func (c *coordinator) pageIn(ctx *supervision.Context) {
	limit, now := c.headLimit(), messages.At(time.Now())
	hungry := c.hungry
	c.hungry = nil
	for _, q := range hungry {
		if !slices.ContainsFunc(q.outlets, func(o *outlet) bool { return !o.grant.Retired }) {
			c.reroute(ctx, q)
		}
		q.hungry = false
		if !q.away {
			c.read(ctx, q, q.NextPage(limit, now))
		}
		if q.Exhausted() && q.writing == 0 {
			delete(c.queues, q.name)
			for _, o := range q.outlets {
				o.turns.leave(q)
			}
		}
	}
}

func (c *coordinator) read(ctx *supervision.Context, q *queue, p *paging.Page[*messages.Message]) {
	if p == nil {
		return
	}
	c.Journal.Read(&journal.Read{
		Run: func(ctx context.Context, store persistence.Reader) (err error) {
			p.Rows, err = store.Queued(ctx, q.name, p.After, p.Limit)
			return err
		},
		Done: func() { ctx.Tell(&page{q, p}) },
	})
}

// dueAt says when the queue's first message may go. Only a deferred one can be early:
// the others are due from their admission, wherever the clock has been set since.
func (q *queue) dueAt() (due messages.Instant, ok bool) {
	m, ok := q.Peek()
	if !ok || q.Kind == messages.PendingQueue {
		return 0, ok
	}
	return m.Place.Due, true
}
