package websocket

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	ws "github.com/coder/websocket"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/ingress/dialogue"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
)

const (
	closeWithin = 500 * time.Millisecond // for the client to answer a close frame
	silentBeats = 4                      // heartbeats that a client may leave without even a pong
)

var (
	errShutdown  = &frames.Closure{Code: frames.GoingAway, Reason: "the gateway is shutting down"}
	errRestart   = &frames.Closure{Code: frames.ServiceRestart, Reason: "the gateway is recovering from a fault"}
	errSilent    = &frames.Closure{Code: frames.TryAgainLater, Reason: "no pong has come"}
	errRevoked   = &frames.Closure{Code: frames.Policy, Reason: "the account's credentials are no longer valid"}
	errWrongKind = &frames.Closure{Code: frames.WrongKind, Reason: "the subprotocol does not take this kind of message"}
	errFraming   = &frames.Closure{Code: frames.ProtocolError, Reason: "the frame breaks RFC 6455"}
)

type (
	tick struct{}

	// leave gives the submits in flight some time to be answered.
	leave struct {
		why *frames.Closure
		by  time.Time
	}
)

// presence is a connection's place among those of its account.
type presence interface {
	Touch()
	Leave()
}

// connection is one client's actor, which keeps the time. The traffic never passes through its mailbox:
// one goroutine reads, and another exists only while there is something to write.
type connection struct {
	server   *Server
	ref      *supervision.Ref
	account  *accounts.Account
	presence presence
	protocol *dialogue.Protocol
	peer     string
	first    []byte // the message with which it logged in, until the session has heard that
	wire     wire
	socket   *ws.Conn
	queue    *dialogue.Queue
	writer   dialogue.Chore

	life    *supervision.Context
	alarm   *supervision.Alarm
	session dialogue.Session
	opened  sync.WaitGroup // the writer is woken by the hello, before there is a session to encode it

	leaving sync.Once

	mu     sync.Mutex
	ended  bool
	timers []*time.Timer
}

func (c *connection) Start(ctx *supervision.Context) {
	c.life, c.alarm = ctx, ctx.NewAlarm(tick{})
	c.open()
	c.wire.beforeWait = c.session.Flush
	context.AfterFunc(ctx, func() { c.leave(errRestart, listener.Grace) })
	ctx.Go(func() {
		defer c.end()
		c.read()
	})
	c.tick(time.Now())
}

func (c *connection) open() {
	c.opened.Add(1)
	defer c.opened.Done()
	c.session = c.protocol.Open(dialogue.Link{
		Context: c.life, Gateway: gateway{c.server.gateway}, Budgets: &c.server.budgets, Queue: c.queue,
		Account: func() *accounts.Account { return cmp.Or(c.server.gateway.Accounts().Find(c.account.Name), c.account) },
		Go:      c.spawn, Remind: func() { c.life.Tell(tick{}) },
	}, time.Now())
}

func (c *connection) Receive(_ *supervision.Context, mail supervision.Mail) {
	switch mail := mail.(type) {
	case tick:
		c.tick(time.Now())
	case leave:
		c.leave(mail.why, time.Until(mail.by))
	}
}

func (c *connection) Stop() {
	c.wire.cut()
	c.wire.releaseInput()
	c.server.forget(c)
}

func (c *connection) tick(now time.Time) {
	c.alarm.After(c.session.Tick(now).Sub(now))
	c.life.Hold(c.queue.Status().Depth)
	if c.wire.silence(now) > silentBeats*c.server.budgets.Heartbeat {
		c.leave(errSilent, listener.Grace)
	}
}

// leave ends the connection soon after the time given, whatever the client and the store do.
func (c *connection) leave(why *frames.Closure, within time.Duration) {
	c.leaving.Do(func() {
		c.session.Leave(why)
		c.after(within, c.session.Hurry)
		c.after(within+closeWithin, c.wire.cut)
	})
}

func (c *connection) after(d time.Duration, do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.ended {
		c.timers = append(c.timers, time.AfterFunc(d, do))
	}
}

