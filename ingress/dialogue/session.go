// Package dialogue holds the rules of a WebSocket connection: what answers each frame, what is in flight,
// and what waits to be written. It knows no socket, and is told the time.
package dialogue

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

// Protocol is a subprotocol that a client may ask for.
type Protocol struct {
	Name    string
	Binary  bool // its messages are binary, not text
	Either  bool // a client's may be of either kind
	Unasked bool // it is spoken to a client that offers no subprotocol
	Open    func(Link, time.Time) Session
	Login   Login // nil unless a client may give its credentials after the handshake
}

// Login is how a Protocol carries credentials in a client's first message, which the Session then hears too.
type Login interface {
	Credentials(first []byte) (name, password string, _ error)
	// Refuse spells the message that says why a client is not let in.
	Refuse(to *bytes.Buffer, why error)
}

// Speak makes the Protocol that is the catalogue in one spelling.
func Speak(name string, binary bool, codec frames.Codec) Protocol {
	return Protocol{Name: name, Binary: binary, Open: func(link Link, now time.Time) Session { return New(link, name, codec, now) }}
}

// Session is one connection's side of a Protocol. All it can do to the client is to put frames in the Link's Queue.
// A protocol with rules of its own can wrap a Dialogue, and pass what it hears to Handle.
type Session interface {
	// Hear takes a message, of which it keeps nothing. It waits while the Queue is full.
	Hear(message []byte, now time.Time)
	// Flush says that all that has arrived has been heard.
	Flush()
	// Tick does what is due, and says when more will be.
	Tick(now time.Time) time.Time
	// Encode spells a frame from the Queue. If it writes nothing, no message is sent.
	Encode(to *bytes.Buffer, f *frames.Server) error
	// Farewell spells the message, if any, between the Queue's last frame and the close frame, whose reason it returns.
	Farewell(to *bytes.Buffer, why *frames.Closure) *frames.Closure
	// Leave takes no more work, and closes the Queue once every submit is answered. The first reason stands.
	Leave(why *frames.Closure)
	// Hurry follows Leave, and gives up on the answers that have not come.
	Hurry()
	// End releases everything, when the client has gone.
	End()
}

// Link is what a Session has of its connection.
type Link struct {
	Context context.Context
	Gateway Gateway
	Account func() *accounts.Account // as it is configured now
	Budgets *Budgets
	Queue   *Queue
	Go      func(func()) // runs work that may wait, unless the connection has ended
	Remind  func()       // asks for a Tick now
}

// Gateway is what a Dialogue needs of the actors.
type Gateway interface {
	Admit(*messages.Admission)
	Recall(context.Context, *messages.Admission, []messages.Decision)
	Follow(ctx context.Context, account messages.AccountName, after *messages.Cursor, wake func()) (Follower, error)
}

// Follower reads an account's stream.
type Follower interface {
	Read(ctx context.Context, limit int) ([]*messages.Event, error)
	Cursor() messages.Cursor
	Close()
}

// Budgets bound what a client can cost.
type Budgets struct {
	FrameBytes   int
	InFlight     int // submits without a decision
	Connections  int // of one account, over all nodes
	Queue        int // frames, beside the answers to those submits
	Heartbeat    time.Duration
	AnswerWithin time.Duration
}

// inFlightBytes makes the budget for submits one of memory too.
const inFlightBytes = 8 << 20

// WithDefaults fills in what is zero.
func (b Budgets) WithDefaults() Budgets {
	return Budgets{
		FrameBytes: cmp.Or(b.FrameBytes, schema.MaxSubmission), InFlight: cmp.Or(b.InFlight, 4096),
		Connections: cmp.Or(b.Connections, 1000), Queue: cmp.Or(b.Queue, 1024),
		Heartbeat: cmp.Or(b.Heartbeat, 15*time.Second), AnswerWithin: cmp.Or(b.AnswerWithin, 15*time.Second),
	}
}

func (b *Budgets) announce() frames.Limits {
	return frames.Limits{
		FrameBytes: b.FrameBytes, Nesting: frames.MaxNesting, IDBytes: frames.MaxID, InFlight: b.InFlight, InFlightBytes: inFlightBytes,
		Connections: b.Connections, Queue: b.Queue, HeartbeatMS: b.Heartbeat.Milliseconds(), AnswerMS: b.AnswerWithin.Milliseconds(),
	}
}
