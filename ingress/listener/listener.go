// Package listener holds what the gateway's listeners share: the actor's place in the tree, a socket that
// outlives the actor's restarts, the HTTP server with its limits, and problem documents.
package listener

import (
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/actors/supervision"
)

const (
	// Grace is how long requests in flight get to finish when their actor fails or is stopped.
	Grace = time.Second

	acceptPause = 50 * time.Millisecond // after an error, such as running out of descriptors
)

// New makes a listener's actor. The gateway is not ready while it keeps failing.
func New(name string, life func() supervision.Actor) *supervision.Ref {
	return supervision.NewRef(supervision.Spec{Name: name, Kind: "ingress", Core: true, New: life})
}

// Socket is a listener whose Accept can be interrupted without closing it, as those of net.Listen can.
type Socket interface {
	net.Listener
	SetDeadline(time.Time) error
}

// door is one life's use of a socket.
type door struct {
	Socket
	transport Transport
	life      *supervision.Context
	log       zerolog.Logger
	most      int64
	open      atomic.Int64
	closed    atomic.Bool
	closing   sync.Once
}

// Open lends a socket to one life of an actor, and turns away connections beyond the most that may be open.
// When it is closed, or the life ends, the socket stays open: new clients wait there for the next life.
func Open(ctx *supervision.Context, socket Socket, most int) net.Listener {
	_ = socket.SetDeadline(time.Time{}) // fails only on a closed socket, as Accept then will
	d := &door{Socket: socket, life: ctx, most: int64(most), log: ctx.Log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second})}
	if s, ok := socket.(*layered); ok {
		d.transport = s.Transport
	}
	ctx.Go(func() {
		<-ctx.Done()
		_ = d.Close()
	})
	return d
}

// Accept returns an error only when the door is closed. If that is because the socket is, the actor fails.
func (d *door) Accept() (net.Conn, error) {
	for !d.closed.Load() {
		conn, err := d.Socket.Accept()
		switch {
		case err == nil && d.open.Load() < d.most:
			d.open.Add(1)
			return d.transport.wrap(&guest{conn, sync.OnceFunc(func() { d.open.Add(-1) })}), nil
		case err == nil:
			d.log.Warn().Int64("limit", d.most).Msg("too many connections: closing new ones")
			_ = conn.Close()
		case d.closed.Load():
		case errors.Is(err, net.ErrClosed):
			d.life.Fail(err)
			return nil, err
		default:
			d.log.Warn().Err(err).Msg("cannot accept connections")
			supervision.Sleep(d.life, acceptPause)
		}
	}
	return nil, net.ErrClosed
}

func (d *door) Close() error {
	d.closing.Do(func() {
		d.closed.Store(true)
		_ = d.SetDeadline(time.Unix(1, 0)) // fails only on a closed socket, whose Accept has returned
	})
	return nil
}

// guest is a connection that gives its place back when it is closed.
type guest struct {
	net.Conn
	leave func()
}

func (g *guest) Close() error {
	g.leave()
	return g.Conn.Close()
}
