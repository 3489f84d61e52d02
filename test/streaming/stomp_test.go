package streaming_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	ws "github.com/coder/websocket"

	"github.com/baton/baton/ingress/stomp"
	"github.com/baton/baton/test/stage"
)

const (
	connect = "CONNECT\naccept-version:1.1,1.2\nhost:x\n"
	login   = "login:" + stage.Account + "\npasscode:" + stage.Password + "\n"
	body    = `{"from":"Shop","to":"+99912345678","text":"hello"}`
)

type stomper struct{ socket }

func stompTo(t *testing.T, g *stage.Gateway, headers string) stomper {
	t.Helper()
	s := stomper{dial(t, g, stomp.Name, nil)}
	s.say(connect + login + headers + "\n\x00")
	s.expect(stomp.Connected)
	return s
}

func (s stomper) say(message string) {
	s.t.Helper()
	s.write(ws.MessageText, []byte(message))
}

func send(headers, body string) string {
	return "SEND\ndestination:/messages\n" + headers + "\n" + body + "\x00"
}

// next passes over heart-beats.
func (s stomper) next() (f *stomp.Frame) {
	s.t.Helper()
	for f == nil {
		_, message := s.read()
		if closure := (&stomp.Parser{MostBytes: 1 << 20}).Feed(message, func(got *stomp.Frame, _ int) { f = new(*got) }); closure != nil {
			s.t.Fatalf("%q: %v", message, closure)
		}
	}
	return f
}

func (s stomper) expect(command stomp.Command) *stomp.Frame {
	s.t.Helper()
	f := s.next()
	if f.Command != command {
		s.t.Fatalf("got %s %v, want %s", f.Command, f.Headers, command)
	}
	return f
}

// ask sends a frame that has no body, and expects its receipt next.
func (s stomper) ask(head string) *stomp.Frame {
	s.t.Helper()
	s.say(head + "receipt:r\n\n\x00")
	return s.expect(stomp.Receipt)
}

func (s stomper) expectError(code string, closure ws.StatusCode) *stomp.Frame {
	s.t.Helper()
	f := s.expect(stomp.Error)
	var problem struct{ Code string }
	stage.Check(s.t, json.Unmarshal(f.Body, &problem))
	same(s.t, "the code of "+f.Get("message"), problem.Code, code)
	same(s.t, "the close code of "+f.Get("message"), s.closeCode(), closure)
	return f
}

func TestSTOMPLogsInByFrameHeaderOrTicket(t *testing.T) {
	const foreign = "https://app.example"
	g := start(t, "origins: ["+foreign+"]", stage.Settings{})
	ambient := basic()
	ambient.Set("Origin", foreign)
	for _, c := range []struct {
		query, first string
		header       http.Header
		code         string
		closure      ws.StatusCode
	}{
		{first: connect + login},
		{first: "STOMP\naccept-version:1.2\n" + login, header: ambient},
		{first: connect, header: basic()},
		{first: connect, query: "?ticket=" + must(g.Ticket())},
		{first: connect, code: "unauthorized", closure: ws.StatusPolicyViolation},
		{first: connect, header: ambient, code: "unauthorized", closure: ws.StatusPolicyViolation},
		{first: connect + "login:app\npasscode:wrong\n", code: "unauthorized", closure: ws.StatusPolicyViolation},
		{first: connect + "login:other\n", header: basic(), code: "unauthorized", closure: ws.StatusPolicyViolation},
		{first: "CONNECT\naccept-version:1.0,1.1\n" + login, code: "invalid", closure: ws.StatusPolicyViolation},
		{first: connect + login + "heart-beat:soon\n", code: "invalid", closure: ws.StatusPolicyViolation},
		{first: "SEND\n" + login, code: "invalid", closure: ws.StatusInvalidFramePayloadData},
		{first: "SEND\n", header: basic(), code: "invalid", closure: ws.StatusInvalidFramePayloadData},
		{first: connect + login + "x:" + strings.Repeat("x", 5000) + "\n", code: "too_large", closure: ws.StatusMessageTooBig},
	} {
		conn, _ := try(t, g, stomp.Name, c.query, c.header)
		s := stomper{conn}
		if s.say(c.first + "\n\x00"); c.code != "" {
			s.expectError(c.code, c.closure)
		} else {
			same(t, "the version", s.expect(stomp.Connected).Get("version"), "1.2")
		}
	}
	unasked := stomper{dial(t, g, "", nil)}
	unasked.say(connect + login + "\n\x00")
	unasked.expect(stomp.Connected)
	_, status := try(t, g, stomp.Name, "", http.Header{"Origin": {"https://other.example"}})
	same(t, "the handshake from an unlisted origin", status, http.StatusForbidden)
}

