package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	worthACommit = 128 // units
	rideWithin   = time.Millisecond
	stalledAfter = 3 * time.Second // admission is refused from here on
	storeTimeout = 10 * time.Second
	firstRetry   = 20 * time.Millisecond
	mostRetry    = time.Second
)

var errStalled = errors.New("not answering")

type (
	surveyWanted struct{}
	tick         struct{}
	retry        struct{}
	rideOver     struct{}

	// stepped ends a call to the store. then is what to do about it, if it succeeded.
	stepped struct {
		err  error
		then func()
	}
)

// actor makes one call to the store at a time, off its own goroutine, so that mail keeps gathering.
type actor struct {
	*Journal
	*desk
	store persistence.Store
	node  *cluster.Node
	to    *Subscribers

	ticker, retrier, rider *supervision.Alarm
	admittedAt             time.Time // when a commit last took an admission
	busySince              time.Time // zero when idle
	failures               int
	failure, full          error
	surveying              bool
}

func (a *actor) Start(ctx *supervision.Context) {
	a.ticker, a.retrier, a.rider = ctx.NewAlarm(tick{}), ctx.NewAlarm(retry{}), ctx.NewAlarm(rideOver{})
	a.Receive(ctx, tick{})
}

func (a *actor) Receive(ctx *supervision.Context, mail supervision.Mail) {
	switch mail := mail.(type) {
	case *Write:
		a.waiting = append(a.waiting, job{write: &progress{Write: mail}})
	case *Read:
		a.waiting = append(a.waiting, job{read: mail})
	case surveyWanted:
		a.survey(ctx)
	case tick:
		a.ticker.After(a.surveyEvery())
		a.retryUnreadable(time.Now())
		a.survey(ctx)
		if a.failure == nil && !a.busySince.IsZero() && time.Since(a.busySince) >= stalledAfter {
			a.failure = errStalled
			a.publishFault(ctx)
		}
	case retry:
		a.busySince = time.Time{}
	case stepped:
		a.stepped(ctx, mail)
	case supervision.Drain:
		a.waiting = append(a.waiting, job{write: &progress{Write: &Write{Done: func(Result) { mail.Done() }}}})
	}
}

// Yields is for a commit that would be small. A large one should start at once, since the others can work beside it.
func (a *actor) Yields() bool { return a.busySince.IsZero() && a.held() < worthACommit }

func (a *actor) Flush(ctx *supervision.Context) {
	if a.failure != nil {
		for _, w := range a.refuse() {
			w.Done(refusal(len(w.Units)))
		}
	}
	for more := true; more && a.busySince.IsZero(); {
		more = a.advance(ctx)
	}
}

// advance takes the next step, and reports whether there was one.
func (a *actor) advance(ctx *supervision.Context) bool {
	switch {
	case a.lease.Epoch == 0:
		a.acquire(ctx)
	case a.open != nil && len(a.open.origins) == 0:
		a.answer()
	case a.open != nil && a.open.crashed:
		a.investigate(ctx)
	case a.open != nil:
		a.commit(ctx)
	case len(a.reads) > 0:
		a.read(ctx)
	case len(a.waiting) > 0:
		now := time.Now()
		if wait := a.rideAlong(now); wait > 0 {
			a.rider.After(wait)
			return false
		}
		a.gather(messages.At(now))
	default:
		ctx.Hold(0)
		return false
	}
	return true
}

// rideAlong says how long the waiting work should hold on for an admission to share a commit with.
// No admission waits. But when one has just gone, the next is likely near, and sharing halves the fsyncs.
func (a *actor) rideAlong(now time.Time) time.Duration {
	if slices.ContainsFunc(a.waiting, func(j job) bool { return j.write != nil && j.write.Admission }) {
		a.admittedAt = now
		return 0
	}
	return rideWithin - now.Sub(a.admittedAt)
}

func (a *actor) step(ctx *supervision.Context, call func(context.Context) (then func(), err error)) {
	a.busySince = time.Now()
	ctx.Go(func() {
		limited, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		then, err := call(limited)
		ctx.Tell(stepped{err, then})
	})
}

func (a *actor) stepped(ctx *supervision.Context, s stepped) {
	// A store that ends a lease is working. Admissions wait for the next lease, and are refused only if it cannot be had.
	evicted := errors.Is(s.err, persistence.ErrFenced) && a.lease.Epoch != 0
	if errors.Is(s.err, persistence.ErrFenced) || errors.Is(s.err, persistence.ErrOutOfOrder) {
		a.loseLease(ctx)
	}
	if evicted {
		a.busySince = time.Time{}
		return
	}
	if s.err != nil {
		a.failure = s.err
		a.retrier.After(supervision.Backoff(firstRetry, mostRetry, a.failures))
		a.failures++
		a.publishFault(ctx)
		return
	}
	a.busySince, a.failures, a.failure = time.Time{}, 0, nil
	a.publishFault(ctx)
	s.then()
}

func (a *actor) publishFault(ctx *supervision.Context) {
	a.node.SetStuck(a.failure != nil)
	was, now := a.Fault(), cmp.Or(a.failure, a.full)
	if a.failure != nil && a.full != nil { // the one is likely the cause of the other
		now = fmt.Errorf("%w; %w", a.failure, a.full)
	}
	switch {
	case now == nil && was == nil:
		return
	case now == nil:
		ctx.Log.Info().Msg("the store is ready")
	case was == nil || was.Error() != now.Error():
		ctx.Log.Error().Err(now).Msg("the store is failing; admission is refused")
	}
	a.fault.Store(&now)
	a.to.Readiness.Send(supervision.Changed{})
}

func (a *actor) commit(ctx *supervision.Context) {
	c := a.open
	ctx.Hold(len(c.origins))
	a.step(ctx, func(ctx context.Context) (func(), error) {
		c.crashed = true // unless Commit returns
		began := time.Now()
		outcome, err := a.store.Commit(ctx, &c.batch)
		c.crashed, c.took = false, time.Since(began)
		return func() { a.committed(outcome) }, err
	})
}

// investigate settles a commit that made the store panic. If it was not applied, its units are
// replayed singly, and one that keeps crashing is dropped: its author then sets the message aside.
func (a *actor) investigate(ctx *supervision.Context) {
	c := a.open
	a.step(ctx, func(limited context.Context) (func(), error) {
		applied, err := a.store.Ledger(limited, a.node.Name, c.batch.Block.Number-1, 1)
		return func() {
			switch {
			case len(applied) > 0:
				c.crashed = false // committing it again returns its outcome
			case len(c.origins) == 1 && a.convict(ctx, c.origins[0]):
				a.singly = max(0, a.singly-1)
				c.drop([]int{0})
				a.answer()
			default:
				a.reopen()
			}
		}, err
	})
}

// convict counts a crash against a unit's message, or against the unit itself if it has none, so that no unit pays for another's.
func (a *actor) convict(ctx *supervision.Context, o origin) bool {
	if changes := o.write.Units[o.unit].Changes; len(changes) > 0 {
		return ctx.Blame(changes[0].New.ID)
	}
	again := a.suspect == o
	a.suspect = o
	return again
}
