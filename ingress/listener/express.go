package listener

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"runtime/debug"
	"sync"
	"time"
)

const (
	expressBuffer = 8 << 10 // the longest request that the express loop takes

	// lead is how much of a later request net/http waits for as idle time, and the most line ends that it skips after a POST.
	lead = 4
)

// express stands between a door and net/http. It answers plain requests itself, one read and one write each, and
// with a connection's first other request it passes the connection on: to net/http it is the listener.
type express struct {
	net.Listener
	server *http.Server
	limits Limits
	routes []Route
	passed chan net.Conn
	loops  sync.WaitGroup

	open, alive context.Context // while requests are taken; while they may still be answered
	shut, cut   context.CancelFunc
}

func newExpress(door net.Listener, server *http.Server, limits Limits, routes []Route) *express {
	e := &express{Listener: door, server: server, limits: limits, routes: routes, passed: make(chan net.Conn)}
	e.open, e.shut = context.WithCancel(context.Background())
	e.alive, e.cut = context.WithCancel(context.Background())
	e.loops.Go(e.admit)
	return e
}

func (e *express) admit() {
	defer e.shut()
	for {
		conn, err := e.Listener.Accept()
		if err != nil {
			return
		}
		e.loops.Go(func() { e.attend(conn) })
	}
}

// Accept gives the next connection that needs net/http.
func (e *express) Accept() (net.Conn, error) {
	select {
	case conn := <-e.passed:
		return conn, nil
	case <-e.open.Done():
		return nil, net.ErrClosed
	}
}

// Close also ends the connections that are between requests.
func (e *express) Close() error {
	err := e.Listener.Close()
	e.shut()
	return err
}

// finish waits after Close for the requests in flight, and cuts them off when ctx ends. Like net/http, it does not
// wait for the handlers of those.
func (e *express) finish(ctx context.Context) {
	go func() {
		e.loops.Wait()
		e.cut()
	}()
	select {
	case <-e.alive.Done():
	case <-ctx.Done():
		e.cut()
	}
}

func (e *express) attend(conn net.Conn) {
	keep := context.AfterFunc(e.alive, func() { _ = conn.Close() })
	defer keep()
	unwatch := context.AfterFunc(e.open, func() { _ = conn.SetReadDeadline(time.Unix(1, 0)) })
	if rest := e.serve(conn); unwatch() && rest != nil {
		_ = conn.SetDeadline(time.Time{}) // fails only on a closed connection, as net/http's read then will
		select {
		case e.passed <- rest:
			return
		case <-e.open.Done():
		}
	}
	_ = conn.Close()
}

// serve returns what net/http is to carry on with, or nil if the connection is finished.
func (e *express) serve(conn net.Conn) net.Conn {
	defer func() {
		if reason := recover(); reason != nil {
			e.server.ErrorLog.Printf("panic: %v\n%s", reason, debug.Stack())
		}
	}()
	x := newExchange(e.alive, conn.RemoteAddr().String())
	if secure, ok := conn.(*tls.Conn); ok {
		if !e.allow(conn, min(e.limits.Header, e.limits.Request, e.limits.Response)) || secure.Handshake() != nil {
			return conn // it remembers the error, which net/http logs and answers
		}
		x.tls = new(secure.ConnectionState())
	}
	in, began := bufio.NewReaderSize(conn, expressBuffer), time.Now()
	if !e.await(conn, in, 1, e.limits.Header) {
		return nil
	}
	for waited := time.Since(began); ; waited = 0 {
		unread, _ := in.Peek(in.Buffered())
		r, size := x.parse(unread, e.routes)
		if r == nil {
			return resume(conn, unread, waited)
		}
		if !e.answer(conn, x, r) {
			return nil
		}
		if _, _ = in.Discard(size); !e.await(conn, in, lead, e.limits.Idle) {
			return nil
		}
		if r.Method == http.MethodPost { // RFC 9112 section 2.2
			next, _ := in.Peek(lead)
			_, _ = in.Discard(lead - len(bytes.TrimLeft(next, "\r\n")))
		}
	}
}

// allow looks at open after it has set the deadline, since that may have undone the one that Close set.
func (e *express) allow(conn net.Conn, d time.Duration) bool {
	return conn.SetDeadline(time.Now().Add(d)) == nil && e.open.Err() == nil
}

// await reports whether a request has begun, with n bytes, that is to be answered.
func (e *express) await(conn net.Conn, in *bufio.Reader, n int, within time.Duration) bool {
	if !e.allow(conn, within) {
		return false
	}
	_, err := in.Peek(n)
	return err == nil && e.open.Err() == nil
}

// answer reports whether the connection can take another request.
func (e *express) answer(conn net.Conn, x *exchange, r *http.Request) bool {
	_ = conn.SetWriteDeadline(time.Now().Add(e.limits.Response)) // fails only on a closed connection, as the write then will
	e.server.Handler.ServeHTTP(x, r)
	last := r.Close || e.open.Err() != nil
	return x.send(conn, last) == nil && !last
}
