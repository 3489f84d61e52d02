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
	hall      *hall
	closed    atomic.Bool
	closing   sync.Once
}

// Open lends a socket to one life of an actor. When the most connections are open, a new one takes the place
// of the oldest that has sent nothing, and is turned away if there is none.
// When it is closed, or the life ends, the socket stays open: new clients wait there for the next life.
func Open(ctx *supervision.Context, socket Socket, most int) net.Listener {
	return openDoor(ctx, socket, &hall{most: most})
}

// OpenToLogins is Open for a protocol that begins with a login: a connection can lose its place until LoggedIn.
func OpenToLogins(ctx *supervision.Context, socket Socket, most int) net.Listener {
	return openDoor(ctx, socket, &hall{most: most, byLogin: true})
}

func openDoor(ctx *supervision.Context, socket Socket, h *hall) net.Listener {
	_ = socket.SetDeadline(time.Time{}) // fails only on a closed socket, as Accept then will
	d := &door{Socket: socket, life: ctx, hall: h, log: ctx.Log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second})}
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
		case err == nil:
			if g := d.admit(conn); g != nil {
				return d.transport.secure(g), nil
			}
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

// admit returns nil if the connection was turned away.
func (d *door) admit(conn net.Conn) *guest {
	g := &guest{Conn: d.transport.proxied(conn), hall: d.hall}
	loser := d.hall.enter(g)
	if loser != nil {
		d.log.Warn().Int("limit", d.hall.most).Msg("too many connections: closing the oldest strangers, or else new ones")
		_ = loser.Close()
	}
	if loser == g {
		return nil
	}
	return g
}

func (d *door) Close() error {
	d.closing.Do(func() {
		d.closed.Store(true)
		_ = d.SetDeadline(time.Unix(1, 0)) // fails only on a closed socket, whose Accept has returned
	})
	return nil
}
