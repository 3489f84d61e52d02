//go:build unix

// Package test holds the suites that run a whole gateway.
package test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rs/zerolog"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/providers/smppclient"
)

// patience is how long a test waits for something that must happen.
const patience = 40 * time.Second

const window = 10

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func listen() net.Listener { return must(net.Listen("tcp", "127.0.0.1:0")) }

func number(i int) string { return fmt.Sprintf("999%08d", i) }

// tally collects what happens on other goroutines, and lets a test wait for it.
type tally[T any] struct {
	mu      sync.Mutex
	items   []T
	changed chan struct{}
}

func (l *tally[T]) add(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.items = append(l.items, item); l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

func (l *tally[T]) now() ([]T, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed == nil {
		l.changed = make(chan struct{})
	}
	return l.items, l.changed
}

func (l *tally[T]) all() []T {
	items, _ := l.now()
	return items
}

func (l *tally[T]) until(t *testing.T, what string, done func([]T) bool) []T {
	t.Helper()
	timeout := time.After(patience)
	for {
		items, changed := l.now()
		if done(items) {
			return items
		}
		select {
		case <-changed:
		case <-timeout:
			t.Fatalf("waited in vain for %s, and have %d", what, len(items))
		}
	}
}

// await gives up only when nothing more comes, so that a slow machine is no failure.
func (l *tally[T]) await(t *testing.T, n int) []T {
	t.Helper()
	what, have := fmt.Sprintf("%d of %T", n, *new(T)), l.all()
	for len(have) < n {
		have = l.until(t, what, func(items []T) bool { return len(items) > len(have) })
	}
	return have
}

// eventually polls for state that announces no event.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for " + what)
		}
	}
}

// carrier is a simulator that records its submits.
type carrier struct {
	*simulator.Carrier
	submits tally[*simulator.Submit]

	mu      sync.Mutex
	verdict func(*simulator.Submit) simulator.Verdict
}

func newCarrier(t *testing.T) *carrier { return newCarrierWith(t, simulator.Options{}) }

func newCarrierWith(t *testing.T, options simulator.Options) *carrier {
	c := new(carrier)
	options.OnSubmit = func(s *simulator.Submit) (v simulator.Verdict) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.verdict != nil {
			v = c.verdict(s)
		}
		c.submits.add(s)
		return v
	}
	c.Carrier = simulator.Start(listen(), options)
	t.Cleanup(c.Close)
	return c
}

func (c *carrier) decide(verdict func(*simulator.Submit) simulator.Verdict) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.verdict = verdict
}

func (c *carrier) always(v simulator.Verdict) {
	c.decide(func(*simulator.Submit) simulator.Verdict { return v })
}

func (c *carrier) await(t *testing.T, done func(simulator.Counters) bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if err := c.Await(ctx, done); err != nil {
		t.Fatalf("waited in vain on the carrier: %+v", c.Counters())
	}
}

func (c *carrier) destination(name messages.ProviderName) worker.Destination {
	return worker.Destination{Name: name, Provider: smppclient.New(smppclient.Config{Address: c.Addr(), SystemID: "gw", Window: window})}
}

// callback is a request that a hook answered with 2xx.
type callback struct {
	ID        string `json:"id"`
	EventID   string `json:"event_id"`
	Cursor    string `json:"cursor"`
	State     string `json:"state"`
	Reason    string `json:"reason"`
	ErrorCode string `json:"error_code"`

	request *http.Request
	body    []byte
}

// hook is a client's callback server.
type hook struct {
	*httptest.Server
	calls tally[callback]
}

// newHook answers with what status returns, or 200 if that is nil.
func newHook(t *testing.T, status func(*http.Request) int) *hook {
	h := new(hook)
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := callback{request: r}
		c.body, _ = io.ReadAll(r.Body)
		_ = json.Unmarshal(c.body, &c) // a dlr-url has no body
		if status != nil {
			if code := status(r); code != http.StatusOK {
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(code)
				return
			}
		}
		h.calls.add(c)
	}))
	t.Cleanup(h.Close)
	return h
}

// finals waits for each message's callback. One that is repeated must be the same event.
func (h *hook) finals(t *testing.T, ids ...messages.SourceID) []callback {
	t.Helper()
	byID, seen := map[string]callback{}, 0
	found := make([]callback, 0, len(ids))
	h.calls.until(t, fmt.Sprint(len(ids), " final states"), func(calls []callback) bool {
		for ; seen < len(calls); seen++ {
			c := calls[seen]
			if first, repeat := byID[c.ID]; repeat && string(first.body) != string(c.body) {
				t.Errorf("one message had two events:\n%s\n%s", first.body, c.body)
			}
			byID[c.ID] = c
		}
		for len(found) < len(ids) {
			c, ok := byID[ids[len(found)].String()]
			if !ok {
				return false
			}
			found = append(found, c)
		}
		return true
	})
	return found
}

func (h *hook) expect(t *testing.T, state string, ids ...messages.SourceID) {
	t.Helper()
	for _, c := range h.finals(t, ids...) {
		if c.State != state {
			t.Fatalf("want %s, got %s", state, c.body)
		}
	}
}

