//go:build unix

package test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/websocket"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence/postgres/pgtest"
)

type streamed struct {
	Cursor string `json:"cursor"`
	ID     string `json:"id"`
}

// roamer is a client that goes on to the next node whenever it loses one. It resumes from its cursor,
// and submits again, under the same keys, whatever was not accepted.
type roamer struct {
	t     *testing.T
	name  int
	quiet *atomic.Bool // no new messages

	after    string
	made     int
	open     map[string]bool
	accepted tally[string]
	events   tally[streamed]
	visits   atomic.Int32
	settled  atomic.Bool // quiet, and all accepted
}

const roamers, roamerWindow = 4, 8

func (r *roamer) roam(ctx context.Context, nodes []*process) {
	login := "Basic " + base64.StdEncoding.EncodeToString([]byte("app:secret12"))
	for turn := r.name; ctx.Err() == nil; turn++ {
		conn, err := websocket.Dial(ctx, websocket.Endpoint{URL: "http://" + nodes[turn%len(nodes)].http, Authorization: login, Transport: &http.Transport{DisableKeepAlives: true}})
		if err == nil {
			r.visits.Add(1)
			err = r.converse(conn)
			conn.Close()
		}
		if !websocket.Passing(err) {
			r.t.Errorf("client %d was told not to come back: %v", r.name, err)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (r *roamer) converse(conn *websocket.Client) error {
	_ = conn.Subscribe(r.after) // Receive says why a write failed
	for key := range r.open {
		r.submit(conn, key)
	}
	for {
		// Each waits for the events of the messages before it, so that the stream keeps up with the load.
		for !r.quiet.Load() && len(r.open) < roamerWindow && r.made < len(r.events.all())/roamers+2*roamerWindow {
			r.made++
			r.submit(conn, number(r.name*1_000_000+r.made))
		}
		r.settled.Store(r.quiet.Load() && len(r.open) == 0)
		f, err := conn.Receive()
		if err == nil {
			err = r.take(f)
		}
		if err != nil {
			return err
		}
	}
}

func (r *roamer) submit(conn *websocket.Client, key string) {
	r.open[key] = true
	_ = conn.Send(websocket.AppendSubmit(nil, key, fmt.Appendf(nil, `{"from":"Shop","to":%q,"text":"hello","idempotency_key":%[1]q}`, key)))
}

// take returns a refusal as an error, on which the client tries the next node.
func (r *roamer) take(f websocket.Received) error {
	if f.Type != frames.Accepted && f.Type != frames.Event {
		return f.Err()
	}
	var payload streamed
	if err := json.Unmarshal(f.Payload, &payload); err != nil {
		r.t.Error(err)
	}
	if f.Type == frames.Accepted {
		delete(r.open, f.ID)
		r.accepted.add(payload.ID)
	} else {
		r.after = payload.Cursor
		r.events.add(payload)
	}
	return nil
}

// restartUnderLoad ends and starts each of the victims in turn, while clients submit to the nodes and follow the stream.
func restartUnderLoad(t *testing.T, signal syscall.Signal, nodes []*process, victims ...*process) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	quiet, clients := new(atomic.Bool), make([]*roamer, roamers)
	for i := range clients {
		clients[i] = &roamer{t: t, name: i, quiet: quiet, after: "0", open: map[string]bool{}}
		running.Go(func() { clients[i].roam(ctx, nodes) })
	}
	progress := func() {
		for _, c := range clients {
			c.accepted.await(t, len(c.accepted.all())+4*roamerWindow)
		}
	}
	for _, victim := range victims {
		progress()
		if status := victim.end(signal); signal == syscall.SIGTERM {
			equal(t, "exit status", status, 0)
		}
		victim.start()
	}
	progress()
	quiet.Store(true)
	expectOneStream(t, clients)
}

// expectOneStream wants every client to have seen one event for each message of any client, all in the same order.
func expectOneStream(t *testing.T, clients []*roamer) {
	var accepted, reported []string
	for _, c := range clients {
		eventually(t, "the last answers", c.settled.Load)
		accepted = append(accepted, c.accepted.all()...)
	}
	stream := clients[0].events.await(t, len(accepted))
	first := must(messages.ParseCursor(stream[0].Cursor))
	for i, e := range stream {
		if reported = append(reported, e.ID); e.Cursor != (first + messages.Cursor(i)).String() {
			t.Fatalf("event %d after cursor %v has the cursor %s", i, first, e.Cursor)
		}
	}
	slices.Sort(accepted)
	slices.Sort(reported)
	equal(t, "the events are those of the accepted messages", slices.Equal(reported, accepted), true)
	for _, c := range clients {
		equal(t, "a client saw the same stream", slices.Equal(c.events.await(t, len(stream)), stream), true)
		equal(t, "a client had to reconnect", c.visits.Load() > 1, true)
	}
	t.Logf("%d events", len(stream))
}

func TestEveryClientSeesEveryEventThroughARollingRestart(t *testing.T) {
	t.Parallel()
	url, c := pgtest.URL(t), newCarrier(t)
	a, b := newProcess(t, url, c.Addr(), ""), newProcess(t, url, c.Addr(), "")
	restartUnderLoad(t, syscall.SIGTERM, []*process{a, b}, a, b)
}

func TestTheStreamResumesAfterAKill(t *testing.T) {
	t.Parallel()
	p := newProcess(t, durableStore(t), newCarrier(t).Addr(), "")
	restartUnderLoad(t, syscall.SIGKILL, []*process{p}, p, p)
}
