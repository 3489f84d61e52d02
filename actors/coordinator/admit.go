package coordinator

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// mostAdmitting bounds the messages that wait in memory for their first commit. Lone urgent ones have more room.
const (
	mostAdmitting = 32_768
	urgentRoom    = 4096
)

// ErrClosed refuses what comes during a shutdown.
var ErrClosed = &messages.Refusal{Code: messages.Unavailable, Detail: "the gateway is shutting down"}

var (
	errBusy       = &messages.Refusal{Code: messages.QueueFull, Detail: "the gateway is busy"}
	errStore      = &messages.Refusal{Code: messages.Unavailable, Detail: "the store is not available"}
	errRestarting = &messages.Refusal{Code: messages.Unavailable, Detail: "the gateway is recovering from a fault"}
	errNotStored  = &messages.Refusal{Code: messages.Unavailable, Detail: "the message was not stored"}
	errCrashed    = &messages.Refusal{Code: messages.Invalid, Detail: "the gateway failed on this message"}
)

// admitted is one write of new messages, and then its result.
type admitted struct {
	epoch    uint64
	began    time.Time
	replies  []reply
	entrants []entrant
	units    []persistence.Unit
	dropped  []int
	refused  bool
}

type reply struct {
	*visit
	decisions []messages.Decision
}

// entrant is a message on its way into the store.
type entrant struct {
	*messages.Message
	unit     int
	visit    *visit
	index    int // in the visit
	decision *messages.Decision
	queue    *queue // while Pending
}

// again is an admission whose commit found that the facts had changed. Any life of the coordinator takes it.
type again struct {
	*messages.Admission
	tries int
}

func (c *coordinator) refuseIfUnavailable() {
	switch {
	case c.Closed.Load():
		c.lobby.refuse(ErrClosed)
	case c.Journal.Failing():
		c.lobby.refuse(errStore)
	}
}

// admit puts those whose turn it is through the gate, and asks for one write of all that passes.
func (c *coordinator) admit(ctx *supervision.Context) {
	if c.refuseIfUnavailable(); len(c.lobby.waiting) == 0 {
		return
	}
	clock := time.Now()
	turn, size := c.lobby.next(int(c.load.admittingTotal), clock)
	if len(turn) == 0 {
		if rest := c.lobby.restEnds.Sub(clock); rest > 0 {
			c.alarm.After(rest)
		}
		return
	}
	w := &admitted{epoch: c.lease.Epoch, began: clock, replies: make([]reply, 0, len(turn)), entrants: make([]entrant, 0, size), units: make([]persistence.Unit, 0, size)}
	now := messages.At(clock)
	var refused []reply
	for _, v := range turn {
		before := len(w.units)
		if r := (reply{v, c.consider(ctx, w, v, now)}); len(w.units) > before {
			w.replies = append(w.replies, r)
		} else {
			refused = append(refused, r)
		}
	}
	c.lobby.leave(len(turn))
	if len(w.units) > 0 {
		c.Journal.Write(&journal.Write{Author: persistence.ByCoordinator, Units: w.units, Admission: true, Done: func(r journal.Result) {
			// The clients are answered from here, so that they are even if this life has ended.
			w.dropped, w.refused = r.Dropped, r.Refused
			ctx.Tell(w)
			w.answer(c.self)
		}})
	}
	for _, r := range refused {
		r.Answer(r.decisions)
	}
	if len(c.lobby.waiting) > 0 && c.load.admittingTotal == 0 {
		ctx.Tell(wake{}) // all were refused, so no commit will end and call the next
	}
}

// cleared is a request that has passed the gate, and whose draws have been made.
type cleared struct {
	gate.Pass
	draws []persistence.Adjustment
}

func (c *coordinator) consider(ctx *supervision.Context, w *admitted, v *visit, now messages.Instant) []messages.Decision {
	decisions := make([]messages.Decision, len(v.Requests))
	if v.Together {
		return c.considerTogether(ctx, w, v, decisions, now)
	}
	for i, r := range v.Requests {
		if pass, refusal := v.screen(ctx, i, c.load.of(r.Account), now); refusal != nil {
			decisions[i].Refusal = refusal
		} else {
			w.units = append(w.units, c.open(w, v, i, &pass, &decisions[i], now))
		}
	}
	return decisions
}

// considerTogether makes one unit of all the messages.
func (c *coordinator) considerTogether(ctx *supervision.Context, w *admitted, v *visit, decisions []messages.Decision, now messages.Instant) []messages.Decision {
	passes, load := make([]cleared, len(decisions)), c.load.of(v.Requests[0].Account)
	for i := range passes {
		var refusal *messages.Refusal
		if passes[i], refusal = v.screen(ctx, i, gate.Load{Total: load.Total + int64(i), Account: load.Account + int64(i)}, now); refusal != nil {
			for n := range i {
				v.gate.Undo(&v.applications[n], v.facts, passes[n].Charge)
			}
			return messages.RefuseAll(len(decisions), refusal)
		}
	}
	var all persistence.Unit
	for i := range passes {
		u := c.open(w, v, i, &passes[i], &decisions[i], now)
		all.Changes, all.Claims, all.Adjustments = append(all.Changes, u.Changes...), append(all.Claims, u.Claims...), append(all.Adjustments, u.Adjustments...)
		all.Events, all.Notices = append(all.Events, u.Events...), append(all.Notices, u.Notices...)
	}
	w.units = append(w.units, all)
	return decisions
}

