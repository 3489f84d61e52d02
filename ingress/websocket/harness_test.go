package websocket_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	ws "github.com/coder/websocket"
	"github.com/go-json-experiment/json"
	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/ingress/admin"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/httpapi"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/websocket"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/embedded"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/providers/smppclient"
	"github.com/baton/baton/test/stage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// node is a gateway with the accounts app and other, on the memory store. Its admin route is on its one listener.
type node struct {
	*actors.Gateway
	t        *testing.T
	server   *websocket.Server
	address  string
	admin    string
	shutdown func()
	onCommit atomic.Pointer[func()] // called before the next
}

func startNode(t *testing.T, o websocket.Options) *node {
	return startNodeOver(t, listener.Transport{}, o)
}

func startNodeOver(t *testing.T, transport listener.Transport, o websocket.Options) *node {
	store, err := embedded.OpenMemory(64<<20, zerolog.Nop())
	stage.Check(t, err)
	carrier, l := stage.StartCarrier(t, simulator.Options{}), transport.Over(stage.Listen(t))
	n := &node{t: t, address: l.Addr().String()}
	n.Gateway = actors.New(actors.Config{
		Store: hookedStore{store, &n.onCommit}, Settings: actors.Settings{
			Accounts:     []accounts.Account{{Name: "app", Password: "pw"}, {Name: "other", Password: "pw"}},
			Routes:       []routing.Rule{{Route: messages.Route{Providers: []messages.ProviderName{"carrier"}, Strategy: messages.Failover}}},
			Destinations: []worker.Destination{{Name: "carrier", Provider: smppclient.New(smppclient.Config{Address: carrier.Addr(), SystemID: "gw", Window: 100})}},
		}})
	n.server = websocket.New(n.Gateway, o)
	private, operator := stage.Listen(t), admin.Options{Tokens: new(listener.Tokens), Sockets: n.server}
	t.Cleanup(func() { private.Close() })
	operator.Tokens.Set([]listener.Token{{Name: "admin", Secret: "token", Scope: listener.FullScope}})
	n.admin = private.Addr().String()
	n.Start(httpapi.New(n.Gateway, l, zerolog.Nop(), n.server.Routes), admin.New(n.Gateway, private, operator), n.server.Ref)
	n.shutdown = sync.OnceFunc(func() { n.Shutdown(0, time.Second) })
	t.Cleanup(func() {
		n.shutdown()
		stage.Check(t, store.Close())
		same(t, "the bytes still lent", n.server.Status().BufferBytes, 0)
	})
	n.until("it is ready", func() bool { return len(n.Problems()) == 0 })
	return n
}

type hookedStore struct {
	persistence.Store
	hook *atomic.Pointer[func()]
}

func (s hookedStore) Commit(ctx context.Context, b *persistence.Batch) (persistence.Outcome, error) {
	if hook := s.hook.Swap(nil); hook != nil {
		(*hook)()
	}
	return s.Store.Commit(ctx, b)
}

func (n *node) until(what string, holds func() bool) {
	n.t.Helper()
	for deadline := time.Now().Add(stage.Patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			n.t.Fatalf("waited in vain until %s", what)
		}
	}
}

func loginOf(account string) http.Header {
	return http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(account+":pw"))}}
}

func with(h http.Header, name, value string) http.Header {
	h.Set(name, value)
	return h
}

func (n *node) call(method, path, body string, h http.Header, into any) (status int) {
	n.t.Helper()
	address := n.address
	if strings.HasPrefix(path, "/admin") {
		address = n.admin
	}
	r, err := http.NewRequestWithContext(stage.Patient(n.t), method, "http://"+address+path, strings.NewReader(body))
	stage.Check(n.t, err)
	r.Header, r.Close = h, true
	response, err := http.DefaultClient.Do(r)
	stage.Check(n.t, err)
	defer response.Body.Close()
	stage.Check(n.t, json.UnmarshalRead(response.Body, into))
	return response.StatusCode
}

type peer struct {
	*ws.Conn
	t *testing.T
}

func (n *node) try(query, protocol string, h http.Header) (_ peer, status int) {
	n.t.Helper()
	options := &ws.DialOptions{HTTPHeader: h, Subprotocols: strings.Fields(cmp.Or(protocol, frames.JSONProtocol))}
	conn, response, err := ws.Dial(stage.Patient(n.t), "ws://"+n.address+"/v1/ws"+query, options) //nolint:bodyclose // Dial closes it
	if response == nil {
		n.t.Fatal(err)
	} else if err == nil {
		n.t.Cleanup(func() { _ = conn.CloseNow() })
	}
	return peer{conn, n.t}, response.StatusCode
}

func (n *node) connect(account string) peer {
	n.t.Helper()
	p, status := n.try("", "", loginOf(account))
	if status != http.StatusSwitchingProtocols {
		n.t.Fatalf("the handshake got %d", status)
	}
	p.await("hello")
	return p
}

type received struct {
	Type    string `json:"type"`
	ID      string `json:"id"`
	Payload struct {
		ID     string `json:"id"`
		Code   string `json:"code"`
		Cursor int    `json:"cursor,string"`
	} `json:"payload"`
}

func (p peer) say(message string) {
	p.t.Helper()
	stage.Check(p.t, p.Write(stage.Patient(p.t), ws.MessageText, []byte(message)))
}

func bodyWith(more string) string {
	return `{` + more + `"from":"Shop","to":"+99912345678","text":"hello"}`
}

func (p peer) submit(id, more string) {
	p.t.Helper()
	p.say(`{"type":"submit","id":"` + id + `","payload":` + bodyWith(more) + `}`)
}

func (p peer) await(kinds ...string) received {
	p.t.Helper()
	for ctx := stage.Patient(p.t); ; {
		var f received
		_, message, err := p.Read(ctx)
		stage.Check(p.t, err)
		if stage.Check(p.t, json.Unmarshal(message, &f)); slices.Contains(kinds, f.Type) {
			return f
		}
	}
}

func (p peer) closeCode() ws.StatusCode {
	for ctx := stage.Patient(p.t); ; {
		if _, _, err := p.Read(ctx); err != nil {
			return ws.CloseStatus(err)
		}
	}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
