package cli_test

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// relay passes connections on to a gateway, and can break them.
type relay struct {
	net.Listener
	mu    sync.Mutex
	conns []net.Conn
}

func newRelay(t *testing.T, to string) *relay {
	r := &relay{Listener: must(net.Listen("tcp", anyPort))}
	var copying sync.WaitGroup
	copying.Go(func() {
		for near, err := r.Accept(); err == nil; near, err = r.Accept() {
			far := must(net.Dial("tcp", to))
			r.mu.Lock()
			r.conns = append(r.conns, near, far)
			r.mu.Unlock()
			copying.Go(func() { _, _ = io.Copy(near, far) })
			copying.Go(func() { _, _ = io.Copy(far, near) })
		}
	})
	t.Cleanup(func() {
		_ = r.Close()
		r.cut()
		copying.Wait()
	})
	return r
}

func (r *relay) cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.conns {
		_ = conn.Close()
	}
}

// sending starts a gateway, and returns its address and a way to send with a reference.
func sending(t *testing.T) (address string, send func(reference string)) {
	log := start(t, "serve", "--config", simulated(t, "store: memory")).stderr
	address = log.listener(t, "http")
	log.await(t, `"message":"ready"`)
	return address, func(reference string) {
		body := `{"from":"Shop","to":"+99900000101","text":"hello","reference":"` + reference + `"}`
		request := must(http.NewRequest(http.MethodPost, "http://app:secret@"+address+"/v1/messages", strings.NewReader(body)))
		request.Close = true
		if response, err := http.DefaultClient.Do(request); err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusAccepted {
			t.Fatal(response, err)
		}
	}
}

func TestEventsResumeWithNoGapAndNoRepeat(t *testing.T) {
	address, send := sending(t)
	t.Setenv("BATON_PASSWORD", "secret")
	network := newRelay(t, address)
	follower := start(t, "events", "--follow", "--url", network.Addr().String(), "--account", "app")
	for _, reference := range []string{"a", "b", "c"} {
		send(reference)
		follower.stdout.await(t, `delivered .* reference="`+reference)
		network.cut()
	}
	follower.stderr.await(t, "reconnecting")
	follower.stop()
	lines := strings.SplitAfter(follower.stdout.String(), "\n")
	if len(lines) != 4 {
		t.Fatalf("got %q", lines)
	}

	t.Setenv("BATON_PASSWORD", "")
	file := write(t, configPath(t), "http: {listen: \""+address+"\"}\naccounts: [{name: app, password: secret}]")
	cursor, _, _ := strings.Cut(lines[0], " ")
	if got := run("", "events", "--config", file, "--after", cursor); got != (result{0, lines[1] + lines[2], ""}) {
		t.Errorf("got %+v", got)
	}
	run("", "events", "--config", file, "--json").want(t, 0, `"reference":"c"}`+"\n", "")
	run("", "events", "--config", file, "--follow", "--after", "9000000000000000000").want(t, 1, "", "no longer kept")
	run("", "events", "--config", file, "--after", "soon").want(t, 1, "", "--after must be")
	run("", "events", "--config", file, "--account", "other").want(t, 1, "", "set $BATON_PASSWORD")
	t.Setenv("BATON_PASSWORD", "wrong")
	run("", "events", "--config", file, "--follow").want(t, 1, "", "refused the account or its password")
}

// scripted is a server that writes the next script's frames on each connection, and then says nothing.
// What is not JSON goes as a close frame.
func scripted(t *testing.T, scripts ...[]string) []string {
	next := make(chan []string, len(scripts))
	for _, script := range scripts {
		next <- script
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer conn.Close()
		accept := sha1.Sum([]byte(r.Header.Get("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11")) // RFC 6455, 4.2.2
		fmt.Fprintf(conn, "HTTP/1.1 101 \r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: %s\r\n\r\n", base64.StdEncoding.EncodeToString(accept[:]))
		var out []byte
		for _, frame := range <-next {
			if frame[0] == '{' {
				out = append(append(out, 0x81, 126, byte(len(frame)>>8), byte(len(frame))), frame...)
			} else {
				out = append(append(out, 0x88, byte(len(frame))), frame...)
			}
		}
		_, _ = conn.Write(out)
		_, _ = io.Copy(io.Discard, conn)
	}))
	t.Cleanup(server.Close)
	t.Setenv("BATON_PASSWORD", "secret")
	return []string{"events", "--follow", "--url", server.URL, "--account", "app"}
}

func TestEventsOutlastSilenceAndObeyCloseCodesAndPrintNoEscapes(t *testing.T) {
	const (
		hello   = `{"type":"hello","payload":{"limits":{"heartbeat_ms":100}}}`
		hostile = `{"type":"event","payload":{"type":"inbound","cursor":"7","from":"\u001b[2J","text":"\u001b]0;x\u0007` + "\u009b\u202e\x7f" + `\nforged"}}`
		restart = "\x03\xf4"               // 1012
		policy  = "\x03\xf0go \x1b[1maway" // 1008
	)
	for _, format := range [][]string{nil, {"--json"}} {
		args := scripted(t, []string{hello, hostile}, []string{hello, restart}, []string{hello, policy})
		got := run("", append(args, format...)...)
		got.want(t, 1, `\u009b\u202e`, "gone silent; reconnecting\n")
		got.want(t, 1, "forged", "code 1012: ; reconnecting\nbaton: the gateway closed the connection with code 1008")
		if strings.Count(got.stdout, "\n") != 1 || regexp.MustCompile(`[^ -~\n]`).MatchString(got.stdout+got.stderr) {
			t.Errorf("got %#v", got)
		}
	}
}