// screen runs the gate. A request that makes it panic is not yet anybody's to lose, so it is only refused.
func (v *visit) screen(ctx *supervision.Context, i int, load gate.Load, now messages.Instant) (c cleared, refusal *messages.Refusal) {
	defer func() {
		if reason := recover(); reason != nil {
			ctx.LogPanic(reason, "the gate failed on a request")
			refusal = errCrashed
		}
	}()
	a := &v.applications[i]
	if c.Pass, refusal = v.gate.Admit(a, v.facts, load, now); refusal == nil {
		c.draws = v.gate.Spend(a, v.facts, &c.Pass)
	}
	return c, refusal
}

// open makes the message, and the unit that is to be the write's next.
func (c *coordinator) open(w *admitted, v *visit, i int, pass *cleared, decision *messages.Decision, now messages.Instant) persistence.Unit {
	a, id := &v.applications[i], messages.SourceID(uuid.Must(uuid.NewV7FromReader(c.entropy)))
	d := c.Terms.Open(id, pass.Request, pass.Route, a.Segments, now)
	if d.Bill(a.Country, a.Parts, pass.Price, pass.Charge); a.Segments > 1 {
		d.ConcatRef = c.concatRef.next(d.To)
	}
	if pass.Supersedes != nil {
		d.Supersede(pass.Supersedes)
	}
	c.load.beginAdmitting(d.Account)
	w.entrants = append(w.entrants, entrant{Message: d.Message, unit: len(w.units), visit: v, index: i, decision: decision, queue: c.place(&d, now)})
	unit := d.Unit()
	if len(pass.draws) > 0 {
		unit.Adjustments = append(pass.draws, unit.Adjustments...)
	}
	if d.IDFormat != 0 {
		unit.Claims = append(unit.Claims, c.giveShortID(d.Message))
	}
	*decision = messages.Decision{ID: d.ID, ShortID: d.ShortID, Segments: d.Segments}
	if len(v.Keys) > 0 {
		unit.Claims = append(unit.Claims, Claim(d.Account, v.Keys[i], *decision, now))
	}
	if last := pass.LastWrite; last.Key != "" {
		last.Value, last.Expires = d.ID[:], d.ExpiresAt
		unit.Claims = append(unit.Claims, last)
	}
	return unit
}

// place returns the queue that a new message waits in. When nothing waits before it and there is credit, its routing rides in this commit.
func (c *coordinator) place(d *commitment.Draft, now messages.Instant) *queue {
	switch o := c.choose(d.Route); {
	case d.Content.Piece.Valid():
		d.Gather()
	case o != nil && o.free() && d.SendAt <= now && c.queues[d.Queue()] == nil:
		d.RouteTo(o.name, c.lease.Epoch)
		o.selected += d.Segments
	default:
		d.Enqueue(0)
		q := c.queue(d.Place.Queue)
		q.writing++
		return q
	}
	return nil
}

func (w *admitted) stored(e *entrant) bool {
	_, dropped := slices.BinarySearch(w.dropped, e.unit)
	return !dropped
}

func (w *admitted) answer(coordinator *supervision.Ref) {
	var raced map[*visit][]int
	if len(w.dropped) > 0 && !w.refused {
		raced = map[*visit][]int{}
	}
	for i := 0; len(w.dropped) > 0 && i < len(w.entrants); i++ {
		if e := &w.entrants[i]; !w.stored(e) {
			if *e.decision = (messages.Decision{Refusal: errNotStored}); raced != nil && e.visit.facts != nil && e.visit.tries+1 < mostTries {
				raced[e.visit] = append(raced[e.visit], e.index)
			}
		}
	}
	for _, r := range w.replies {
		if which := raced[r.visit]; which != nil {
			coordinator.Send(again{part(r.Admission, which, r.decisions, func() { r.Answer(r.decisions) }), r.tries + 1})
		} else {
			r.Answer(r.decisions)
		}
	}
}

func (c *coordinator) admitted(w *admitted) {
	queued := 0
	for i := range w.entrants {
		e := &w.entrants[i]
		c.load.endAdmitting(e.Account, w.stored(e))
		switch e.Stage {
		case messages.Routed:
			c.routed(e.Message, w.epoch, w.stored(e))
		case messages.Pending:
			queued++
			e.queue.writing--
			c.touch(e.queue)
		}
		if w.stored(e) {
			continue
		}
		if e.visit.gate.Undo(&e.visit.applications[e.index], e.visit.facts, e.Charged); e.ShortID != "" {
			c.lastShortID = 0
		}
	}
	c.lobby.overflowed(queued, time.Since(w.began), time.Now())
}
