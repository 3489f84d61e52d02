// Package smppserver lets clients bind to the gateway over SMPP 3.4 or 3.3, submit and amend messages,
// and take receipts and inbound messages.
// Section numbers are those of the SMPP 3.4 specification, revision 1.2.
package smppserver

import (
	"cmp"
	"context"
	"net"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages/smpp"
)

// What a zero in Options stands for.
const (
	DefaultWindow          = 256
	DefaultBindTimeout     = 10 * time.Second
	DefaultIdleTimeout     = 2 * time.Minute
	DefaultResponseTimeout = 30 * time.Second
)

const maxConnections = 4096

// Options are the server's settings.
type Options struct {
	Window          int           // deliver_sm that one bind may leave unanswered
	BindTimeout     time.Duration // from connecting to being bound
	IdleTimeout     time.Duration // of silence; halfway through it the client is sent an enquire_link
	ResponseTimeout time.Duration // to answer a deliver_sm, to finish a PDU, and to take one write
	Tracer          *smpp.Tracer  // may be nil
}

// New makes the actor that serves SMPP on l, which must be a listener.Socket, and is the caller's to close.
func New(g *actors.Gateway, l net.Listener, o Options) *supervision.Ref {
	o.Window = cmp.Or(o.Window, DefaultWindow)
	o.BindTimeout = cmp.Or(o.BindTimeout, DefaultBindTimeout)
	o.IdleTimeout = cmp.Or(o.IdleTimeout, DefaultIdleTimeout)
	o.ResponseTimeout = cmp.Or(o.ResponseTimeout, DefaultResponseTimeout)
	socket := l.(listener.Socket)
	return listener.New("smpp", func() supervision.Actor {
		return &server{gateway: g, options: o, socket: socket, sessions: map[*session]*supervision.Ref{}}
	})
}

type (
	// connected is a socket on its way to the actor. If the life ends first, it is closed; keep prevents that.
	connected struct {
		socket net.Conn
		peer   net.Addr
		keep   func() bool
	}

	disconnected struct{ session *session }
)

type server struct {
	gateway  *actors.Gateway
	options  Options
	socket   listener.Socket
	door     net.Listener
	refusals zerolog.Logger // sampled, since strangers can cause its lines
	sessions map[*session]*supervision.Ref
	draining bool
	drained  func() // nil unless a drain is waiting for the sessions
}

func (s *server) Start(ctx *supervision.Context) {
	s.refusals = ctx.Log.Sample(&zerolog.BurstSampler{Burst: 20, Period: 10 * time.Second})
	s.door = listener.OpenToLogins(ctx, s.socket, maxConnections)
	ctx.Go(func() {
		for {
			socket, err := s.door.Accept()
			if err != nil {
				return
			}
			keep := context.AfterFunc(ctx, func() { _ = socket.Close() })
			ctx.Go(func() { ctx.Tell(connected{socket, socket.RemoteAddr(), keep}) }) // the address may wait for a PROXY header
		}
	})
}

func (s *server) Receive(ctx *supervision.Context, mail supervision.Mail) {
	switch mail := mail.(type) {
	case connected:
		if mail.keep(); s.draining {
			_ = mail.socket.Close()
		} else {
			s.spawn(ctx, mail)
		}
	case disconnected:
		delete(s.sessions, mail.session)
	case supervision.Drain:
		s.draining, s.drained = true, mail.Done
		_ = s.door.Close()
		for _, child := range s.sessions {
			child.Send(leaveBy(mail.Deadline))
		}
	}
	if s.drained != nil && len(s.sessions) == 0 {
		s.drained()
		s.drained = nil
	}
}

func (s *server) spawn(ctx *supervision.Context, c connected) {
	child := &session{Options: s.options, gateway: s.gateway, server: ctx, socket: c.socket, refusals: s.refusals}
	s.sessions[child] = supervision.NewRef(supervision.Spec{
		Name: c.peer.String(), Kind: "smpp-session", Temporary: true, New: func() supervision.Actor { return child },
	})
	ctx.Spawn(s.sessions[child])
}
