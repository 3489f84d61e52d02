package supervision

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
)

// Context is one life of an actor. It is cancelled when the actor fails or stops.
//
// Tell, Fail, Go, Quit, Hold and SetState may be called from the actor's goroutines; the rest only from the actor.
type Context struct {
	context.Context
	Log        zerolog.Logger
	Generation messages.Generation

	host       *host
	cancel     context.CancelFunc
	goroutines sync.WaitGroup
	alarms     []*Alarm
	handling   messages.SourceID
}

// ownMail reaches only the life that sent it.
type ownMail struct {
	life *Context
	mail Mail
}

// crash makes the actor that receives it fail.
type crash struct {
	reason any
	stack  []byte
}

// Tell sends mail to this life of the actor. A later life does not get it.
func (c *Context) Tell(mail Mail) { c.host.ref.Send(ownMail{c, mail}) }

// Fail has the actor restarted by its supervisor.
func (c *Context) Fail(err error) { c.Tell(crash{reason: err}) }

// Go runs a goroutine that must return soon after the Context is cancelled. Its panic fails the actor.
func (c *Context) Go(run func()) {
	c.goroutines.Add(1)
	c.host.tree.crew.Schedule(func() {
		defer c.goroutines.Done()
		defer func() {
			if reason := recover(); reason != nil {
				c.Tell(crash{reason, debug.Stack()})
			}
		}()
		run()
	})
}

// Sleep pauses one of an actor's goroutines. It returns false, at once, when ctx ends.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// LogPanic logs a recovered panic with its stack. It is called from the deferred function.
func (c *Context) LogPanic(reason any, what string) {
	c.Log.Error().Str("reason", fmt.Sprint(reason)).Bytes("stack", debug.Stack()).Msg(what)
}

// Spawn starts a child.
func (c *Context) Spawn(child *Ref) { c.host.spawn(child) }

// Dismiss stops a child for good.
func (c *Context) Dismiss(child *Ref) { c.host.dismiss(child) }

// Quit ends a Temporary actor.
func (c *Context) Quit() { c.Tell(quit{}) }

// Hold publishes how many messages the actor holds.
func (c *Context) Hold(n int) { c.host.ref.holding.Store(int64(n)) }

// SetState publishes why a live actor is not working, such as "connecting"; Running says that all is well.
func (c *Context) SetState(s State) {
	c.host.ref.update(func(r *Record) {
		if c.Err() == nil {
			r.State = s
		}
	})
}

// Handle does work on one message, which takes the blame if that panics.
// It returns false, without working, for a message that is to be set aside.
func (c *Context) Handle(id messages.SourceID, work func()) bool {
	if c.host.tree.suspects.convicted(id) {
		return false
	}
	c.handling = id
	work()
	c.handling = messages.SourceID{}
	return true
}

// Blame counts a crash against a message, and reports whether it is now to be set aside.
func (c *Context) Blame(id messages.SourceID) bool { return c.host.tree.suspects.blame(id) }

// Alarm sends its actor one piece of mail at the earliest time that it has been set to.
type Alarm struct {
	life  *Context
	mail  Mail
	timer *time.Timer
	at    time.Time // zero when not set
}

// NewAlarm makes an alarm that lasts as long as this life. An actor makes a fixed number of them.
func (c *Context) NewAlarm(mail Mail) *Alarm {
	a := &Alarm{life: c, mail: mail}
	c.alarms = append(c.alarms, a)
	return a
}

// After makes the alarm ring within d. It may ring sooner, so its mail means "look again".
func (a *Alarm) After(d time.Duration) {
	at := time.Now().Add(d)
	if !a.at.IsZero() && !at.Before(a.at) {
		return
	}
	if a.at = at; a.timer == nil {
		a.timer = time.AfterFunc(d, func() { a.life.Tell(a) })
	} else {
		a.timer.Reset(d)
	}
}

func (c *Context) end() {
	c.cancel()
	for _, a := range c.alarms {
		if a.timer != nil {
			a.timer.Stop()
		}
	}
	c.goroutines.Wait()
}

// Backoff is first, doubled for each failure so far, and never more than most.
func Backoff(first, most time.Duration, failures int) time.Duration {
	for ; failures > 0 && first < most; failures-- {
		first *= 2
	}
	return min(first, most)
}
