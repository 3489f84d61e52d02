package coordinator

import (
	"slices"

	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
)

// outlet is the coordinator's account of one provider's worker.
type outlet struct {
	name   messages.ProviderName
	worker *supervision.Ref
	grant  messages.Grant // zero until the worker has answered a roll call

	elsewhere bool // another node can send to the provider

	selected int                        // parts whose Routed commit has not ended
	held     map[messages.AttemptID]int // Routed and not cleaned up, with their parts
	heldSum  int
	outgoing []*messages.Message // held, for the next Dispatch

	turns   turns
	stirred bool
}

// free allows the last message to overdraw, so that a long one never waits behind short ones for room.
func (o *outlet) free() bool { return o.selected+o.heldSum < o.grant.Credit }

// open reports whether messages should wait for this provider rather than fail over.
func (o *outlet) open() bool { return o.grant.Credit > 0 && (!o.grant.Probe || o.free()) }

// firstOpen finds the provider that should carry a route's messages. One that only another node can reach is not passed over.
func (c *coordinator) firstOpen(route messages.Route) (here *outlet, elsewhere bool) {
	name, ok := routing.Choose(route, func(name messages.ProviderName) bool {
		o := c.outlets[name]
		return o != nil && (o.open() || o.elsewhere)
	})
	if o := c.outlets[name]; ok && o.open() {
		return o, false
	}
	return nil, ok
}

func (c *coordinator) choose(route messages.Route) *outlet {
	o, _ := c.firstOpen(route)
	return o
}

func (c *coordinator) stir(o *outlet) {
	if !o.stirred {
		o.stirred = true
		c.stirred = append(c.stirred, o)
	}
}

func (c *coordinator) stirAll() {
	for _, o := range c.outlets {
		c.stir(o)
	}
}

// staff opens an outlet for each post that has none.
func (c *coordinator) staff() {
	for name, post := range c.Workers.Posts() {
		if c.outlets[name] != nil {
			continue
		}
		o := &outlet{name: name, worker: post.Ref}
		c.outlets[name] = o
		for _, q := range c.queues {
			if slices.Contains(q.Route.Providers, name) {
				q.join(o)
			}
		}
	}
}

// note takes a grant. Another provider may now have to take over, and the queues of one that has retired need new routes.
func (c *coordinator) note(o *outlet, g messages.Grant) {
	if g.Retired && !o.grant.Retired {
		for _, q := range c.queues {
			c.touch(q)
		}
	}
	o.grant = g
	c.stirAll()
}

func (c *coordinator) granted(ctx *supervision.Context, g messages.Grant) {
	if c.outlets[g.Provider] == nil {
		c.staff()
	}
	o := c.outlets[g.Provider]
	switch {
	case c.lease.Epoch == 0: // every worker is called after the first survey
	case g.Worker != o.grant.Worker:
		o.worker.Send(messages.RollCall{Coordinator: ctx.Generation})
	default:
		c.note(o, g)
	}
}

// rolled starts afresh with a worker. A second roll from the same one is out of date, since Dispatch may have crossed it.
func (c *coordinator) rolled(ctx *supervision.Context, r *messages.Roll) {
	o := c.outlets[r.Provider]
	if r.Coordinator != ctx.Generation || r.Worker == o.grant.Worker {
		return
	}
	o.held, o.heldSum = r.Holding, 0
	for _, m := range o.outgoing {
		o.held[m.Attempt()] = m.Segments
	}
	for _, parts := range o.held {
		o.heldSum += parts
	}
	c.note(o, r.Grant)
	c.seekInterrupted(ctx, o)
}

// routed ends a message's time as Selected. If its lease has ended meanwhile, it is left to be taken back.
func (c *coordinator) routed(m *messages.Message, epoch uint64, stored bool) {
	o := c.outlets[m.Provider]
	o.selected -= m.Segments
	if c.stir(o); stored && epoch == c.lease.Epoch {
		o.held[m.Attempt()] = m.Segments
		o.heldSum += m.Segments
		o.outgoing = append(o.outgoing, m)
	}
}

func (c *coordinator) dispatch() {
	for _, o := range c.stirred {
		if len(o.outgoing) > 0 {
			o.worker.Send(&messages.Dispatch{Worker: o.grant.Worker, Epoch: c.lease.Epoch, Messages: o.outgoing})
			o.outgoing = nil
		}
	}
}

func (c *coordinator) cleanup(done *messages.Cleanup) {
	o := c.outlets[done.Provider]
	if done.Worker != o.grant.Worker {
		return
	}
	for _, attempt := range done.Attempts {
		o.heldSum -= o.held[attempt]
		delete(o.held, attempt)
	}
	c.stir(o)
}
