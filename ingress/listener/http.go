package listener

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/actors/supervision"
)

// Limits bound what HTTP clients can cost.
type Limits struct {
	Connections int
	HeaderBytes int           // the request line and the headers
	Header      time.Duration // to send them
	Request     time.Duration // to send the whole request
	Response    time.Duration // from the end of the headers until the whole answer is taken
	Idle        time.Duration // between requests
}

// DefaultLimits keep an idle connection for longer than the minute after which load balancers commonly drop theirs.
func DefaultLimits() Limits {
	return Limits{
		Connections: 16_384, HeaderBytes: 64 << 10,
		Header: 10 * time.Second, Request: 30 * time.Second, Response: time.Minute, Idle: 2 * time.Minute,
	}
}

// HTTP makes the actor that serves a handler on l, which must be a Socket, and is the caller's to close.
// The plain requests for the hot routes take a shorter way to the handler.
func HTTP(name string, l net.Listener, limits Limits, handler http.Handler, hot ...Route) *supervision.Ref {
	socket := l.(Socket)
	return New(name, func() supervision.Actor {
		return &httpServer{socket: socket, limits: limits, hot: hot, server: &http.Server{
			Handler: baring(handler), MaxHeaderBytes: limits.HeaderBytes,
			ReadHeaderTimeout: limits.Header, ReadTimeout: limits.Request, WriteTimeout: limits.Response, IdleTimeout: limits.Idle,
		}}
	})
}

type httpServer struct {
	socket  Socket
	limits  Limits
	hot     []Route
	express *express // nil with no hot route
	server  *http.Server
}

func (s *httpServer) Start(ctx *supervision.Context) {
	// Anybody can fail a TLS handshake, and so write a line.
	s.server.ErrorLog = slog.NewLogLogger(zerolog.NewSlogHandler(ctx.Log.Sample(&zerolog.BurstSampler{Burst: 10, Period: 10 * time.Second})), slog.LevelWarn)
	door := Open(ctx, s.socket, s.limits.Connections)
	if len(s.hot) > 0 {
		s.express = newExpress(door, s.server, s.limits, s.hot)
		door = s.express
	}
	ctx.Go(func() { _ = s.server.Serve(door) }) // it ends when the door is closed
	ctx.Go(func() {
		<-ctx.Done()
		s.finish(time.Now().Add(Grace))
	})
}

func (s *httpServer) Receive(ctx *supervision.Context, mail supervision.Mail) {
	if drain, ok := mail.(supervision.Drain); ok {
		ctx.Go(func() {
			s.finish(drain.Deadline)
			drain.Done()
		})
	}
}

// finish stops accepting, and cuts off the requests that are still unanswered at the deadline.
func (s *httpServer) finish(deadline time.Time) {
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	if s.server.Shutdown(ctx) != nil {
		_ = s.server.Close()
	}
	if s.express != nil {
		s.express.finish(ctx)
	}
}
