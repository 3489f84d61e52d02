package coordinator

import (
	"time"

	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// surveyed is the ordinary start, and afterwards picks up what other nodes have done or left behind.
func (c *coordinator) surveyed(ctx *supervision.Context, s *journal.Survey) {
	c.dispatch() // under the lease that they were Routed with
	for _, o := range c.outlets {
		if c.lease.Epoch == 0 {
			o.worker.Send(messages.RollCall{Coordinator: ctx.Generation})
		}
		if elsewhere := s.OpenElsewhere(o.name); elsewhere != o.elsewhere {
			o.elsewhere = elsewhere
			c.stirAll()
		}
	}
	c.lease = s.Self
	c.load.reset()
	orphaned := persistence.Depths{}
	for name, depth := range s.Depths {
		if !name.Kind().HoldsMessages() {
			continue
		}
		spec := name.Parse()
		c.load.add(spec.Account, depth)
		switch {
		case spec.Kind == messages.GatheringQueue:
		case spec.Kind != messages.RoutedQueue && spec.Node == c.lease.Node:
			c.queue(name)
		case !s.Serves(name, &spec):
		case spec.Kind == messages.RoutedQueue:
			orphaned[name] = depth
		default:
			c.queue(name)
		}
	}
	now := messages.At(time.Now())
	for _, q := range c.queues {
		c.reconcile(q, s, now)
	}
	if len(orphaned) > 0 && !c.rescuing {
		c.rescuing = true
		c.seekOrphans(ctx, orphaned)
	}
}

// reconcile brings a queue's head into line with its depth, and with who serves it now.
func (c *coordinator) reconcile(q *queue, s *journal.Survey, now messages.Instant) {
	depth, foreign, was := s.Depths[q.name], q.Node != c.lease.Node, q.away
	if foreign {
		q.away = !s.Serves(q.name, &q.Queue)
	} else {
		_, q.away = c.firstOpen(q.Route)
	}
	due, waiting := q.dueAt()
	switch {
	case depth == 0:
		q.Clear()
	case q.away || was:
		q.Rewind()
	default:
		q.Reconcile(depth, foreign && waiting && due > now)
	}
	if foreign && q.away {
		q.Clear()
	}
	c.touch(q)
}
