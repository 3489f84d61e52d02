package listener

import (
	"container/list"
	"crypto/tls"
	"net"
	"sync"
	"sync/atomic"
)

// hall counts a door's connections, and knows which are strangers: those that have sent nothing, or not logged in.
type hall struct {
	most    int
	byLogin bool

	mu        sync.Mutex
	open      int
	strangers list.List // of *guest, oldest first
}

// enter returns the guest that must be closed for lack of room, if any. It may be the new one.
func (h *hall) enter(g *guest) (loser *guest) {
	h.mu.Lock()
	defer h.mu.Unlock()
	g.place, g.counted = h.strangers.PushBack(g), true
	if h.open++; h.open > h.most {
		loser = h.strangers.Front().Value.(*guest)
		h.remove(loser)
	}
	return loser
}

// remove needs the lock. It may be repeated.
func (h *hall) remove(g *guest) {
	if g.counted {
		h.strangers.Remove(g.place)
		h.open--
		g.counted = false
	}
}

// guest is a connection that gives its place back when it is closed.
// It lies above a PROXY header, which a proxy sends even for a client that is silent.
type guest struct {
	net.Conn
	hall    *hall
	known   atomic.Bool
	place   *list.Element // under the hall's lock, like counted
	counted bool
}

func (g *guest) Read(p []byte) (int, error) {
	n, err := g.Conn.Read(p)
	if n > 0 && !g.hall.byLogin && !g.known.Load() {
		g.keep()
	}
	return n, err
}

func (g *guest) keep() {
	g.hall.mu.Lock()
	defer g.hall.mu.Unlock()
	g.hall.strangers.Remove(g.place)
	g.known.Store(true)
}

func (g *guest) Close() error {
	g.hall.mu.Lock()
	g.hall.remove(g)
	g.hall.mu.Unlock()
	return g.Conn.Close()
}

// LoggedIn lets a connection from OpenToLogins keep its place.
func LoggedIn(conn net.Conn) {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	conn.(*guest).keep()
}
