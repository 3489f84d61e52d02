package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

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
	stream stream
	conn   *websocket.Client
	window chan struct{} // holds a token for each open submit

	mu    sync.Mutex
	open  map[int]struct{}
	after *string // nil unless it has the subscription
}

// over upgrades a socket that is already connected.
func over(ctx context.Context, socket net.Conn, account, password string) (*websocket.Client, error) {
	return websocket.Dial(ctx, websocket.Endpoint{
		URL: "http://" + socket.RemoteAddr().String(), Authorization: basic(account, password),
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) { return socket, nil }},
	})
}

// converseWebSocket stays connected after the last submit, for the events, so it is finished only when the run is.
func (r *run) converseWebSocket(ctx context.Context, socket net.Conn, account int) (finished bool) {
	conn, err := over(ctx, socket, r.account(account), r.Password)
	if err == nil {
		c := &socketClient{run: r, stream: r.streams[account], conn: conn, window: make(chan struct{}, min(r.Window, conn.Hello.Limits.InFlight)), open: map[int]struct{}{}}
		err = c.converse(ctx)
	}
	if problem, ok := errors.AsType[*listener.Problem](err); ok && problem.Code == listener.Unauthorized {
		r.abort(errLogin)
	} else if !websocket.Passing(err) {
		r.abort(err)
	}
	return false
}

func (c *socketClient) converse(ctx context.Context) error {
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
		_ = c.conn.Subscribe(after) // the listener finds a broken connection too
	case <-ctx.Done():
	}
}

// submit sends as many as the window has room for in each write.
func (c *socketClient) submit(ctx context.Context) {
	select {
	case <-c.stream.opened:
	case <-ctx.Done():
	}
	var body []byte
	batch := make([][]byte, cap(c.window))
	for {
		select {
		case c.window <- struct{}{}:
		case <-ctx.Done():
			return
		}
		from, to := c.take(ctx, 1+cap(c.window)-len(c.window))
		for n := from; n < to; n++ {
			body = append(c.tally.appendMessage(body[:0], n), '}')
			batch[n-from] = websocket.AppendSubmit(batch[n-from][:0], strconv.Itoa(n), body)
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
		f, err := c.conn.Receive()
		switch {
		case err != nil:
		case f.Type == frames.Accepted || f.Type == frames.Refused:
			c.onAnswer(f)
		case f.Type == frames.Subscribed || f.Type == frames.Event:
			err = c.onStream(f)
		default:
			err = f.Err()
		}
		if err != nil {
			return err
		}
	}
}

func (c *socketClient) onAnswer(f websocket.Received) {
	n, err := strconv.Atoi(f.ID)
	c.mu.Lock()
	_, ok := c.open[n]
	delete(c.open, n)
	c.mu.Unlock()
	if err != nil || !ok {
		return
	}
	if <-c.window; f.Type == frames.Accepted {
		c.tally.onAnswer(n, accepted)
	} else {
		c.tally.onRefusal(n, fmt.Sprintf("%.300s", f.Payload))
	}
}

func (c *socketClient) onStream(f websocket.Received) error {
	var event struct {
		Cursor string `json:"cursor"`
		To     string `json:"to"`
		State  string `json:"state"`
	}
	if err := json.Unmarshal(f.Payload, &event); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if *c.after == "" {
		close(c.stream.opened)
	}
	if *c.after = event.Cursor; f.Type == frames.Event && !c.NoReceipts {
		c.tally.onReceipt(strings.TrimPrefix(event.To, "+"), event.State == "delivered")
	}
	return nil
}
