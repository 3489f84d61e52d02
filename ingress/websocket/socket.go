package websocket

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	ws "github.com/coder/websocket"
	"github.com/go-json-experiment/json"

	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
)

const (
	greetWithin      = 10 * time.Second
	missedHeartbeats = 3
	mostReceived     = 4 << 20 // octets in a frame from the gateway
)

// ErrSilent ends a connection on which the heartbeats have stopped.
var ErrSilent = errors.New("the gateway has gone silent")

// Endpoint is a gateway's HTTP listener, and the credentials for it.
type Endpoint struct {
	URL           string // with no path, unless a proxy adds one
	Authorization string
	Transport     http.RoundTripper
}

// Socket is a client's connection to a gateway, in any subprotocol. One goroutine may Read while others Send.
type Socket struct {
	conn    *ws.Conn
	line    *clientLine
	kind    ws.MessageType
	sending sync.Mutex
	in      bytes.Buffer
	unwatch func() bool
}

// ClosedError is a close frame from the gateway.
type ClosedError frames.Closure

func (e ClosedError) Error() string {
	return fmt.Sprintf("the gateway closed the connection with code %d: %s", e.Code, e.Reason)
}

// Passing reports whether a client that met this error should come back.
func Passing(err error) bool {
	if closed, ok := errors.AsType[ClosedError](err); ok {
		switch closed.Code {
		case frames.ProtocolError, frames.WrongKind, frames.Malformed, frames.Policy, frames.TooBig:
			return false
		}
	}
	p, refused := errors.AsType[*listener.Problem](err)
	return !refused || p.Status >= http.StatusInternalServerError || p.Status == http.StatusTooManyRequests
}

// Connect shakes hands. A refusal is a *listener.Problem. The connection ends with ctx.
func Connect(ctx context.Context, e Endpoint, protocol string, binary bool) (*Socket, error) {
	c := &Socket{line: &clientLine{next: e.Transport, patience: greetWithin}, kind: kindOf(binary)}
	handshake, cancel := context.WithTimeout(ctx, greetWithin)
	defer cancel()
	conn, response, err := ws.Dial(handshake, e.URL+"/v1/ws", &ws.DialOptions{ //nolint:bodyclose // the library does
		HTTPClient:   &http.Client{Transport: c.line, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		HTTPHeader:   http.Header{"Authorization": {e.Authorization}},
		Subprotocols: []string{protocol},
	})
	if err != nil {
		return nil, handshakeError(response, err)
	}
	conn.SetReadLimit(mostReceived)
	c.conn, c.unwatch = conn, context.AfterFunc(ctx, func() { _ = conn.CloseNow() })
	return c, nil
}

func handshakeError(response *http.Response, err error) error {
	if response == nil {
		return fmt.Errorf("no answer; is the gateway running? (%w)", err)
	}
	if problem := new(listener.Problem); json.UnmarshalRead(response.Body, problem) == nil && problem.Code != "" {
		return problem
	}
	return fmt.Errorf("the answer (HTTP %d) is not a gateway's; check the address", response.StatusCode)
}

// ExpectHeartbeats has Read fail when several in a row have not come.
func (c *Socket) ExpectHeartbeats(every time.Duration) { c.line.patience = missedHeartbeats * every }

// Read waits for a message, which is good until the next. The connection's end is a ClosedError, ErrSilent or a network error.
func (c *Socket) Read() ([]byte, error) {
	_, message, err := c.conn.Reader(context.Background())
	if c.in.Reset(); err == nil {
		_, err = c.in.ReadFrom(message)
	}
	if err != nil {
		return nil, c.why(err)
	}
	return c.in.Bytes(), nil
}

func (c *Socket) why(err error) error {
	if closed, ok := errors.AsType[ws.CloseError](err); ok {
		return ClosedError{frames.CloseCode(closed.Code), closed.Reason}
	} else if c.line.silent.Load() {
		return ErrSilent
	}
	return fmt.Errorf("the connection broke (%w)", err)
}

// Send writes whole frames, all with one system call.
func (c *Socket) Send(encoded ...[]byte) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.line.hold()
	var err error
	for i := 0; i < len(encoded) && err == nil; i++ {
		err = c.conn.Write(context.Background(), c.kind, encoded[i])
	}
	return errors.Join(err, c.line.release())
}

// Close drops the connection. There is nothing to agree on first, since the cursor is the client's.
func (c *Socket) Close() {
	c.unwatch()
	_ = c.conn.CloseNow()
}

// clientLine lies under the library, which flushes every frame and would time each by a context of its own.
// It gathers writes, and ends a read that has waited too long.
type clientLine struct {
	io.ReadWriteCloser
	next     http.RoundTripper
	patience time.Duration
	watchdog *time.Timer
	silent   atomic.Bool

	mu      sync.Mutex
	holding bool
	held    []byte
}

// RoundTrip takes the place of the upgraded connection.
func (l *clientLine) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if upgraded, ok := response.Body.(io.ReadWriteCloser); ok {
		l.ReadWriteCloser, response.Body = upgraded, l
	}
	return response, nil
}

func (l *clientLine) Read(p []byte) (int, error) {
	if l.watchdog == nil {
		l.watchdog = time.AfterFunc(l.patience, func() {
			l.silent.Store(true)
			_ = l.Close()
		})
	}
	l.watchdog.Reset(l.patience)
	defer l.watchdog.Stop()
	return l.ReadWriteCloser.Read(p)
}

func (l *clientLine) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.holding {
		return l.ReadWriteCloser.Write(p)
	}
	l.held = append(l.held, p...)
	return len(p), nil
}

func (l *clientLine) hold() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holding = true
}

func (l *clientLine) release() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := l.ReadWriteCloser.Write(l.held)
	l.holding, l.held = false, l.held[:0]
	return err
}
