package dialogue

import (
	"bytes"
	"cmp"
	"sync"
	"time"

	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
)

const statsEvery = time.Second

// Dialogue is the Session of the frame catalogue. Hear and Handle have one caller at a time; the rest may have any.
type Dialogue struct {
	link   Link
	codec  frames.Codec
	stream stream

	mu        sync.Mutex
	flight    flight
	landed    sync.Cond // the flight has shrunk, or the Dialogue is leaving
	counts    frames.Counts
	leaving   *frames.Closure
	nextTick  time.Time
	nextBeat  time.Time
	nextStats time.Time // zero unless the client watches
	watchID   string
}

// New opens a Dialogue with its hello. The caller begins the Ticks. Only Hear and Encode use the codec.
func New(link Link, protocol string, codec frames.Codec, now time.Time) *Dialogue {
	d := &Dialogue{link: link, codec: codec, nextBeat: now.Add(link.Budgets.Heartbeat)}
	d.landed.L = &d.mu
	d.stream.feeding = Chore{Go: link.Go, Work: d.feed}
	d.stream.wake = d.stream.feeding.Wake
	link.Queue.Push(frames.Server{Type: frames.Hello, Greeting: &frames.Greeting{Account: link.Account().Name, Protocol: protocol, Limits: link.Budgets.announce()}})
	return d
}

// Encode implements Session.
func (d *Dialogue) Encode(to *bytes.Buffer, f *frames.Server) error { return d.codec.Encode(to, f) }

// Farewell implements Session. The close frame says it all.
func (*Dialogue) Farewell(_ *bytes.Buffer, why *frames.Closure) *frames.Closure { return why }

// Hear implements Session.
func (d *Dialogue) Hear(message []byte, now time.Time) {
	if f, closure := d.codec.Decode(message, d.link.Account()); closure != nil {
		d.Leave(closure)
	} else {
		d.Handle(&f, now)
	}
}

// Handle is Hear for a frame that is decoded.
func (d *Dialogue) Handle(f *frames.Client, now time.Time) {
	if d.link.Queue.Full() {
		d.Flush()
		d.link.Queue.AwaitRoom()
	}
	if answer := d.answer(f, now); answer.Type != "" {
		answer.ID = f.ID
		d.link.Queue.Push(answer)
		if answer.Type == frames.Subscribed {
			d.stream.begin()
		}
	}
}

// answer gives the zero frame if there is none for now.
func (d *Dialogue) answer(f *frames.Client, now time.Time) frames.Server {
	switch {
	case f.Type == frames.Submit:
		return d.submit(f, now)
	case f.Refusal != nil:
		return problem(frames.Error, f.Refusal)
	case f.Type == frames.Subscribe:
		return d.subscribe(f)
	case f.Type == frames.Unsubscribe:
		d.stream.replace(nil, "")
		return frames.Server{Type: frames.Unsubscribed}
	case f.Type == frames.Ping:
		return frames.Server{Type: frames.Pong}
	}
	d.watch(f, now)
	return frames.Server{}
}

func problem(kind frames.Type, err error) frames.Server {
	return frames.Server{Type: kind, Problem: listener.ProblemOf(err)}
}

func (d *Dialogue) watch(f *frames.Client, now time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.nextStats = (time.Time{}); f.Type == frames.Watch {
		d.watchID = f.ID
		d.report(now)
		d.remind(d.nextStats)
	}
}

func (d *Dialogue) report(now time.Time) {
	counts, queue := d.counts, d.link.Queue.Status()
	counts.InFlight, counts.Events, counts.Queued, counts.Dropped = len(d.flight.ids), d.stream.sent.Load(), queue.Depth, queue.Dropped
	d.link.Queue.Offer(frames.Server{Type: frames.Stats, ID: d.watchID, Counts: &counts})
	d.nextStats = now.Add(statsEvery)
}

// remind sees to it that there is a Tick by a time.
func (d *Dialogue) remind(by time.Time) {
	if by.Before(d.nextTick) {
		d.nextTick = by
		d.link.Remind()
	}
}

// Tick implements Session.
func (d *Dialogue) Tick(now time.Time) time.Time {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !now.Before(d.nextBeat) {
		if d.nextBeat = now.Add(d.link.Budgets.Heartbeat); !d.link.Queue.Full() {
			d.link.Queue.Push(frames.Server{Type: frames.Heartbeat})
		}
	}
	if !d.nextStats.IsZero() && !now.Before(d.nextStats) {
		d.report(now)
	}
	d.nextTick = earlier(earlier(d.nextBeat, d.nextStats), d.expire(now))
	return d.nextTick
}

// earlier takes a zero b for never.
func earlier(a, b time.Time) time.Time {
	if b.IsZero() || a.Before(b) {
		return a
	}
	return b
}

// Leave implements Session.
func (d *Dialogue) Leave(why *frames.Closure) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.leaving = cmp.Or(d.leaving, why)
	d.landed.Broadcast()
	d.closeIfSettled()
}

// Hurry implements Session.
func (d *Dialogue) Hurry() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for b := range d.flight.awaited {
		d.giveUp(b)
	}
}

func (d *Dialogue) closeIfSettled() {
	if d.leaving != nil && len(d.flight.awaited) == 0 {
		d.link.Queue.Close(d.leaving)
	}
}

// End implements Session. Submits that were heard are admitted, though nobody will learn of it.
func (d *Dialogue) End() {
	d.Flush()
	d.link.Queue.Close(nil)
	d.stream.replace(nil, "")
}
