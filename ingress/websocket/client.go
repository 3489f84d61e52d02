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
	"github.com/go-json-experiment/json/jsontext"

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

// Client is a connection to a gateway. One goroutine may Receive while others Send.
type Client struct {
	Hello frames.Greeting

	conn    *ws.Conn
	line    *clientLine
	sending sync.Mutex
	in      bytes.Buffer
	last    Received
	unwatch func() bool
}

// Received is a frame from the gateway. Its payload is good until the next Receive.
type Received struct {
	Type    frames.Type    `json:"type"`
	ID      string         `json:"id"`
	Payload jsontext.Value `json:"payload"`
}

// Err is the *listener.Problem of a refusal or an error, and nil for other frames.
func (r Received) Err() error {
	if r.Type != frames.Refused && r.Type != frames.Error {
		return nil
	}
	problem := new(listener.Problem)
	if err := json.Unmarshal(r.Payload, problem); err != nil {
		return err
	}
	return problem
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
		case frames.ProtocolError, frames.WrongKind, frames.Malformed, frames.Revoked, frames.TooBig:
			return false
		}
	}
	p, refused := errors.AsType[*listener.Problem](err)
	return !refused || p.Status >= http.StatusInternalServerError || p.Status == http.StatusTooManyRequests
}

// Dial connects, and reads the hello. A refusal is a *listener.Problem. The connection ends with ctx.
func Dial(ctx context.Context, e Endpoint) (*Client, error) {
	c := &Client{line: &clientLine{next: e.Transport, patience: greetWithin}}
	handshake, cancel := context.WithTimeout(ctx, greetWithin)
	defer cancel()
	conn, response, err := ws.Dial(handshake, e.URL+"/v1/ws", &ws.DialOptions{ //nolint:bodyclose // the library does
		HTTPClient:   &http.Client{Transport: c.line, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		HTTPHeader:   http.Header{"Authorization": {e.Authorization}},
		Subprotocols: []string{frames.JSONProtocol},
	})
	if err != nil {
		return nil, handshakeError(response, err)
	}
	conn.SetReadLimit(mostReceived)
	c.conn, c.unwatch = conn, context.AfterFunc(ctx, func() { _ = conn.CloseNow() })
	if err := c.awaitHello(); err != nil {
		c.Close()
		return nil, err
	}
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

func (c *Client) awaitHello() error {
	f, err := c.Receive()
	if err != nil {
		return err
	}
	if f.Type != frames.Hello || json.Unmarshal(f.Payload, &c.Hello) != nil || c.Hello.Limits.HeartbeatMS <= 0 {
		return errors.New("the server did not open with a gateway's hello; check the address")
	}
	c.line.patience = missedHeartbeats * time.Duration(c.Hello.Limits.HeartbeatMS) * time.Millisecond
	return nil
}

// Receive waits for the next frame. The connection's end is a ClosedError, ErrSilent or a network error.
func (c *Client) Receive() (Received, error) {
	_, message, err := c.conn.Reader(context.Background())
	if c.in.Reset(); err == nil {
		_, err = c.in.ReadFrom(message)
	}
	if err != nil {
		return Received{}, c.why(err)
	}
	c.last = Received{Payload: c.last.Payload[:0]}
	err = json.Unmarshal(c.in.Bytes(), &c.last)
	return c.last, err
}

func (c *Client) why(err error) error {
	if closed, ok := errors.AsType[ws.CloseError](err); ok {
		return ClosedError{frames.CloseCode(closed.Code), closed.Reason}
	} else if c.line.silent.Load() {
		return ErrSilent
	}
	return fmt.Errorf("the connection broke (%w)", err)
}

// Send writes whole frames, all with one system call.
func (c *Client) Send(encoded ...[]byte) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.line.hold()
	var err error
	for i := 0; i < len(encoded) && err == nil; i++ {
		err = c.conn.Write(context.Background(), ws.MessageText, encoded[i])
	}
	return errors.Join(err, c.line.release())
}

// AppendSubmit encodes a frame for Send. The payload is a message, in JSON.
func AppendSubmit(b []byte, id string, payload []byte) []byte {
	b, _ = jsontext.AppendQuote(append(b, `{"type":"submit","id":`...), id) // it mends invalid UTF-8
	return append(append(append(b, `,"payload":`...), payload...), '}')
}

// Subscribe asks for the events after a cursor, or from now if that is empty.
func (c *Client) Subscribe(after string) error {
	b := []byte(`{"type":"subscribe","payload":{`)
	if after != "" {
		b, _ = jsontext.AppendQuote(append(b, `"after":`...), after)
	}
	return c.Send(append(b, "}}"...))
}

// Close drops the connection. There is nothing to agree on first, since the cursor is the client's.
func (c *Client) Close() {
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
