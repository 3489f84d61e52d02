package websocket_test

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	ws "github.com/coder/websocket"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/dialogue"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/websocket"
	"github.com/baton/baton/test/stage"
)

func TestEveryEventComesInOrderThroughASmallQueue(t *testing.T) {
	const count = 300
	n := startNode(t, websocket.Options{Budgets: dialogue.Budgets{Queue: 8}})
	live := n.connect("app")
	live.say(`{"type":"subscribe"}`)
	start := live.await("subscribed").Payload.Cursor
	for i := range count {
		live.submit(strconv.Itoa(i), "")
	}
	for i := range count {
		same(t, "the live cursor", live.await("event").Payload.Cursor, start+i+1)
	}
	late := n.connect("app")
	late.say(`{"type":"subscribe","payload":{"after":"` + strconv.Itoa(start+100) + `"}}`)
	for i := 100; i < count; i++ {
		same(t, "the replayed cursor", late.await("event").Payload.Cursor, start+i+1)
	}
	same(t, "where it caught up", late.await("caught_up").Payload.Cursor, start+count)
	late.say(`{"type":"subscribe","payload":{"after":"9999"}}`)
	same(t, "a cursor of another stream", late.await("error").Payload.Code, "cursor_gone")

	var status websocket.Status
	same(t, "without the token", n.call("GET", "/admin/websockets", "", http.Header{}, new(struct{})), 401)
	n.call("GET", "/admin/websockets", "", http.Header{"Authorization": {"Bearer token"}}, &status)
	if len(status.Connections) != 2 || status.Dropped != 0 || status.Overflows == 0 || status.Connections[1].Queue.Peak > 8 {
		t.Errorf("the admin API shows %+v", status)
	}
	n.until("idle connections hold no buffer", func() bool { return n.server.Status().BufferBytes == 0 })
}

// The buffer is given back when a read times out, which must leave TLS in working order.
func TestAConnectionOverTLSGoesIdleAndOn(t *testing.T) {
	certificate, err := tls.LoadX509KeyPair(stage.Certificate(t))
	stage.Check(t, err)
	n := startNodeOver(t, listener.Transport{TLS: &tls.Config{Certificates: []tls.Certificate{certificate}}}, websocket.Options{})
	roots := x509.NewCertPool()
	roots.AddCert(certificate.Leaf)
	conn, _, err := ws.Dial(stage.Patient(t), "wss://"+n.address+"/v1/ws", &ws.DialOptions{ //nolint:bodyclose // Dial closes it
		HTTPClient: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}},
		HTTPHeader: loginOf("app"), Subprotocols: []string{frames.JSONProtocol},
	})
	stage.Check(t, err)
	p := peer{conn, t}
	for range 2 {
		p.submit("1", strings.Repeat(" ", 100_000))
		p.await("accepted")
		n.until("it holds no buffer", func() bool { return n.server.Status().BufferBytes == 0 })
	}
	go n.shutdown()
	same(t, "the code", p.closeCode(), 1001)
}

func TestAKeyIsTheSameOverHTTPAndWebSocket(t *testing.T) {
	n := startNode(t, websocket.Options{})
	var first struct {
		ID string `json:"id"`
	}
	same(t, "the status", n.call("POST", "/v1/messages", bodyWith(""), with(loginOf("app"), "Idempotency-Key", "k"), &first), 202)
	p := n.connect("app")
	p.submit("1", `"idempotency_key":"k",`)
	same(t, "the id", p.await("accepted").Payload.ID, first.ID)
	p.submit("2", `"idempotency_key":"k","reference":"other",`)
	same(t, "the refusal", p.await("refused").Payload.Code, "idempotency_key_reused")
	p.submit("3", `"idempotency_key":"twice",`)
	p.submit("4", `"idempotency_key":"twice",`)
	same(t, "a key sent twice at once", p.await("accepted").Payload.ID, p.await("accepted").Payload.ID)
}

func TestHandshakes(t *testing.T) {
	const friend = "https://app.example"
	n := startNode(t, websocket.Options{Origins: []string{friend}, Budgets: dialogue.Budgets{Connections: 2}})
	var issued struct {
		Ticket string `json:"ticket"`
	}
	same(t, "a ticket for a foreign page", n.call("POST", "/v1/ws/tickets", "", with(loginOf("app"), "Origin", friend), &issued), 403)
	same(t, "a ticket", n.call("POST", "/v1/ws/tickets", "", loginOf("app"), &issued), 200)
	ticket := "?ticket=" + issued.Ticket
	same(t, "a plain GET", n.call("GET", "/v1/ws"+ticket, "", http.Header{}, new(struct{})), 426)
	for _, c := range []struct {
		what, query, protocol string
		header                http.Header
		want                  int
	}{
		{"no credentials", "", "", nil, 401},
		{"a stranger's page", ticket, "", http.Header{"Origin": {"https://other.example"}}, 403},
		{"an unknown subprotocol", ticket, "baton.v2.json", nil, 400},
		{"no subprotocol", ticket, " ", nil, 400},
		{"a password from a listed page", "", "", with(loginOf("app"), "Origin", friend), 403},
		{"the ticket, still unused", ticket, "baton.v2.json baton.v1.json", http.Header{"Origin": {friend}}, 101},
		{"the ticket again", ticket, "", loginOf("app"), 401},
		{"a password from the listener's own page", "", "", with(loginOf("app"), "Origin", "http://"+n.address), 101},
		{"a third connection", "", "", loginOf("app"), 429},
		{"another account", "", "", loginOf("other"), 101},
	} {
		_, status := n.try(c.query, c.protocol, c.header)
		same(t, c.what, status, c.want)
	}
}

