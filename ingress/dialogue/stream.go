package dialogue

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
)

// ErrCursorGone is actors.ErrCursorGone as a subscriber is told it.
var ErrCursorGone = listener.NewProblem(listener.CursorGone,
	"events after this cursor are no longer kept, or it is not from this stream; subscribe after 0 to start from the oldest")

var errNoStore = &frames.Closure{Code: frames.TryAgainLater, Reason: "the store is not available"}

// stream is a connection's subscription. Events are read only when the Queue has room for them,
// so those of a slow client wait where they are durable.
type stream struct {
	feeding Chore
	wake    func()
	sent    atomic.Int64

	mu       sync.Mutex // held from reading events until they are queued, so that none follows an unsubscribed
	follower Follower
	id       string
	begun    bool // subscribed is in the Queue
	caughtUp bool
}

// subscribe waits for the store, so that "from now" is before whatever the client sends next.
func (d *Dialogue) subscribe(f *frames.Client) frames.Server {
	d.Flush()
	d.stream.replace(nil, "")
	follower, err := d.link.Gateway.Follow(d.link.Context, d.link.Account().Name, f.After, d.stream.wake)
	if err != nil {
		return d.lose(err)
	}
	start := &frames.Position{Cursor: follower.Cursor()}
	d.stream.replace(follower, f.ID)
	return frames.Server{Type: frames.Subscribed, Position: start}
}

// lose gives the error for a cursor that is gone. Any other failure passes, so the client is told to come back.
func (d *Dialogue) lose(err error) frames.Server {
	if errors.Is(err, actors.ErrCursorGone) {
		return problem(frames.Error, ErrCursorGone)
	}
	d.Leave(errNoStore)
	return frames.Server{}
}

func (s *stream) replace(follower Follower, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop()
	s.follower, s.id = follower, id
}

func (s *stream) stop() {
	if s.follower != nil {
		s.follower.Close()
	}
	s.follower, s.begun, s.caughtUp = nil, false, false
}

func (s *stream) begin() {
	s.mu.Lock()
	s.begun = true
	s.mu.Unlock()
	s.wake()
}

func (d *Dialogue) feed() {
	for more := true; more; {
		more = d.feedPage()
	}
}

func (d *Dialogue) feedPage() (more bool) {
	s, queue := &d.stream, d.link.Queue
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.begun {
		return false
	}
	room := queue.RoomForEvents(s.wake)
	if room == 0 {
		return false
	}
	switch events, err := s.follower.Read(d.link.Context, room); {
	case err != nil:
		if f := d.lose(err); f.Type != "" {
			f.ID = s.id
			queue.Push(f)
		}
		s.stop()
	case len(events) > 0:
		queue.PushEach(len(events), func(i int) frames.Server { return frames.Server{Type: frames.Event, Event: events[i]} })
		s.sent.Add(int64(len(events)))
		return true
	case !s.caughtUp:
		s.caughtUp = true
		queue.Push(frames.Server{Type: frames.CaughtUp, ID: s.id, Position: &frames.Position{Cursor: s.follower.Cursor()}})
	}
	return false
}
