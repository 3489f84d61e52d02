// Package stage sets a whole gateway and a simulated carrier up for tests that see them only from outside.
package stage

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
)

const (
	// Patience is how long a test waits for what should happen.
	Patience = 30 * time.Second

	// AnyPort is a listening address on loopback.
	AnyPort = "127.0.0.1:0"

	// Account is the gateway's one client.
	Account = "app"

	// Password is for HTTP and SMPP alike.
	Password = "secret12"

	adminToken = "a-token-for-the-tests"
)

// Settings are what a test adds to the configuration. Each is YAML, and all but More are the inside of a { } mapping.
type Settings struct {
	Account, Provider, Link string
	More                    string // top-level lines
}

const configuration = `http: {listen: %[1]q}
smpp: {listen: %[1]q}
admin: {listen: %[1]q, token: %s}
accounts: [{name: %s, password: %s, %s}]
providers: [{name: carrier, smpp: {address: %q, system_id: gw, password: pw, %s}, %s}]
routes: [{providers: [carrier]}]
%s
`

// Gateway runs on the embedded store until its test ends.
type Gateway struct {
	app.Addresses
	t      testing.TB
	client http.Client
	log    string // the path of a copy
	app    *app.App
}

// StartGateway runs a gateway whose one provider is at the address.
func StartGateway(t testing.TB, carrier string, s Settings) *Gateway {
	t.Helper()
	source := fmt.Sprintf(configuration, AnyPort, adminToken, Account, Password, s.Account, carrier, s.Link, s.Provider, s.More)
	c, err := config.Load(WriteFile(t, "baton.yaml", []byte(source)))
	Check(t, err)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	Check(t, err)
	t.Cleanup(func() { log.Close() })
	a, err := app.Start(c, app.Options{Log: zerolog.New(io.MultiWriter(t.Output(), log)).Level(zerolog.WarnLevel)})
	Check(t, err)
	g := &Gateway{Addresses: a.Addresses, t: t, app: a, log: log.Name(), client: http.Client{Transport: new(http.Transport), Timeout: Patience}}
	t.Cleanup(g.Shutdown)
	Check(t, a.AwaitReady(Patient(t)))
	return g
}

// Shutdown stops the gateway gracefully. It may be repeated.
func (g *Gateway) Shutdown() {
	g.t.Helper()
	g.client.CloseIdleConnections()
	Check(g.t, g.app.Shutdown())
}

// Log is the warnings and errors so far.
func (g *Gateway) Log() string {
	g.t.Helper()
	lines, err := os.ReadFile(g.log)
	Check(g.t, err)
	return string(lines)
}

// Message is a request to the JSON API.
type Message struct {
	From     string `json:"from"`
	To       string `json:"to"`
	Text     string `json:"text"`
	Validity string `json:"validity,omitempty"`
}

// Send submits a message, and returns its id.
func (g *Gateway) Send(m Message) string {
	g.t.Helper()
	body, err := json.Marshal(m)
	Check(g.t, err)
	var answer struct{ ID string }
	g.call(http.MethodPost, g.HTTP, "/v1/messages", body, &answer)
	return answer.ID
}

// Ticket opens one WebSocket. It returns its error, so that a handler may call it.
func (g *Gateway) Ticket() (string, error) {
	var answer struct{ Ticket string }
	err := g.try(http.MethodPost, g.HTTP, "/v1/ws/tickets", nil, &answer)
	return answer.Ticket, err
}

// Event is a final state, or an inbound message.
type Event struct {
	Type, ID, State, Reason, From, To, Text string
	Code                                    string `json:"error_code"`
	Parts                                   int
	Incomplete                              bool
}

// Events waits until the account's stream holds at least n, and returns all that it holds.
func (g *Gateway) Events(n int) []Event {
	g.t.Helper()
	var page struct{ Events []Event }
	Eventually(g.t, func() error {
		if g.call(http.MethodGet, g.HTTP, "/v1/events?limit=1000", nil, &page); len(page.Events) < n {
			return fmt.Errorf("%d of %d events: %+v", len(page.Events), n, page.Events)
		}
		return nil
	})
	return page.Events
}

// Inspect reads a document of the admin API.
func (g *Gateway) Inspect(path string, into any) {
	g.t.Helper()
	g.call(http.MethodGet, g.Admin, path, nil, into)
}

// Get reads a document of the JSON API.
func (g *Gateway) Get(path string, into any) {
	g.t.Helper()
	g.call(http.MethodGet, g.HTTP, path, nil, into)
}

// Metrics is a scrape.
func (g *Gateway) Metrics() string {
	g.t.Helper()
	page, err := g.fetch(http.MethodGet, g.Admin, "/metrics", nil)
	Check(g.t, err)
	return string(page)
}

func (g *Gateway) call(method, address, path string, body []byte, into any) {
	g.t.Helper()
	Check(g.t, g.try(method, address, path, body, into))
}

func (g *Gateway) try(method, address, path string, body []byte, into any) error {
	answer, err := g.fetch(method, address, path, body)
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, into)
}

func (g *Gateway) fetch(method, address, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequest(method, "http://"+address+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if request.SetBasicAuth(Account, Password); address == g.Admin {
		request.Header.Set("Authorization", "Bearer "+adminToken)
	}
	response, err := g.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s", method, path, answer)
	}
	return answer, nil
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Patient ends after Patience, or when the test has been cleaned up.
func Patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	t.Cleanup(cancel)
	return ctx
}

// Eventually asks until there is no error. It is for what gives no signal, such as an API that can only be polled.
func Eventually(t testing.TB, ask func() error) {
	t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(10 * time.Millisecond) {
		if err := ask(); err == nil || time.Now().After(deadline) {
			Check(t, err)
			return
		}
	}
}

// Listen takes a free port on loopback.
func Listen(t testing.TB) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", AnyPort)
	Check(t, err)
	return l
}

var lastPort atomic.Int32

// StableAddress is for a server that cannot take port 0, or must come back on the same port.
// It is below the ephemeral ports, so that no connection takes it while the server is down.
func StableAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", 20_000+(os.Getpid()*97+int(lastPort.Add(1)))%12_000)
		if l, err := net.Listen("tcp", address); err == nil {
			_ = l.Close()
			return address
		}
	}
}

// WriteFile makes a file in a directory of its own, and returns its path.
func WriteFile(t testing.TB, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Check(t, os.WriteFile(path, content, 0o600))
	return path
}
