package observer

import (
	"errors"
	"math/bits"
	"time"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/persistence"
)

const (
	publishEvery = time.Second
	drainPoll    = 2 * time.Millisecond
	abandonAfter = 250 * time.Millisecond // for a call that is under way when the actor stops

	// droppingState shows in the tree while the queue overflows.
	droppingState supervision.State = "dropping"
)

var errExited = errors.New("the observer ended its goroutine")

type tick struct{}

// actor never calls the observer itself, so it can be looked at, restarted and stopped whatever that does.
type actor struct {
	*feed
	ticker    *supervision.Alarm
	published int64 // drops
}

func (a *actor) Start(ctx *supervision.Context) {
	a.ticker, a.published = ctx.NewAlarm(tick{}), a.dropped.Load()
	a.ticker.After(publishEvery)
	ctx.Go(func() { a.attend(ctx) })
}

func (a *actor) Receive(ctx *supervision.Context, mail supervision.Mail) {
	switch mail := mail.(type) {
	case tick:
		a.ticker.After(publishEvery)
		a.publish(ctx)
	case supervision.Drain:
		ctx.Go(func() {
			defer mail.Done()
			for a.waiting.Load() > 0 && time.Now().Before(mail.Deadline) && ctx.Err() == nil {
				time.Sleep(drainPoll)
			}
		})
	}
}

func (a *actor) publish(ctx *supervision.Context) {
	state, dropped := supervision.Running, a.dropped.Load()
	if dropped > a.published {
		state = droppingState
		ctx.Log.Warn().Int64("dropped", dropped-a.published).Msg("the observer is too slow, and misses transitions")
	}
	a.published = dropped
	ctx.SetState(state)
	ctx.Hold(int(a.waiting.Load()))
}

// attend owns the goroutine that calls the observer. No goroutine can be ended from outside, so one that
// is stuck is left behind. It keeps the turn, so there is never a second.
func (f *feed) attend(ctx *supervision.Context) {
	select {
	case f.turn <- struct{}{}:
	case <-ctx.Done():
		return
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer func() { <-f.turn }()
		f.serve(ctx)
	}()
	select {
	case <-ended:
		if ctx.Err() == nil {
			ctx.Fail(errExited)
		}
	case <-ctx.Done():
		select {
		case <-ended:
		case <-time.After(abandonAfter):
			ctx.Log.Warn().Int64("waiting", f.waiting.Load()).Msg("the observer has not returned, and is left behind")
		}
	}
}

func (f *feed) serve(ctx *supervision.Context) {
	for ctx.Err() == nil {
		select {
		case change := <-f.queue:
			f.call(ctx, change)
		case <-ctx.Done():
		}
	}
}

// call lets a panic cost one transition. A restart's back-off would cost many.
func (f *feed) call(ctx *supervision.Context, change persistence.Change) {
	defer f.waiting.Add(-1)
	defer func() {
		// The 1st, 2nd, 4th and so on are logged, so that one that always panics does not fill the log.
		if reason := recover(); reason != nil && bits.OnesCount64(uint64(f.panics.Add(1))) == 1 {
			ctx.LogPanic(reason, "the observer failed on a transition")
		}
	}()
	f.observe(describe(change))
}
