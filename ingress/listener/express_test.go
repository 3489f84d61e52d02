package listener_test

import (
	"bufio"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"pgregory.net/rapid"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/ingress/listener"
)

var hot = []listener.Route{"GET /hot", "POST /hot", "GET /way", "GET /healthz", "GET /wait", "GET /flood", "POST /echo"}

// mirror answers with all that a handler can see of its request.
func mirror(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain")
	switch r.URL.Path {
	case "/way":
		_, _ = fmt.Fprintf(w, "express=%t tls=%t", r.Context().Value(http.ServerContextKey) == nil, r.TLS != nil)
		return
	case "/hijack":
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\n\r\n%T", conn)
			_ = conn.Close()
		}
		return
	}
	var body []byte
	var err error
	if r.URL.RawQuery != "unread" {
		body, err = io.ReadAll(r.Body)
	}
	if r.URL.RawQuery == "odd" {
		w.Header().Set("X-Odd", "one\r\nX-Two: two")
		w.WriteHeader(http.StatusTeapot)
		w.Header().Set("X-Late", "ignored")
	}
	_, _ = fmt.Fprintf(w, "%s %q %s %q %q %d %q %t %v %q %v",
		r.Method, r.RequestURI, r.Proto, r.Host, r.Header, r.ContentLength, r.TransferEncoding, r.Close, listener.Peer(r), body, err)
}

func listen(t testing.TB, over listener.Transport, limits listener.Limits, h http.Handler, routes ...listener.Route) (net.Listener, *supervision.Ref, *supervision.Tree) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ref := listener.HTTP("http", over.Over(socket), limits, h, routes...)
	tree := supervision.Start(ref, nil, zerolog.Nop())
	t.Cleanup(func() {
		tree.Stop()
		_ = socket.Close()
	})
	return socket, ref, tree
}

func mirrorOn(t testing.TB, over listener.Transport, routes ...listener.Route) net.Listener {
	socket, _, _ := listen(t, over, listener.DefaultLimits(), http.HandlerFunc(mirror), routes...)
	return socket
}

