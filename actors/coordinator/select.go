package coordinator

import (
	"slices"
	"time"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// selected is one write of messages taken from their queues, and then its result.
type selected struct {
	epoch   uint64
	from    []*queue
	units   []persistence.Unit
	dropped []int
}

// selectReady spends the free credit.
func (c *coordinator) selectReady(ctx *supervision.Context) {
	if len(c.stirred) == 0 {
		return
	}
	now, w := messages.At(time.Now()), new(selected)
	for len(c.stirred) > 0 {
		o := c.stirred[len(c.stirred)-1]
		c.stirred = c.stirred[:len(c.stirred)-1]
		for o.free() {
			q := c.pick(o, now)
			if q == nil {
				break
			}
			c.take(ctx, w, q, now, func(d *commitment.Draft) {
				if d.Lapse(); !d.Final() {
					d.RouteTo(o.name, c.lease.Epoch)
					o.selected += d.Segments
				}
			})
		}
		o.stirred = false
	}
	c.commit(ctx, w)
}

func (c *coordinator) pick(o *outlet, now messages.Instant) *queue {
	return o.turns.next(func(q *queue) bool {
		due, ok := q.dueAt()
		if ok && due > now {
			c.alarm.After(due.Sub(now))
		}
		return ok && due <= now && c.choose(q.Route) == o
	})
}

// take moves a queue's first message on by one step.
func (c *coordinator) take(ctx *supervision.Context, w *selected, q *queue, now messages.Instant, step func(*commitment.Draft)) {
	d := c.Terms.Edit(q.Take(), now)
	if !ctx.Handle(d.ID, func() { step(&d) }) {
		d.SetAside()
	}
	q.writing++
	w.from, w.units = append(w.from, q), append(w.units, d.Unit())
	c.touch(q)
}

// reroute empties a queue whose providers have all left the configuration.
func (c *coordinator) reroute(ctx *supervision.Context, q *queue) {
	now, w := messages.At(time.Now()), new(selected)
	for q.Len() > 0 && q.Taken() < mostHead {
		c.take(ctx, w, q, now, func(d *commitment.Draft) {
			d.Reroute(c.Gate.Load().Reroute(d.Message, now, false))
		})
	}
	c.commit(ctx, w)
}

func (c *coordinator) commit(ctx *supervision.Context, w *selected) {
	if w.epoch = c.lease.Epoch; len(w.units) > 0 {
		c.Journal.Write(&journal.Write{Author: persistence.ByCoordinator, Units: w.units, Done: func(r journal.Result) {
			w.dropped = r.Dropped
			ctx.Tell(w)
		}})
	}
}

// selected reads a queue again when a unit has dropped out, since somebody else has been changing its messages.
func (c *coordinator) selected(w *selected) {
	for i, q := range w.from {
		change := w.units[i].Changes[0]
		q.Done(change.Old)
		q.writing--
		c.touch(q)
		_, dropped := slices.BinarySearch(w.dropped, i)
		if dropped {
			q.Rewind()
		}
		if change.New.Stage == messages.Routed {
			c.routed(change.New, w.epoch, !dropped)
		}
	}
}
