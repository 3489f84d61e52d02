// These tests reach every ingress over real sockets, on a gateway with the memory store and a simulated carrier.
package ingress_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/ingress/admin"
	"github.com/baton/baton/ingress/httpapi"
	"github.com/baton/baton/ingress/kannel"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/smppserver"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/embedded"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/providers/smppclient"
)

const (
	patience  = 15 * time.Second
	password  = "pw-of-app"
	recipient = "99912345678"
	token     = "an-admin-token"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type settings struct {
	actors.Config
	carrier simulator.Options
	smpp    smppserver.Options
	token   string

	statusPassword string
}

type gateway struct {
	*actors.Gateway
	t                 *testing.T
	http, admin, smpp string // addresses
	client            *http.Client
	store             *stallingStore
	carrier           *simulator.Carrier
	submits           chan *simulator.Submit
	log               lockedBuffer
	shutdown          func()
}

// start runs a gateway with the accounts app and other. Its providers are first and second, on one carrier.
func start(t *testing.T, changes ...func(*settings)) *gateway {
	t.Helper()
	g := &gateway{t: t, submits: make(chan *simulator.Submit, 20_000), client: &http.Client{Transport: new(http.Transport), Timeout: patience}}
	loopback := []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	s := settings{token: token, Config: actors.Config{Log: zerolog.New(&g.log), Settings: actors.Settings{
		Accounts: []accounts.Account{{Name: "app", Password: password, CallbackAllow: loopback}, {Name: "other", Password: password}},
		Routes:   []routing.Rule{{ToPrefix: []string{"999"}, Route: route("first")}},
	}}}
	for _, change := range changes {
		change(&s)
	}
	g.startCarrier(&s)
	memory := must(embedded.OpenMemory(256<<20, s.Log))
	g.store = &stallingStore{Store: memory}
	s.Store = g.store

	tokens := new(listener.Tokens)
	if s.token != "" {
		tokens.Set([]listener.Token{{Name: "admin", Secret: s.token, Scope: listener.FullScope}})
	}
	public, private, binds := listen(t), listen(t), listen(t)
	g.Gateway, g.http, g.admin, g.smpp = actors.New(s.Config), public.Addr().String(), private.Addr().String(), binds.Addr().String()
	g.Start(
		httpapi.New(g.Gateway, public, s.Log, kannel.Routes(g.Gateway, "", declaredTLVs...), kannel.StatusRoutes(g.Gateway, s.statusPassword)),
		admin.New(g.Gateway, private, admin.Options{Tokens: tokens, Log: s.Log}, kannel.StatusRoutes(g.Gateway, s.statusPassword)),
		smppserver.New(g.Gateway, binds, s.smpp),
	)
	g.shutdown = sync.OnceFunc(func() { g.Shutdown(0, 100*time.Millisecond) })
	t.Cleanup(func() {
		g.client.CloseIdleConnections()
		g.shutdown()
		equal(t, "closing the store", memory.Close(), nil)
	})
	until(t, "the gateway is ready", func() bool { return len(g.Problems()) == 0 && g.carrier.Counters().Bound == 2 })
	return g
}

func (g *gateway) startCarrier(s *settings) {
	decide := s.carrier.OnSubmit
	s.carrier.OnSubmit = func(submit *simulator.Submit) simulator.Verdict {
		if g.submits <- submit; decide != nil {
			return decide(submit)
		}
		return submit.Planned
	}
	g.carrier = simulator.Start(listen(g.t), s.carrier)
	g.t.Cleanup(g.carrier.Close)
	for _, name := range []messages.ProviderName{"first", "second"} {
		provider := smppclient.New(smppclient.Config{Address: g.carrier.Addr(), SystemID: string(name), Window: 100})
		s.Destinations = append(s.Destinations, worker.Destination{Name: name, Provider: provider})
	}
}

func route(providers ...messages.ProviderName) messages.Route {
	return messages.Route{Providers: providers, Strategy: messages.Failover}
}

func answering(v simulator.Verdict) func(*settings) {
	return func(s *settings) { s.carrier.OnSubmit = func(*simulator.Submit) simulator.Verdict { return v } }
}

// roomFor makes a gateway that is full after n messages.
func roomFor(n int64) func(*settings) {
	return func(s *settings) { s.Limits.Pending, s.carrier.Unanswered = n, 1 }
}

func listen(t *testing.T) net.Listener {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = l.Close() })
	return l
}

// stallingStore is a store whose commits can be kept waiting, as by a slow disk.
type stallingStore struct {
	persistence.Store
	mu      sync.Mutex
	waiting chan struct{}
	resume  chan struct{}
}