// answers gives all that a server says to the bytes, but for the date and how each body is framed.
func answers(socket net.Listener, raw string) (all []string) {
	conn, err := net.Dial("tcp", socket.Addr().String())
	if err != nil {
		return []string{err.Error()}
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	_, _ = io.WriteString(conn, raw)
	_ = conn.(*net.TCPConn).CloseWrite()
	for in := bufio.NewReader(conn); ; {
		r, err := http.ReadResponse(in, nil)
		if err != nil {
			return all
		}
		body, _ := io.ReadAll(r.Body)
		_ = r.Body.Close()
		dated := r.Header.Get("Date") != ""
		r.Header.Del("Date")
		r.Header.Del("Content-Length")
		if strings.Contains(string(body), "\r\nDate: ") { // after the answer to a HEAD, which this reader takes to have a body
			body = nil
		}
		all = append(all, fmt.Sprintln(r.Proto, r.Status, r.Close, dated, r.Header, string(body)))
	}
}

// twins gives a check that the same bytes get the same answers with hot routes as from net/http alone.
func twins(t testing.TB) func(raw string) error {
	with, without := mirrorOn(t, listener.Transport{}, hot...), mirrorOn(t, listener.Transport{})
	return func(raw string) error {
		if got, want := answers(with, raw), answers(without, raw); !slices.Equal(got, want) {
			return fmt.Errorf("to %q\n got %q\nwant %q", raw, got, want)
		}
		return nil
	}
}

var (
	lines = []string{
		"GET /hot HTTP/1.1", "POST /hot HTTP/1.1", "POST /hot?unread HTTP/1.1", "GET /hot?odd HTTP/1.1", "GET /hot?a=%zz#b HTTP/1.1",
		"GET /hot HTTP/1.0", "GET /hot HTTP/2.0", "GET /hot?a b HTTP/1.1", "GET /hot?\x01 HTTP/1.1", "GET /hot  HTTP/1.1", "GET /cold HTTP/1.1",
		"GET http://other/hot HTTP/1.1", "OPTIONS * HTTP/1.1",
	}
	headers = []string{
		"Accept: */*", "Content-Length: 5", "Content-Length: 0", "Content-Length: 05", "Content-Length: +5", "Content-Length: 5, 5", "Content-Length:",
		"Content-Length: 5\r\nContent-Length: 5", "Content-Length: 5\r\nContent-Length: 6", "Content-Length : 5", "Content-Length:\r\n 5",
		"Content-Length: 99", "Content-Length: 9223372036854775807", "Transfer-Encoding: chunked", "Transfer-Encoding: identity",
		"Transfer-Encoding : chunked", "Transfer-Encoding:", "Content-Length: 5\r\nTransfer-Encoding: chunked", "Trailer: A", "Expect: 100-continue", "Expect: more",
		"Connection: close", "Connection: Keep-Alive", "Connection: a close", "Upgrade: h2c", "Host: other", "Pragma: no-cache",
		"A: \x00", "A: b\rc", "A: b\nContent-Length: 5", "A: b\n", " folded", ": b", "no colon", "A: " + strings.Repeat("b", 2000),
	}
	hosts  = []string{"Host: test\r\n", "", "Host:\r\n", "Host: a b\r\n"}
	bodies = []string{"", "hello", "5\r\nhello\r\n0\r\n\r\n", "hello\r\n", "\r\n", "hello\r\n\r\n\r\n", "\n"}
)

func FuzzHotRoutesAnswerAsNetHTTP(f *testing.F) {
	plain, post := request("GET /hot"), request("POST /hot", "Content-Length: 5")+"hello"
	for _, header := range headers {
		f.Add(plain + request("POST /hot", header) + "hello" + plain)
	}
	for _, body := range bodies {
		f.Add(post + body + plain + body + plain)
	}
	for n := range len(post) {
		f.Add(post + post[:n])
	}
	same := twins(f)
	f.Fuzz(func(t *testing.T, raw string) {
		if len(raw) > 4000 || strings.Contains(raw, "/way") {
			t.Skip("a server that closes with bytes unread resets the connection, and /way tells the two apart")
		}
		if err := same(raw); err != nil {
			t.Error(err)
		}
	})
}

func TestPipelinesAreAnsweredAsByNetHTTP(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" { // unless the command line gives one
		_ = seed.Set("1")
	}
	same := twins(t)
	one := rapid.Custom(func(t *rapid.T) string {
		pick := func(from []string) string { return rapid.SampledFrom(from).Draw(t, "") }
		return pick(lines) + "\r\n" + pick(hosts) + pick(headers) + "\r\n\r\n" + pick(bodies)
	})
	rapid.Check(t, func(t *rapid.T) {
		raw := strings.Join(rapid.SliceOfN(one, 1, 4).Draw(t, "requests"), "")
		if err := same(raw[:min(len(raw), 4000)]); err != nil {
			t.Fatal(err)
		}
	})
	if err := same(strings.Repeat(request("POST /hot", "Content-Length: 5")+"hello", 400)); err != nil {
		t.Errorf("past the end of the buffer: %.500s", err)
	}
}

func TestConnectionIsPassedOnWithItsFirstOtherRequest(t *testing.T) {
	borrowed := httptest.NewTLSServer(nil)
	defer borrowed.Close()
	trust := borrowed.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	trust.ServerName = "127.0.0.1"
	for _, config := range []*tls.Config{nil, borrowed.TLS} {
		s := &server{t: t, socket: mirrorOn(t, listener.Transport{TLS: config}, hot...)}
		c := s.send("")
		if config != nil {
			c.Conn = tls.Client(c.Conn, trust)
		}
		ask := func(raw, want string) {
			_, _ = io.WriteString(c, raw)
			c.expect(200, want)
		}
		ask(request("GET /way"), fmt.Sprint("express=true tls=", config != nil))
		ask(request("GET /way?again", "Connection: keep-alive"), "express=true")
		ask(request("GET /cold"), "/cold")
		ask(request("GET /way"), fmt.Sprint("express=false tls=", config != nil))
		if config != nil {
			ask(request("GET /hijack", "Upgrade: other"), "*tls.Conn")
			s.send(request("GET /way")).expect(400, "HTTP request to an HTTPS server")
		}
	}
}

