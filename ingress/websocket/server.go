// Package websocket carries dialogues over WebSocket connections. No other package knows the library that frames them.
package websocket

import (
	"cmp"
	"context"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/ingress/dialogue"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages"
)

// mostConnections leaves a quarter of the HTTP listener's connections to its requests.
const mostConnections = 12_288

// Options are the server's settings.
type Options struct {
	Budgets   dialogue.Budgets
	Origins   []string            // of the foreign pages that may connect with a ticket, or AnyOrigin
	Protocols []dialogue.Protocol // beside JSON
}

// Server takes connections from the HTTP listener, which has its Routes, and is their parent in the tree.
type Server struct {
	Ref *supervision.Ref // for Gateway.Start

	gateway   *actors.Gateway
	budgets   dialogue.Budgets
	origins   []string
	protocols []dialogue.Protocol
	pool      pool

	lobby      context.Context // of the connections that have yet to log in
	closeLobby func()

	mu          sync.Mutex
	connections map[*connection]struct{}
	past        Totals // of the connections that have ended
	draining    bool
	drained     func() // nil unless a drain is waiting for the connections
}

// New makes a Server, whose connections the gateway will close early in its shutdown.
func New(g *actors.Gateway, o Options) *Server {
	s := &Server{
		gateway: g, budgets: o.Budgets.WithDefaults(), origins: o.Origins, connections: map[*connection]struct{}{},
		protocols: append([]dialogue.Protocol{dialogue.Speak(frames.JSONProtocol, false, frames.JSON{})}, o.Protocols...),
	}
	s.lobby, s.closeLobby = context.WithCancel(context.Background())
	s.Ref = listener.New("websocket", func() supervision.Actor { return parent{s} })
	g.DrainEarly(s.Ref)
	return s
}

// gateway lets a dialogue be tested without the actors.
type gateway struct{ *actors.Gateway }

func (g gateway) Follow(ctx context.Context, account messages.AccountName, after *messages.Cursor, wake func()) (dialogue.Follower, error) {
	return g.Gateway.Follow(ctx, account, after, wake)
}

// parent keeps nothing of its own, so a connection that arrives during a restart is the next life's.
type parent struct{ *Server }

func (parent) Start(*supervision.Context) {}

func (p parent) Receive(ctx *supervision.Context, mail supervision.Mail) {
	switch mail := mail.(type) {
	case *connection:
		ctx.Spawn(mail.ref)
	case supervision.Drain:
		p.drain(mail)
	}
}

func (s *Server) drain(d supervision.Drain) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draining, s.drained = true, d.Done
	s.closeLobby()
	for c := range s.connections {
		c.ref.Send(leave{errShutdown, d.Deadline})
	}
	s.finishDrain()
}

func (s *Server) finishDrain() {
	if s.drained != nil && len(s.connections) == 0 {
		s.drained()
		s.drained = nil
	}
}

// adopt gives a connection its actor, unless the shutdown has begun.
func (s *Server) adopt(c *connection) bool {
	c.writer = dialogue.Chore{Go: c.spawn, Work: c.write}
	c.queue = dialogue.NewQueue(s.budgets.Queue, c.writer.Wake)
	c.ref = supervision.NewRef(supervision.Spec{Name: c.peer, Kind: "websocket-session", Temporary: true, New: func() supervision.Actor { return c }})
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.draining {
		s.connections[c] = struct{}{}
		s.Ref.Send(c)
		s.dropIfRevoked(c) // a reload may have come since its login
	}
	return !s.draining
}

func (s *Server) forget(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.connections, c)
	s.past.add(c.queue.Status())
	s.finishDrain()
}

// DropRevoked closes the connections that could not log in any more, telling them not to come back.
func (s *Server) DropRevoked() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.connections {
		s.dropIfRevoked(c)
	}
}

func (s *Server) dropIfRevoked(c *connection) {
	peer, _ := netip.ParseAddrPort(c.peer)
	if s.gateway.Accounts().Revoked(c.account, listener.AddrOf(net.TCPAddrFromAddrPort(peer))) {
		c.ref.Send(leave{errRevoked, time.Now().Add(listener.Grace)})
	}
}

// Status describes this node's connections.
type Status struct {
	Totals
	BufferBytes int64              `json:"buffer_bytes"` // in the pooled buffers that connections hold now
	Connections []ConnectionStatus `json:"connections"`
}

// Totals count since the start, over every connection.
type Totals struct {
	Dropped   int64 `json:"dropped"`
	Overflows int64 `json:"overflows"`
}

func (t *Totals) add(q dialogue.QueueStatus) {
	t.Dropped, t.Overflows = t.Dropped+q.Dropped, t.Overflows+q.Overflows
}

// ConnectionStatus describes one connection.
type ConnectionStatus struct {
	Account  messages.AccountName `json:"account"`
	Peer     string               `json:"peer"`
	Protocol string               `json:"protocol"`
	Since    time.Time            `json:"since"`
	Queue    dialogue.QueueStatus `json:"queue"`
}

// Status lists the connections by account, the oldest first.
func (s *Server) Status() Status {
	s.mu.Lock()
	status, open := Status{Totals: s.past, BufferBytes: s.pool.lent.Load()}, slices.Collect(maps.Keys(s.connections))
	s.mu.Unlock()
	for _, c := range open {
		queue := c.queue.Status()
		status.add(queue)
		status.Connections = append(status.Connections, ConnectionStatus{c.account.Name, c.peer, c.protocol.Name, c.wire.opened.UTC(), queue})
	}
	slices.SortFunc(status.Connections, func(a, b ConnectionStatus) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), a.Since.Compare(b.Since))
	})
	return status
}
