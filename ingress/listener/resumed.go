package listener

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// resumed is a connection that gives again what was read from it and not used.
type resumed struct {
	net.Conn
	unread    []byte
	waited    time.Duration // for the first request, whose time runs from the connection's start
	deadlines atomic.Int64
}

// resumedTLS lets net/http fill in Request.TLS.
type resumedTLS struct{ *resumed }

func (c resumedTLS) ConnectionState() tls.ConnectionState {
	return c.Conn.(*tls.Conn).ConnectionState()
}

// CloseWrite is how net/http ends an answer to a client that is still sending.
func (c resumedTLS) CloseWrite() error { return c.Conn.(*tls.Conn).CloseWrite() }

func resume(conn net.Conn, unread []byte, waited time.Duration) net.Conn {
	c := &resumed{Conn: conn, unread: bytes.Clone(unread), waited: waited}
	if _, secure := conn.(*tls.Conn); secure {
		return resumedTLS{c}
	}
	return c
}

func (c *resumed) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		c.unread = nil
		return c.Conn.Read(p)
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

// SetReadDeadline takes the time already waited off net/http's first two deadlines: the header's and the request's.
func (c *resumed) SetReadDeadline(t time.Time) error {
	if c.deadlines.Add(1) <= 2 && !t.IsZero() {
		t = t.Add(-c.waited)
	}
	return c.Conn.SetReadDeadline(t)
}

// baring gives a handler that hijacks the *tls.Conn itself, so that it can close the socket under it.
func baring(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.TLS != nil && r.Header["Upgrade"] != nil {
			w = bareHijacker{w}
		}
		next.ServeHTTP(w, r)
	})
}

type bareHijacker struct{ http.ResponseWriter }

func (h bareHijacker) Unwrap() http.ResponseWriter { return h.ResponseWriter }

func (h bareHijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if c, ok := conn.(resumedTLS); ok && len(c.unread) == 0 {
		conn = c.Conn
	}
	return conn, buffered, err
}
