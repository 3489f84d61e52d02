package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/websocket"
)

// stream is an account's one subscription. Each would get all of the account's events, so the connections take turns to hold it.
type stream struct {
	vacant chan string   // holds the cursor while no connection has the subscription; empty before the first
	opened chan struct{} // closed at the first, after which no event can be missed
}

func newStream() stream {
	s := stream{vacant: make(chan string, 1), opened: make(chan struct{})}
	s.vacant <- ""
	return s
}

// socketClient is one WebSocket connection.
type socketClient struct {
	*run
	stream  stream
	dialect dialect
	conn    *websocket.Socket
	window  chan struct{} // holds a token for each open submit

	mu    sync.Mutex
	open  map[int]struct{}
	after *string // nil unless it has the subscription
}

// over is the endpoint of a socket that is already connected.
func over(socket net.Conn, account, password string) websocket.Endpoint {
	return websocket.Endpoint{
		URL: "http://" + socket.RemoteAddr().String(), Authorization: basic(account, password),
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) { return socket, nil }},
	}
}

// converseWebSocket stays connected after the last submit, for the events, so it is finished only when the run is.
func (r *run) converseWebSocket(ctx context.Context, socket net.Conn, account int) (finished bool) {
	c := &socketClient{run: r, stream: r.streams[account], dialect: dialects[r.Protocol], open: map[int]struct{}{}}
	var err error
	if c.conn, err = websocket.Connect(ctx, over(socket, r.account(account), r.Password), c.dialect.name, c.dialect.binary); err == nil {
		err = c.converse(ctx)
	}
	if problem, ok := errors.AsType[*listener.Problem](err); ok && problem.Code == listener.Unauthorized {
		r.abort(errLogin)
	} else if !websocket.Passing(err) {
		r.abort(err)
	}
	return false
}

func (c *socketClient) greet() error {
	if c.dialect.opening != nil {
		_ = c.conn.Send(c.dialect.opening) // the next read finds a broken connection too
	}
	f, err := c.receive()
	if err != nil || f.kind != frames.Hello {
		return cmp.Or(err, fmt.Errorf("the gateway opened with %s %s", f.kind, f.Detail))
	}
	c.window = make(chan struct{}, min(c.Window, cmp.Or(f.Limits.InFlight, maxOpen)))
	c.conn.ExpectHeartbeats(cmp.Or(time.Duration(f.Limits.HeartbeatMS)*time.Millisecond, c.Patience))
	return nil
}

func (c *socketClient) receive() (heard, error) {
	message, err := c.conn.Read()
	if err != nil {
		return heard{}, err
	}
	return c.dialect.read(message)
}

func (c *socketClient) converse(ctx context.Context) error {
	if err := c.greet(); err != nil {
		c.conn.Close()
		return err
	}
	connected, disconnected := context.WithCancel(ctx)
	var writers sync.WaitGroup
	writers.Go(func() { c.subscribe(connected) })
	writers.Go(func() { c.submit(connected) })
	err := c.listen()
	disconnected()
	c.conn.Close()
	writers.Wait()
	for n := range c.open {
		c.tally.onAnswer(n, unanswered)
	}
	if c.after != nil {
		c.stream.vacant <- *c.after
	}
	return err
}

func (c *socketClient) subscribe(ctx context.Context) {
	select {
	case after := <-c.stream.vacant:
		c.mu.Lock()
		c.after = new(after)
		c.mu.Unlock()
		_ = c.conn.Send(c.dialect.subscribe(after)) // the listener finds a broken connection too
	case <-ctx.Done():
	}
}

// submit sends as many as the window has room for in each write.
func (c *socketClient) submit(ctx context.Context) {
	select {
	case <-c.stream.opened:
	case <-ctx.Done():
	}
	batch := make([][]byte, cap(c.window))
	for {
		select {
		case c.window <- struct{}{}:
		case <-ctx.Done():
			return
		}
		from, to := c.take(ctx, 1+cap(c.window)-len(c.window))
		for n := from; n < to; n++ {
			batch[n-from] = c.dialect.submit(batch[n-from][:0], c.tally.workload, n)
		}
		c.opening(from, to)
		if from == to || c.conn.Send(batch[:to-from]...) != nil {
			return
		}
	}
}

// opening notes submits, the first of which has its token already.
func (c *socketClient) opening(from, to int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for n := from; n < to; n++ {
		if c.open[n] = struct{}{}; n > from {
			c.window <- struct{}{}
		}
	}
}

func (c *socketClient) listen() error {
	for {
		switch f, err := c.receive(); {
		case err != nil:
			return err
		case f.kind == frames.Accepted || f.kind == frames.Refused:
			c.onAnswer(&f)
		case f.kind == frames.Subscribed || f.kind == frames.Event:
			c.onStream(&f)
		case f.kind == frames.Error:
			return listener.NewProblem(f.Code, f.Detail)
		}
	}
}

func (c *socketClient) onAnswer(f *heard) {
	n, err := strconv.Atoi(f.id)
	c.mu.Lock()
	_, ok := c.open[n]
	delete(c.open, n)
	c.mu.Unlock()
	if err != nil || !ok {
		return
	}
	if <-c.window; f.kind == frames.Accepted {
		c.tally.onAnswer(n, accepted)
	} else {
		c.tally.onRefusal(n, fmt.Sprintf("%s: %.300s", f.Code, f.Detail))
	}
}

func (c *socketClient) onStream(f *heard) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if *c.after == "" {
		close(c.stream.opened)
	}
	if *c.after = f.Cursor; f.kind == frames.Event && !c.NoReceipts {
		c.tally.onReceipt(strings.TrimPrefix(f.To, "+"), f.State == "delivered")
	}
}
