// Package streaming_test runs the optional subprotocols against a whole gateway.
package streaming_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	ws "github.com/coder/websocket"
	"go.uber.org/goleak"

	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// start runs a gateway with every subprotocol on. The budgets are the inside of the websocket mapping.
func start(t *testing.T, budgets string, s stage.Settings) *stage.Gateway {
	t.Helper()
	s.Link, s.More = "window: 100", s.More+"\nwebsocket: {protocols: [cbor, proto, stomp], "+budgets+"}"
	return stage.StartGateway(t, stage.StartCarrier(t, simulator.Options{}).Addr(), s)
}

func basic() http.Header {
	return http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(stage.Account+":"+stage.Password))}}
}

type socket struct {
	*ws.Conn
	t *testing.T
}

func try(t *testing.T, g *stage.Gateway, protocol, query string, h http.Header) (_ socket, status int) {
	t.Helper()
	options := &ws.DialOptions{HTTPHeader: h, Subprotocols: strings.Fields(protocol), HTTPClient: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	conn, response, err := ws.Dial(stage.Patient(t), "ws://"+g.HTTP+"/v1/ws"+query, options) //nolint:bodyclose // Dial closes it
	if response == nil {
		t.Fatal(err)
	} else if err == nil {
		t.Cleanup(func() { _ = conn.CloseNow() })
	}
	return socket{conn, t}, response.StatusCode
}

func dial(t *testing.T, g *stage.Gateway, protocol string, h http.Header) socket {
	t.Helper()
	s, status := try(t, g, protocol, "", h)
	if status != http.StatusSwitchingProtocols {
		t.Fatalf("the handshake got %d", status)
	}
	return s
}

func (s socket) write(kind ws.MessageType, message []byte) {
	s.t.Helper()
	stage.Check(s.t, s.Write(stage.Patient(s.t), kind, message))
}

func (s socket) read() (ws.MessageType, []byte) {
	s.t.Helper()
	kind, message, err := s.Read(stage.Patient(s.t))
	stage.Check(s.t, err)
	return kind, message
}

// closeCode expects no more messages.
func (s socket) closeCode() ws.StatusCode {
	s.t.Helper()
	_, message, err := s.Read(stage.Patient(s.t))
	if err == nil {
		s.t.Fatalf("got %q in place of the close frame", message)
	}
	return ws.CloseStatus(err)
}
