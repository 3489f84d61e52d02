package coordinator

import (
	"hash/crc32"
	"io"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// mostAdmitting bounds the messages that wait in memory for their first commit.
const mostAdmitting = 32_768

var (
	errBusy       = &messages.Refusal{Code: messages.QueueFull, Detail: "the gateway is busy"}
	errStore      = &messages.Refusal{Code: messages.Unavailable, Detail: "the store is not available"}
	errClosed     = &messages.Refusal{Code: messages.Unavailable, Detail: "the gateway is shutting down"}
	errRestarting = &messages.Refusal{Code: messages.Unavailable, Detail: "the gateway is recovering from a fault"}
	errNotStored  = &messages.Refusal{Code: messages.Unavailable, Detail: "the message was not stored"}
	errCrashed    = &messages.Refusal{Code: messages.Invalid, Detail: "the gateway failed on this message"}
)

// admitted is one write of new messages, and then its result.
type admitted struct {
	epoch    uint64
	replies  []reply
	entrants []entrant
	units    []persistence.Unit
	dropped  []int
}

type reply struct {
	answer    func([]messages.Decision)
	decisions []messages.Decision
}

// entrant is a message on its way into the store.
type entrant struct {
	*messages.Message
	unit     int
	decision *messages.Decision
	queue    *queue // while Pending
}

func (c *coordinator) arrived(a *messages.Admission) {
	if c.lobby.requests+int(c.load.admittingTotal) >= mostAdmitting {
		a.Answer(messages.RefuseAll(len(a.Requests), errBusy))
	} else {
		c.lobby.enter(a)
	}
}

func (c *coordinator) refuseIfUnavailable() {
	switch {
	case c.Closed.Load():
		c.lobby.refuse(errClosed)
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
	w := &admitted{epoch: c.lease.Epoch, replies: make([]reply, 0, len(turn)), entrants: make([]entrant, 0, size), units: make([]persistence.Unit, 0, size)}
	now := messages.At(clock)
	var refused []reply
	for _, a := range turn {
		before := len(w.units)
		if r := (reply{a.Answer, c.consider(ctx, w, a, now)}); len(w.units) > before {
			w.replies = append(w.replies, r)
		} else {
			refused = append(refused, r)
		}
	}
	c.lobby.leave(len(turn))
	if len(w.units) > 0 {
		c.Journal.Write(&journal.Write{Author: persistence.ByCoordinator, Units: w.units, Admission: true, Done: func(r journal.Result) {
			// The clients are answered from here, so that they are even if this life has ended.
			w.dropped = r.Dropped
			ctx.Tell(w)
			w.answer()
		}})
	}
	for _, r := range refused {
		r.answer(r.decisions)
	}
	if len(c.lobby.waiting) > 0 && c.load.admittingTotal == 0 {
		ctx.Tell(wake{}) // all were refused, so no commit will end and call the next
	}
}

func (c *coordinator) consider(ctx *supervision.Context, w *admitted, a *messages.Admission, now messages.Instant) []messages.Decision {
	decisions := make([]messages.Decision, len(a.Requests))
	if a.Together {
		if refusal := c.screenTogether(ctx, a, now); refusal != nil {
			return messages.RefuseAll(len(decisions), refusal)
		}
	}
	first := len(w.units)
	for i, r := range a.Requests {
		pass, refusal := c.screen(ctx, r, c.load.of(r.Account), now)
		if refusal != nil {
			decisions[i].Refusal = refusal
			continue
		}
		e, unit := c.open(r, pass, now)
		decisions[i] = messages.Decision{ID: e.ID, ShortID: e.ShortID, Segments: e.Segments}
		if len(a.Keys) > 0 {
			unit.Claims = append(unit.Claims, Claim(r.Account, a.Keys[i], decisions[i], now))
		}
		if a.Together && len(w.units) > first {
			all := &w.units[first]
			all.Changes, all.Claims = append(all.Changes, unit.Changes...), append(all.Claims, unit.Claims...)
		} else {
			w.units = append(w.units, unit)
		}
		e.unit, e.decision = len(w.units)-1, &decisions[i]
		w.entrants = append(w.entrants, e)
	}
	return decisions
}

func (c *coordinator) screenTogether(ctx *supervision.Context, a *messages.Admission, now messages.Instant) *messages.Refusal {
	for i, r := range a.Requests {
		load := c.load.of(r.Account)
		load.Total += int64(i)
		load.Account += int64(i)
		if _, refusal := c.screen(ctx, r, load, now); refusal != nil {
			return refusal
		}
	}
	return nil
}

// screen runs the gate. A request that makes it panic is not yet anybody's to lose, so it is only refused.
func (c *coordinator) screen(ctx *supervision.Context, r *messages.Request, load gate.Load, now messages.Instant) (pass gate.Pass, refusal *messages.Refusal) {
	defer func() {
		if reason := recover(); reason != nil {
			ctx.LogPanic(reason, "the gate failed on a request")
			refusal = errCrashed
		}
	}()
	return c.Gate.Admit(r, load, now)
}

// open makes the message. When nothing waits before it and there is credit, its routing rides in this commit.
func (c *coordinator) open(r *messages.Request, pass gate.Pass, now messages.Instant) (entrant, persistence.Unit) {
	id := messages.SourceID(uuid.Must(uuid.NewV7FromReader(c.entropy)))
	d := c.Terms.Open(id, r, pass.Route, pass.Segments, now)
	if pass.Segments > 1 {
		d.ConcatRef = c.concatRef.next(r.To)
	}
	c.load.beginAdmitting(r.Account)
	e := entrant{Message: d.Message}
	switch o := c.choose(d.Route); {
	case r.Content.Piece.Valid():
		d.Gather()
	case o != nil && o.free() && r.SendAt <= now && c.queues[d.Queue()] == nil:
		d.RouteTo(o.name, c.lease.Epoch)
		o.selected += d.Segments
	default:
		d.Enqueue(0)
		e.queue = c.queue(d.Place.Queue)
		e.queue.writing++
	}
	unit := d.Unit()
	if r.IDFormat != 0 {
		unit.Claims = []persistence.Claim{c.giveShortID(d.Message)}
	}
	return e, unit
}

func (w *admitted) stored(e *entrant) bool {
	_, dropped := slices.BinarySearch(w.dropped, e.unit)
	return !dropped
}

func (w *admitted) answer() {
	for i := 0; len(w.dropped) > 0 && i < len(w.entrants); i++ {
		if e := &w.entrants[i]; !w.stored(e) {
			*e.decision = messages.Decision{Refusal: errNotStored}
		}
	}
	for _, r := range w.replies {
		r.answer(r.decisions)
	}
}

func (c *coordinator) admitted(w *admitted) {
	for i := range w.entrants {
		e := &w.entrants[i]
		c.load.endAdmitting(e.Account, w.stored(e))
		switch e.Stage {
		case messages.Routed:
			c.routed(e.Message, w.epoch, w.stored(e))
		case messages.Pending:
			e.queue.writing--
			c.touch(e.queue)
		}
		if e.ShortID != "" && !w.stored(e) {
			c.lastShortID = 0
		}
	}
}

// concatRefs numbers long messages by recipient, so that however many others are sent between
// two to one handset, they are unlikely to share the 8 bits that it joins parts by.
type concatRefs [1 << 14]uint16

func (refs *concatRefs) scramble(entropy io.Reader) {
	var start [len(refs)]byte
	_, _ = entropy.Read(start[:])
	for i, b := range start {
		refs[i] = uint16(b)
	}
}

func (refs *concatRefs) next(to messages.Address) uint16 {
	ref := &refs[crc32.ChecksumIEEE([]byte(to.Digits()))%uint32(len(refs))]
	*ref++
	return *ref
}
