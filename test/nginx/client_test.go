//go:build unix

package nginx_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/baton/baton/test/stage"
)

const subprotocol = "baton.v1.json"

func basic() http.Header {
	return http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(stage.Account+":"+stage.Password))}}
}

func (p *proxy) call(method, path string, header http.Header, body string) (status int, answer []byte) {
	p.t.Helper()
	request, err := http.NewRequestWithContext(stage.Patient(p.t), method, p.url+path, strings.NewReader(body))
	stage.Check(p.t, err)
	request.Header = header
	response, err := p.client.Do(request)
	stage.Check(p.t, err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	stage.Check(p.t, err)
	return response.StatusCode, answer
}

func (p *proxy) ticket() string {
	p.t.Helper()
	var issued struct{ Ticket string }
	if status, answer := p.call(http.MethodPost, "/v1/ws/tickets", basic(), ""); json.Unmarshal(answer, &issued) != nil || issued.Ticket == "" {
		p.t.Fatalf("no ticket: %d %s", status, answer)
	}
	return issued.Ticket
}

// socket speaks the wire format itself, and shares no code with the gateway.
type socket struct {
	*websocket.Conn
	t *testing.T
}

type frame struct {
	Type, ID string
	Payload  struct{ ID, State string }
}

// dial returns once the gateway has said hello.
func (p *proxy) dial(query string, header http.Header) (socket, error) {
	options := &websocket.DialOptions{HTTPClient: p.client, HTTPHeader: header, Subprotocols: []string{subprotocol}}
	conn, _, err := websocket.Dial(stage.Patient(p.t), p.url+"/v1/ws"+query, options) //nolint:bodyclose // Dial closes it
	if err != nil {
		return socket{}, err
	}
	p.t.Cleanup(func() { _ = conn.CloseNow() })
	if conn.Subprotocol() != subprotocol {
		return socket{}, fmt.Errorf("the subprotocol is %q", conn.Subprotocol())
	}
	s := socket{conn, p.t}
	_, err = s.await("hello")
	return s, err
}

func (p *proxy) connect(query string, header http.Header) socket {
	p.t.Helper()
	s, err := p.dial(query, header)
	stage.Check(p.t, err)
	return s
}

func (s socket) send(text string) {
	s.t.Helper()
	stage.Check(s.t, s.Write(stage.Patient(s.t), websocket.MessageText, []byte(text)))
}

// await passes over frames of other types.
func (s socket) await(kind string) (frame, error) {
	for ctx := stage.Patient(s.t); ; {
		var f frame
		if err := wsjson.Read(ctx, s.Conn, &f); err != nil || f.Type == kind {
			return f, err
		}
	}
}

// expect reads until it has a frame of each type, in whatever order they come.
func (s socket) expect(kinds ...string) map[string]frame {
	s.t.Helper()
	got := map[string]frame{}
	for ctx := stage.Patient(s.t); len(got) < len(kinds); {
		var f frame
		if stage.Check(s.t, wsjson.Read(ctx, s.Conn, &f)); slices.Contains(kinds, f.Type) {
			got[f.Type] = f
		}
	}
	return got
}

// end is why the connection ended.
func (s socket) end() error {
	_, err := s.await("no frame has this type")
	return err
}