func TestCloseCodes(t *testing.T) {
	n := startNode(t, websocket.Options{Budgets: dialogue.Budgets{FrameBytes: 1024, Connections: 1}})
	bystander := n.connect("other")
	ping := func(size int) string { return `{"type":"ping"` + strings.Repeat(" ", size-15) + `}` }
	for _, c := range []struct {
		what  string
		cause func(peer)
		want  ws.StatusCode
	}{
		{"binary", func(p peer) { stage.Check(t, p.Write(t.Context(), ws.MessageBinary, []byte("{}"))) }, 1003},
		{"not JSON", func(p peer) { p.say("hello") }, 1007},
		{"too big", func(p peer) { p.say(ping(1024)); p.await("pong"); p.say(ping(1025)) }, 1009},
		{"too deep", func(p peer) { p.say(`{"payload":` + strings.Repeat("[", 50)) }, 1009},
		{"revoked", func(peer) {
			n.Accounts().Update([]accounts.Account{{Name: "other", Password: "pw"}})
			n.server.DropRevoked()
			n.Accounts().Update([]accounts.Account{{Name: "app", Password: "pw"}, {Name: "other", Password: "pw"}})
		}, 1008},
		{"its actor fails", func(peer) { n.Restart("/ingress/websocket/" + n.server.Status().Connections[0].Peer) }, 1012},
	} {
		p := n.connect("app")
		c.cause(p)
		same(t, c.what, p.closeCode(), c.want)
		n.until("its seat is free", func() bool { return len(n.server.Status().Connections) == 1 })
	}
	bystander.say(ping(15))
	bystander.await("pong")
	n.Restart("/ingress/websocket")
	same(t, "the parent fails", bystander.closeCode(), 1012)
	stage.Check(t, n.connect("app").Close(ws.StatusNormalClosure, ""))
}

func TestAHandshakeThatAReloadOvertakesIsClosed(t *testing.T) {
	n := startNode(t, websocket.Options{})
	ticket, err := n.Ticket(t.Context(), n.Accounts().Find("app"))
	stage.Check(t, err)
	n.onCommit.Store(new(func() { // as the ticket is used up
		n.Accounts().Update([]accounts.Account{{Name: "app", Password: "changed"}})
		n.server.DropRevoked()
	}))
	p, status := n.try("?ticket="+ticket, "", nil)
	if status != http.StatusUnauthorized { // which it is if another commit came first
		same(t, "the close code", p.closeCode(), 1008)
	}
}

// mute opens a connection that answers nothing, and sends some bytes right behind its handshake.
func (n *node) mute(early string) *bufio.Reader {
	socket, err := net.Dial("tcp", n.address)
	stage.Check(n.t, err)
	n.t.Cleanup(func() { socket.Close() })
	stage.Check(n.t, socket.SetDeadline(time.Now().Add(stage.Patience)))
	_, err = io.WriteString(socket, "GET /v1/ws HTTP/1.1\r\nHost: baton\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"+
		"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Protocol: baton.v1.json\r\nAuthorization: "+loginOf("app").Get("Authorization")+"\r\n\r\n"+early)
	stage.Check(n.t, err)
	r := bufio.NewReader(socket)
	_, err = r.ReadString('\n')
	stage.Check(n.t, err)
	return r
}

// endsWith reads until the gateway hangs up.
func endsWith(t *testing.T, r io.Reader, code ws.StatusCode) []byte {
	t.Helper()
	all, err := io.ReadAll(r)
	stage.Check(t, err)
	if i := bytes.LastIndexByte(all, 0x88); i < 0 || ws.StatusCode(all[i+2])<<8|ws.StatusCode(all[i+3]) != code {
		t.Errorf("no close with %d in %q", code, all)
	}
	return all
}

func TestAnUnmaskedFrameIsAProtocolError(t *testing.T) {
	endsWith(t, startNode(t, websocket.Options{}).mute("\x81\x00"), 1002)
}

func TestASilentClientIsPingedAndThenClosed(t *testing.T) {
	n := startNode(t, websocket.Options{Budgets: dialogue.Budgets{Heartbeat: 100 * time.Millisecond}})
	if all := endsWith(t, n.mute(""), 1013); !bytes.Contains(all, []byte(`{"type":"heartbeat"}`+"\x89\x00")) {
		t.Errorf("no heartbeat and ping in %q", all)
	}
}

func TestShutdownAnswersAndThenSaysGoingAway(t *testing.T) {
	n := startNode(t, websocket.Options{})
	p, mute := n.connect("app"), n.mute("")
	n.until("both are connected", func() bool { return len(n.server.Status().Connections) == 2 })
	committing, resume := make(chan struct{}), make(chan struct{})
	n.onCommit.Store(new(func() { close(committing); <-resume }))
	p.submit("held", "")
	p.say(`{"type":"ping"}`)
	p.await("pong")
	<-committing
	go n.shutdown()
	n.until("the shutdown has begun", func() bool { return len(n.Problems()) > 0 })
	close(resume)
	same(t, "the answer", p.await("accepted", "refused").ID, "held") // refused if the commit was another's
	same(t, "the code", p.closeCode(), 1001)
	endsWith(t, mute, 1001)
}