func serveHot(t *testing.T, shorten func(*listener.Limits)) *server {
	s := &server{t: t, log: make(logLines, 100), entered: make(chan struct{}, 1), release: make(chan struct{}), cut: make(chan error, 1)}
	limits := listener.DefaultLimits()
	limits.Header, limits.Request, limits.Idle, limits.Response = time.Hour, time.Hour, time.Hour, time.Hour
	if shorten != nil {
		shorten(&limits)
	}
	s.socket, s.ref, s.tree = listen(t, listener.Transport{}, limits, s.routes(), hot...)
	return s
}

func TestHotRoutesCutOffSlowClients(t *testing.T) {
	const soon = 50 * time.Millisecond
	s := serveHot(t, func(l *listener.Limits) { l.Header = soon })
	s.send("").awaitClose()
	s.send("GET /healthz HTTP/1.1\r\nHo").awaitClose()
	s.send(request("GET /healthz") + "GET /healthz HTTP/1.1\r\nHo").awaitClose()
	serveHot(t, func(l *listener.Limits) { l.Request = soon }).send(request("POST /echo", "Content-Length: 10")+"123").expect(408, `"request_timeout"`)
	serveHot(t, func(l *listener.Limits) { l.Idle = soon }).send(request("GET /healthz")).awaitClose()

	deaf := serveHot(t, func(l *listener.Limits) { l.Response = soon }).send(request("GET /flood"))
	for {
		if _, err := deaf.Write(make([]byte, 64<<10)); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("a client that does not read was not cut off")
		} else if err != nil {
			return
		}
	}
}

func TestHotRequestsAreFinishedAtRestartAndDrain(t *testing.T) {
	for _, how := range []string{"drain", "drain in vain", "restart"} {
		s, done := serveHot(t, nil), make(chan struct{})
		idle := s.send(request("GET /healthz"))
		idle.expect(200, "alive")
		inFlight := s.send(request("GET /wait"))
		next(t, s.entered)
		drain := supervision.Drain{Deadline: time.Now(), Done: func() { close(done) }}
		switch how {
		case "drain":
			drain.Deadline = drain.Deadline.Add(time.Hour)
			s.ref.Send(drain)
			idle.awaitClose()
			select {
			case <-done:
				t.Error("the drain did not wait")
			case s.release <- struct{}{}:
			}
			inFlight.expect(202, "")
			next(t, done)
		case "drain in vain":
			s.ref.Send(drain)
			next(t, done)
		case "restart":
			s.tree.Restart("/http")
			idle.awaitClose()
			close(s.release)
			inFlight.expect(202, "")
			s.send(request("GET /healthz")).expect(200, "alive")
		}
		inFlight.awaitClose()
	}
}

func BenchmarkRequest(b *testing.B) {
	for name, routes := range map[string][]listener.Route{"hot": hot, "net/http": nil} {
		b.Run(name, func(b *testing.B) {
			conn, err := net.Dial("tcp", mirrorOn(b, listener.Transport{}, routes...).Addr().String())
			if err != nil {
				b.Fatal(err)
			}
			defer conn.Close()
			raw, answer := []byte(request("GET /way?text=hello")), make([]byte, 1024)
			b.ReportAllocs()
			for b.Loop() {
				_, _ = conn.Write(raw)
				if _, err := conn.Read(answer); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
