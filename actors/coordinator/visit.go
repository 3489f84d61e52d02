package coordinator

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	// mostTries is how often a request is put through the gate when its commit keeps finding the facts changed.
	mostTries   = 6
	factsWithin = 5 * time.Second
)

// visit is an admission on its way to the gate. Most go straight to the lobby. One with a replace key first waits
// until the last with that key has been answered, and one that needs facts then waits for a read of the store.
type visit struct {
	*messages.Admission
	gate         *gate.Gate
	applications []gate.Application
	facts        *gate.Facts // nil if it needs none
	tries        int
}

func (v *visit) urgent() bool {
	return len(v.Requests) == 1 && v.Requests[0].Priority == messages.MaxPriority
}

// porch holds the visits that are not yet in the lobby.
type porch struct {
	requests int
	lines    map[persistence.ClaimKey][]*visit // behind the one whose turn it is

	needs           gate.Needs
	asking, reading []*visit
	unread          map[flow]int // how many of those each flow has, so that none of it overtakes them
}

type (
	turnOver persistence.ClaimKey

	factsRead struct {
		facts *gate.Facts
		err   error
	}
)

func (c *coordinator) arrived(ctx *supervision.Context, a *messages.Admission) {
	v, room := c.prepare(a, 0), mostAdmitting
	if v.urgent() {
		room += urgentRoom
	}
	switch {
	case c.porch.requests+c.lobby.requests+int(c.load.admittingTotal) >= room:
		v.refuse(errBusy)
	case !a.Together && slices.ContainsFunc(a.Requests, func(r *messages.Request) bool { return r.ReplaceKey != "" }):
		c.lineUp(ctx, a)
	default:
		c.consult(v)
	}
}

func (c *coordinator) prepare(a *messages.Admission, tries int) *visit {
	v, now := &visit{Admission: a, gate: c.Gate.Load(), applications: make([]gate.Application, len(a.Requests)), tries: tries}, messages.At(time.Now())
	for i, r := range a.Requests {
		v.applications[i] = v.gate.Prepare(r, now)
	}
	return v
}

// lineUp takes the requests one by one, so that those with one key supersede each other in the order that they came.
func (c *coordinator) lineUp(ctx *supervision.Context, a *messages.Admission) {
	decisions, open := make([]messages.Decision, len(a.Requests)), new(atomic.Int64)
	open.Store(int64(len(decisions)))
	for i := range a.Requests {
		var key persistence.ClaimKey
		v := c.prepare(part(a, []int{i}, decisions, func() {
			if key != "" {
				ctx.Tell(turnOver(key))
			}
			if open.Add(-1) == 0 {
				a.Answer(decisions)
			}
		}), 0)
		key = v.applications[0].LastWrite()
		if line, busy := c.porch.lines[key]; busy {
			c.porch.lines[key] = append(line, v)
			c.porch.requests++
			continue
		} else if key != "" {
			c.porch.lines[key] = nil
		}
		c.consult(v)
	}
}

// part is an admission of some of the requests. It fills in their decisions, and then calls done.
func part(a *messages.Admission, which []int, decisions []messages.Decision, done func()) *messages.Admission {
	p := &messages.Admission{Together: a.Together, Answer: func(decided []messages.Decision) {
		for n, i := range which {
			decisions[i] = decided[n]
		}
		done()
	}}
	for _, i := range which {
		if p.Requests = append(p.Requests, a.Requests[i]); len(a.Keys) > 0 {
			p.Keys = append(p.Keys, a.Keys[i])
		}
	}
	return p
}

func (c *coordinator) nextInLine(key persistence.ClaimKey) {
	line := c.porch.lines[key]
	if len(line) == 0 {
		delete(c.porch.lines, key)
		return
	}
	c.porch.lines[key] = line[1:]
	c.porch.requests--
	c.consult(line[0])
}

func (c *coordinator) consult(v *visit) {
	needy := false
	for i := range v.applications {
		needy = c.porch.needs.Add(&v.applications[i]) || needy
	}
	if !needy && !c.porch.holdsBack(v) {
		c.lobby.enter(v)
		return
	}
	c.porch.count(v, 1)
	c.porch.asking = append(c.porch.asking, v)
	c.porch.requests += len(v.Requests)
}

func (p *porch) holdsBack(v *visit) bool {
	if len(p.unread) > 0 {
		for f := range flowsOf(v) {
			if p.unread[f] > 0 {
				return true
			}
		}
	}
	return false
}

func (p *porch) count(v *visit, by int) {
	if p.unread == nil {
		p.unread = map[flow]int{}
	}
	for f := range flowsOf(v) {
		if p.unread[f] += by; p.unread[f] == 0 {
			delete(p.unread, f)
		}
	}
}

// readFacts has one read under way at a time. It goes past the journal, so that it overlaps the commit before.
func (c *coordinator) readFacts(ctx *supervision.Context) {
	p := &c.porch
	if len(p.asking) == 0 || len(p.reading) > 0 {
		return
	}
	needs := p.needs
	p.reading, p.asking, p.needs = p.asking, nil, gate.Needs{}
	read := func(ctx context.Context) (r factsRead) {
		r.facts, r.err = needs.Read(ctx, c.Store, messages.At(time.Now()))
		return r
	}
	if c.Nearby {
		c.factsRead(read(ctx))
		return
	}
	ctx.Go(func() {
		limited, cancel := context.WithTimeout(ctx, factsWithin)
		defer cancel()
		ctx.Tell(read(limited))
	})
}

func (c *coordinator) factsRead(read factsRead) {
	reading := c.porch.reading
	c.porch.reading = nil
	for _, v := range reading {
		c.porch.requests -= len(v.Requests)
		c.porch.count(v, -1)
		if v.facts = read.facts; read.err == nil {
			c.lobby.enter(v)
		} else {
			v.refuse(errStore)
		}
	}
}

func (v *visit) refuse(why *messages.Refusal) { v.Answer(messages.RefuseAll(len(v.Requests), why)) }

func (p *porch) refuse(why *messages.Refusal) {
	waiting := slices.Concat(p.reading, p.asking)
	for _, line := range p.lines {
		waiting = append(waiting, line...)
	}
	*p = porch{}
	for _, v := range waiting {
		v.refuse(why)
	}
}
