package dialogue

import (
	"slices"
	"time"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

var (
	errNoID     = schema.Invalid("id", "is required")
	errInFlight = listener.NewProblem(listener.IDInUse, "a submit with this id awaits its answer; this one was ignored")
	errTimedOut = listener.NewProblem(listener.IDInUse, "a submit with this id timed out, and may yet be decided; use another id")
	errTooMany  = listener.NewProblem(listener.TooManyInFlight, "more submits await their answers than hello allows")
	errLeaving  = &messages.Refusal{Code: messages.Unavailable, Detail: "the connection is closing"}
	errInDoubt  = listener.NewProblem(listener.TimedOut,
		"the store did not answer in time, and may yet keep the message; an idempotency_key makes it safe to try again")
)

// flight is the submits that the gateway has not decided.
type flight struct {
	// An id stays here until the decision comes, even if that is too late to tell, so no other submit can be given it.
	ids     map[string]*batch
	bytes   int
	awaited map[*batch]struct{} // those whose client has no answer yet
	heard   []*batch            // not yet passed on
}

// batch is submits that arrived together, and that all have a key or all have none.
type batch struct {
	messages.Admission
	ids   []string
	bytes int
	due   time.Time
}

func (f *flight) awaits(b *batch) bool {
	_, awaited := f.awaited[b]
	return awaited
}

func (d *Dialogue) submit(f *frames.Client, now time.Time) frames.Server {
	d.mu.Lock()
	defer d.mu.Unlock()
	// Under these two a refused would answer nothing, or the wrong submit.
	switch earlier := d.flight.ids[f.ID]; {
	case f.ID == "" && f.Refusal != nil:
		return problem(frames.Error, f.Refusal)
	case f.ID == "":
		return problem(frames.Error, errNoID)
	case earlier != nil && d.flight.awaits(earlier):
		return problem(frames.Error, errInFlight)
	}
	if err := d.objection(f); err != nil {
		d.counts.Refused++
		return problem(frames.Refused, err)
	}
	d.remind(d.flight.add(f, now.Add(d.link.Budgets.AnswerWithin)).due)
	return frames.Server{}
}

func (d *Dialogue) objection(f *frames.Client) error {
	switch {
	case d.flight.ids[f.ID] != nil:
		return errTimedOut
	case f.Refusal != nil:
		return f.Refusal
	case d.leaving != nil:
		return errLeaving
	case !d.fits(f.Size):
		return errTooMany
	}
	return nil
}

func (d *Dialogue) fits(size int) bool {
	return len(d.flight.ids) < d.link.Budgets.InFlight && d.flight.bytes+size <= inFlightBytes
}

// AwaitTurn is for a protocol that cannot announce the budget for submits. It returns when one of this size is within it, or after Leave.
func (d *Dialogue) AwaitTurn(size int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.fits(size) {
		return
	}
	d.mu.Unlock()
	d.Flush()
	for d.mu.Lock(); d.leaving == nil && !d.fits(size); {
		d.landed.Wait()
	}
}

func (f *flight) add(submit *frames.Client, due time.Time) *batch {
	b := f.batchFor(submit.Key != "", due)
	if b.Requests, b.ids = append(b.Requests, submit.Request), append(b.ids, submit.ID); submit.Key != "" {
		b.Keys = append(b.Keys, actors.KeyFor(submit.Request, submit.Key))
	}
	f.ids[submit.ID], f.bytes, b.bytes = b, f.bytes+submit.Size, b.bytes+submit.Size
	return b
}

func (f *flight) batchFor(keyed bool, due time.Time) *batch {
	if n := len(f.heard); n > 0 && keyed == (len(f.heard[n-1].Keys) > 0) && f.awaits(f.heard[n-1]) {
		return f.heard[n-1]
	}
	if f.ids == nil {
		f.ids, f.awaited = map[string]*batch{}, map[*batch]struct{}{}
	}
	b := &batch{due: due}
	f.heard, f.awaited[b] = append(f.heard, b), struct{}{}
	return b
}

// Flush implements Session.
func (d *Dialogue) Flush() {
	d.mu.Lock()
	heard := d.flight.heard
	d.flight.heard = nil
	d.mu.Unlock()
	for _, b := range heard {
		b.Answer = func(decisions []messages.Decision) { d.decided(b, decisions) }
		d.link.Gateway.Admit(&b.Admission)
	}
}

// decided must not block. Whatever the refusal, a submit with a key may have been admitted before, which the store knows.
func (d *Dialogue) decided(b *batch, decisions []messages.Decision) {
	if len(b.Keys) == 0 || !slices.ContainsFunc(decisions, func(d messages.Decision) bool { return d.Refusal != nil }) {
		d.settle(b, decisions)
		return
	}
	d.link.Go(func() {
		d.link.Gateway.Recall(d.link.Context, &b.Admission, decisions)
		d.settle(b, decisions)
	})
}

func (d *Dialogue) settle(b *batch, decisions []messages.Decision) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range b.ids {
		delete(d.flight.ids, id)
	}
	d.landed.Broadcast()
	if d.flight.bytes -= b.bytes; !d.flight.awaits(b) {
		return
	}
	d.tell(b, func(i int) frames.Server {
		accepted, refusal := schema.Answer(b.Requests[i], decisions[i])
		if refusal != nil {
			return problem(frames.Refused, refusal)
		}
		return frames.Server{Type: frames.Accepted, Accepted: accepted}
	})
}

func (d *Dialogue) giveUp(b *batch) {
	d.tell(b, func(int) frames.Server { return problem(frames.Refused, errInDoubt) })
}

// tell gives each submit of a batch its one answer.
func (d *Dialogue) tell(b *batch, answer func(int) frames.Server) {
	d.link.Queue.PushEach(len(b.ids), func(i int) frames.Server {
		f := answer(i)
		if f.ID = b.ids[i]; f.Type == frames.Accepted {
			d.counts.Accepted++
		} else {
			d.counts.Refused++
		}
		return f
	})
	delete(d.flight.awaited, b)
	d.closeIfSettled()
}

// expire gives up on what is overdue, and says when the next will be, if any is awaited.
func (d *Dialogue) expire(now time.Time) (next time.Time) {
	for b := range d.flight.awaited {
		if b.due.After(now) {
			next = earlier(b.due, next)
		} else {
			d.giveUp(b)
		}
	}
	if len(d.flight.ids) == 0 {
		d.flight = flight{} // a map keeps the size of its busiest moment
	}
	return next
}