func TestSTOMPSendsGoThroughTheGate(t *testing.T) {
	g := start(t, "", stage.Settings{Account: "senders: [Shop]"})
	s := stompTo(t, g, "")
	s.say(send("receipt:a\\c1\nidempotency-key:k\n", body))
	first := s.expect(stomp.Receipt)
	same(t, "the receipt", first.Get("receipt-id")+first.Get("state")+first.Get("parts")+first.Get("encoding"), "a:1queued1gsm")
	s.write(ws.MessageBinary, []byte(send("receipt:a\\c1\nidempotency-key:k\n", body)))
	same(t, "the id under the same key", s.expect(stomp.Receipt).Get("id"), first.Get("id"))

	// The ERROR is the last frame, so the SENDs around the refused one are answered before it.
	s.say(send("receipt:b\n", body) + send("receipt:c\n", strings.Replace(body, "Shop", "Bank", 1)) + send("receipt:d\n", body) + "DISCONNECT\nreceipt:e\n\n\x00")
	same(t, "the receipts", s.expect(stomp.Receipt).Get("receipt-id")+s.expect(stomp.Receipt).Get("receipt-id"), "bd")
	same(t, "what the error answers", s.expectError("sender_not_allowed", ws.StatusPolicyViolation).Get("receipt-id"), "c")
	same(t, "the events", len(g.Events(3)), 3)
}

func TestSTOMPWaitsWhereJSONWouldRefuse(t *testing.T) {
	const n = 300
	g := start(t, "in_flight: 4, queue: 8", stage.Settings{})
	s := stompTo(t, g, "")
	s.say(strings.Repeat(send("", body), n) + "DISCONNECT\nreceipt:all\n\n\x00")
	same(t, "the receipt", s.expect(stomp.Receipt).Get("receipt-id"), "all")
	same(t, "the close code", s.closeCode(), ws.StatusNormalClosure)
	same(t, "the events", len(g.Events(n)), n)
}

func TestABadSTOMPFrameGetsAnErrorAndACloseCode(t *testing.T) {
	g := start(t, "max_frame: 1KiB", stage.Settings{})
	const subscribe = "SUBSCRIBE\nid:1\ndestination:/events\n"
	for closure, cases := range map[ws.StatusCode]map[string]string{
		ws.StatusInvalidFramePayloadData: {
			"SEND\nno colon\n\n\x00": "invalid", "SEND\na:\\t\n\n\x00": "invalid", "SEND\x00": "invalid", send("content-length:3\n", body): "invalid",
		},
		ws.StatusMessageTooBig: {
			send("", strings.Repeat(" ", 1024)): "too_large", "SEND\ncontent-length:999999999999\n\n": "too_large", send(strings.Repeat("a:b\n", 40), body): "too_large",
		},
		ws.StatusPolicyViolation: {
			"HELLO\n\n\x00": "invalid", connect + "\n\x00": "invalid", "BEGIN\ntransaction:1\n\n\x00": "invalid", send("transaction:1\n", body): "invalid",
			"SEND\ndestination:/queue/sms\n\n" + body + "\x00": "invalid", send("", "hello"): "invalid", send("idempotency-key:\n", body): "invalid",
			send("", `{"\u0000":1}`): "invalid", send("receipt:"+strings.Repeat("r", 129)+"\n", body): "invalid",
			"ACK\nid:1\n\n\x00": "invalid", "UNSUBSCRIBE\nid:1\n\n\x00": "invalid", subscribe + "\nbody\x00": "invalid",
			subscribe + "\n\x00" + subscribe + "\n\x00": "invalid", subscribe + "ack:never\n\n\x00": "invalid", subscribe + "prefetch-count:0\n\n\x00": "invalid",
			"SUBSCRIBE\nid:1\ndestination:/events/a\n\n\x00": "invalid", "SUBSCRIBE\nid:1\ndestination:/events/a/b\nack:client\n\n\x00": "invalid",
			subscribe + "after:1\n\n\x00": "cursor_gone",
		},
	} {
		for message, code := range cases {
			t.Run(fmt.Sprintf("%.50q", message), func(t *testing.T) {
				s := stompTo(t, g, "")
				s.say(message)
				s.expectError(code, closure)
			})
		}
	}
}

func TestSTOMPHeartBeatsGoBothWays(t *testing.T) {
	t.Parallel()
	_, first := stompTo(t, start(t, "", stage.Settings{}), "heart-beat:0,1\n").read()
	same(t, "the first message", string(first), "\n")
	silent := stompTo(t, start(t, "heartbeat: 1s", stage.Settings{}), "heart-beat:1,0\n")
	same(t, "why a silent client is closed", silent.expectError("unavailable", ws.StatusTryAgainLater).Get("message"), "the client's CONNECT or heart-beats did not come")
}

func TestShutdownEndsSTOMPConnections(t *testing.T) {
	g := start(t, "", stage.Settings{})
	s, unknown := stompTo(t, g, ""), dial(t, g, stomp.Name, nil)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		g.Shutdown()
	}()
	s.expectError("unavailable", ws.StatusGoingAway)
	same(t, "the close code of one that had not logged in", unknown.closeCode(), -1)
	<-stopped
}

func cursorOf(f *stomp.Frame) int { return must(strconv.Atoi(f.Get("cursor"))) }