// stall holds commits until resume is called. The channel tells of the first that waits.
func (s *stallingStore) stall(t *testing.T) (waiting <-chan struct{}, resume func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting, s.resume = make(chan struct{}, 1), make(chan struct{})
	resume = sync.OnceFunc(func() { close(s.resume) })
	t.Cleanup(resume)
	return s.waiting, resume
}

func (s *stallingStore) Commit(ctx context.Context, b *persistence.Batch) (persistence.Outcome, error) {
	s.mu.Lock()
	waiting, resume := s.waiting, s.resume
	s.waiting = nil
	s.mu.Unlock()
	if waiting != nil {
		close(waiting)
		<-resume
	}
	return s.Store.Commit(ctx, b)
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

// document is a JSON object.
type document map[string]any

func (d document) text(name string) string {
	s, _ := d[name].(string)
	return s
}

func (d document) list(name string) (list []document) {
	items, _ := d[name].([]any)
	for _, item := range items {
		list = append(list, item.(map[string]any))
	}
	return list
}

func column(list []document, name string) (values []string) {
	for _, d := range list {
		values = append(values, d.text(name))
	}
	return values
}

type answer struct {
	document
	status int
	header http.Header
	body   string
}

type option func(*http.Request)

func as(account string) option { return func(r *http.Request) { r.SetBasicAuth(account, password) } }

func header(name string, values ...string) option {
	return func(r *http.Request) { r.Header[name] = values }
}

// do makes a request such as "GET /readyz".
func (g *gateway) do(address, request, body string, options ...option) answer {
	g.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r := must(http.NewRequest(method, "http://"+address+path, strings.NewReader(body)))
	for _, apply := range options {
		apply(r)
	}
	response, err := g.client.Do(r)
	if err != nil {
		g.t.Errorf("%s: %v", request, err)
		return answer{}
	}
	defer response.Body.Close()
	a := answer{status: response.StatusCode, header: response.Header, body: string(must(io.ReadAll(response.Body)))}
	if strings.HasSuffix(a.header.Get("Content-Type"), "json") && a.body != "" {
		equal(g.t, "parsing the answer", json.Unmarshal([]byte(a.body), &a.document), nil)
	}
	return a
}

func (g *gateway) api(request, body string, options ...option) answer {
	g.t.Helper()
	return g.do(g.http, request, body, append([]option{as("app")}, options...)...)
}

func (g *gateway) operate(request, body string) answer {
	g.t.Helper()
	return g.do(g.admin, request, body, header("Authorization", "Bearer "+token))
}

// submission is a valid body with more fields, each of which ends in a comma.
func submission(more string) string {
	return `{` + more + `"from":"Shop","to":"+` + recipient + `","text":"hello"}`
}

func (g *gateway) send(body string, options ...option) (id string) {
	g.t.Helper()
	a := g.api("POST /v1/messages", body, options...)
	if a.status != http.StatusAccepted {
		g.t.Errorf("sending: %d %s", a.status, a.body)
	}
	return a.text("id")
}

func (g *gateway) awaitState(id, state string) (a answer) {
	g.t.Helper()
	until(g.t, "the message is "+state, func() bool {
		a = g.api("GET /v1/messages/"+id, "")
		return a.text("state") == state
	})
	return a
}

// sentNothing shows that the carrier has had no further message, by sending one that would have come after it.
func (g *gateway) sentNothing() {
	g.t.Helper()
	g.send(`{"from":"Marker","to":"9990","text":"."}`)
	equal(g.t, "the next sender at the carrier", next(g.t, g.submits).From.Value, "Marker")
}

// hook is a client's callback server. It gives each request's target and body.
func hook(t *testing.T) (url string, calls chan [2]string) {
	calls = make(chan [2]string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close")
		calls <- [2]string{r.RequestURI, string(must(io.ReadAll(r.Body)))}
	}))
	t.Cleanup(server.Close)
	return server.URL, calls
}

func isProblem(t *testing.T, a answer, status int, code, field string) {
	t.Helper()
	equal(t, "the problem in "+a.body,
		[]any{a.status, a.header.Get("Content-Type"), a.document["status"], a.text("code"), a.text("field")},
		[]any{status, "application/problem+json", float64(status), code, field})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q is not in %q", want, got)
	}
}

func near(t *testing.T, what string, got, want time.Duration) {
	t.Helper()
	if (got - want).Abs() > 30*time.Second {
		t.Errorf("%s: got %v, want about %v", what, got, want)
	}
}

func next[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}