// spawn may be called from anywhere: until the reader has ended, the life is still waiting for its goroutines.
func (c *connection) spawn(work func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.ended {
		c.life.Go(work)
	}
}

func (c *connection) end() {
	defer c.life.Quit()
	c.presence.Leave()
	c.after(closeWithin, c.wire.cut)
	_ = c.wire.flush() // the client may have gone
	c.wire.cut()
	_ = c.socket.CloseNow()

	c.mu.Lock()
	c.ended = true
	for _, timer := range c.timers {
		timer.Stop()
	}
	c.mu.Unlock()
	c.session.End()
}

// read goes on while the connection closes, since the client's close frame comes after whatever else it has sent.
func (c *connection) read() {
	if c.first != nil {
		c.session.Hear(c.first, time.Now())
		c.first = nil
	}
	limited := new(io.LimitedReader)
	for {
		kind, message, err := c.socket.Reader(context.Background())
		if err == nil {
			limited.R, limited.N = message, int64(c.server.budgets.FrameBytes)+1
			err = c.hear(kind, limited)
		}
		if err != nil {
			if !c.wire.deaf.Load() && ws.CloseStatus(err) == -1 {
				c.close(errFraming)
			}
			return
		}
	}
}

func (c *connection) hear(kind ws.MessageType, message *io.LimitedReader) error {
	b := c.server.pool.get()
	defer b.release()
	_, err := b.ReadFrom(message)
	switch b.count(); {
	case err != nil:
		return err
	case c.wire.deaf.Load(): // the library takes a message that is cut short for a whole one
		return io.ErrUnexpectedEOF
	case message.N == 0:
		c.leave(frames.ErrTooBig, listener.Grace)
		_, err = io.Copy(io.Discard, message.R)
	case kind != c.kind() && !c.protocol.Either:
		c.leave(errWrongKind, listener.Grace)
	default:
		c.presence.Touch()
		c.session.Hear(b.Bytes(), time.Now())
	}
	return err
}

func (c *connection) kind() ws.MessageType { return kindOf(c.protocol.Binary) }

func kindOf(binary bool) ws.MessageType {
	if binary {
		return ws.MessageBinary
	}
	return ws.MessageText
}

func (c *connection) write() {
	c.opened.Wait()
	if why := c.queue.Drain(c.writeBurst); why != nil {
		var last bytes.Buffer
		why = c.session.Farewell(&last, why)
		c.after(closeWithin, c.wire.cut)
		c.sayLast(last.Bytes())
		c.close(why)
	}
}

func (c *connection) sayLast(message []byte) {
	if len(message) > 0 {
		_ = c.socket.Write(context.Background(), c.kind(), message) // the client may have gone
	}
}

func (c *connection) writeBurst(burst []frames.Server) {
	b := c.server.pool.get()
	defer b.release()
	c.wire.gather()
	var err error
	for i := 0; i < len(burst) && err == nil; i++ {
		err = c.writeFrame(b, &burst[i])
	}
	if flushed := c.wire.flush(); err != nil || flushed != nil {
		c.wire.cut() // at once, or later frames could follow a gap
		c.queue.Close(nil)
	}
}

func (c *connection) writeFrame(b *buffer, f *frames.Server) error {
	b.Reset()
	if err := c.session.Encode(&b.Buffer, f); err != nil {
		c.life.Fail(err)
		return err
	}
	if b.count(); b.Len() > 0 {
		if err := c.socket.Write(context.Background(), c.kind(), b.Bytes()); err != nil {
			return err
		}
	}
	if f.Type == frames.Heartbeat {
		return c.wire.ping()
	}
	return nil
}

func (c *connection) close(why *frames.Closure) {
	c.life.Log.Debug().Int("code", int(why.Code)).Str("reason", why.Reason).Msg("closing a WebSocket")
	c.after(closeWithin, c.wire.cut)
	_ = c.socket.Close(ws.StatusCode(why.Code), why.Reason) // a client that does not answer is cut off
}