// logs keeps a gateway's log, and shows it if the test fails.
type logs struct{ lines tally[string] }

func (l *logs) Write(line []byte) (int, error) {
	l.lines.add(string(line))
	return len(line), nil
}

// world is a gateway with a carrier, a callback server and a store that can be made to fail.
type world struct {
	*actors.Gateway
	t       *testing.T
	config  actors.Config
	store   *faultyStore
	carrier *carrier
	hook    *hook
	logs    *logs
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	return newNode(t, "one", durableStore(t), newCarrier(t), newHook(t, nil))
}

func newNode(t *testing.T, name messages.NodeName, store string, c *carrier, h *hook) *world {
	w := &world{t: t, carrier: c, hook: h, logs: new(logs)}
	loopback := []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
	w.config = actors.Config{
		Node: name,
		Settings: actors.Settings{
			Accounts:     []accounts.Account{{Name: "app", Password: "secret12", CallbackAllow: loopback}, {Name: "other", CallbackAllow: loopback}},
			Destinations: []worker.Destination{c.destination("carrier")},
		},
		Log: zerolog.New(w.logs).With().Timestamp().Logger(),
	}
	w.openStore(store)
	w.routeTo("carrier")
	t.Cleanup(func() {
		if w.stop(); t.Failed() {
			lines := w.logs.lines.all()
			t.Log(lines[max(0, len(lines)-40):])
		}
	})
	return w
}

func (w *world) routeTo(providers ...messages.ProviderName) {
	w.config.Routes = []routing.Rule{{Route: messages.Route{Providers: providers, Strategy: messages.Failover}}}
}

func (w *world) withBackup() *carrier {
	backup := newCarrier(w.t)
	w.config.Destinations = append(w.config.Destinations, backup.destination("backup"))
	w.routeTo("carrier", "backup")
	return backup
}

func (w *world) start(ingress ...func(*actors.Gateway) *supervision.Ref) *world {
	w.t.Helper()
	w.Gateway = actors.New(w.config)
	var refs []*supervision.Ref
	for _, build := range ingress {
		refs = append(refs, build(w.Gateway))
	}
	w.Start(refs...)
	w.awaitReady()
	return w
}

func (w *world) awaitReady() {
	w.t.Helper()
	eventually(w.t, "readiness", func() bool { return len(w.Problems()) == 0 })
}

func (w *world) stop() {
	if w.Gateway != nil {
		w.Shutdown(0, 0)
		w.Gateway = nil
	}
}

// actor finds a node of the live tree. It is zero if there is none.
func (w *world) actor(path string) supervision.Node {
	for _, node := range flatten(w.Tree()) {
		if node.Path == path {
			return node
		}
	}
	return supervision.Node{}
}

func flatten(node supervision.Node) []supervision.Node {
	nodes := []supervision.Node{node}
	for _, child := range node.Children {
		nodes = append(nodes, flatten(child)...)
	}
	return nodes
}

func (w *world) request(to int, changes ...func(*messages.Request)) *messages.Request {
	r := &messages.Request{
		Account: "app", From: must(messages.ParseSender("Shop")), To: must(messages.ParseRecipient(number(to))),
		Content: messages.TextContent("Your code is 4821"),
		Return:  messages.Return{Via: messages.ViaCallback, On: messages.OnFinal, URL: w.hook.URL},
	}
	for _, change := range changes {
		change(r)
	}
	return r
}

func (w *world) try(r *messages.Request) messages.Decision {
	return must(w.Submit(w.t.Context(), []*messages.Request{r}, ""))[0]
}

// sendMany sends to n numbers from first on.
func (w *world) sendMany(first, n int, changes ...func(*messages.Request)) []messages.SourceID {
	w.t.Helper()
	requests, ids := make([]*messages.Request, n), make([]messages.SourceID, n)
	for i := range requests {
		requests[i] = w.request(first+i, changes...)
	}
	for i, d := range must(w.Submit(w.t.Context(), requests, "")) {
		if ids[i] = d.ID; d.Refusal != nil {
			w.t.Fatalf("refused: %v", d.Refusal)
		}
	}
	return ids
}

func (w *world) send(to int, changes ...func(*messages.Request)) messages.SourceID {
	w.t.Helper()
	return w.sendMany(to, 1, changes...)[0]
}

func (w *world) message(id messages.SourceID) *messages.Message {
	return must(w.Message(w.t.Context(), id))
}

func (w *world) awaitState(id messages.SourceID, state messages.State) {
	w.t.Helper()
	eventually(w.t, "the state "+state.String(), func() bool { return w.message(id).State == state })
}

func (w *world) history(id messages.SourceID) (states string) {
	for _, step := range w.message(id).History {
		if states += " " + step.State.String(); step.Reason != 0 {
			states += ":" + step.Reason.String()
		}
	}
	return states[1:]
}

// awaitEmpty waits until no queue has a row: nothing is left behind.
func (w *world) awaitEmpty() {
	w.t.Helper()
	eventually(w.t, "empty queues", func() bool { return len(must(w.store.Depths(w.t.Context()))) == 0 })
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
