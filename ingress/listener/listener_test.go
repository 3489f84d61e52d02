package listener_test

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/ingress/listener"
)

const patience = 15 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type server struct {
	t       *testing.T
	socket  net.Listener
	ref     *supervision.Ref
	tree    *supervision.Tree
	log     logLines
	entered chan struct{} // by a request to /wait
	release chan struct{}
	cut     chan error // why /flood ended
}

type logLines chan string

func (l logLines) Write(p []byte) (int, error) {
	select {
	case l <- string(p):
	default:
	}
	return len(p), nil
}

func serve(t *testing.T, adjust func(*listener.Limits)) *server {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &server{t: t, socket: socket, log: make(logLines, 100), entered: make(chan struct{}, 1), release: make(chan struct{}), cut: make(chan error, 1)}
	limits := listener.DefaultLimits()
	if adjust != nil {
		adjust(&limits)
	}
	s.ref = listener.HTTP("http", socket, limits, s.routes())
	s.tree = supervision.Start(s.ref, nil, zerolog.New(s.log))
	t.Cleanup(func() {
		s.tree.Stop()
		_ = socket.Close()
	})
	return s
}

func (s *server) routes() *echo.Echo {
	e := listener.NewRouter(func() []string { return nil }, zerolog.New(s.log))
	e.GET("/panic", func(echo.Context) error { panic("a secret of the server") })
	e.GET("/twice", func(c echo.Context) error {
		c.Response().Writer.WriteHeader(http.StatusOK)
		return c.NoContent(http.StatusOK)
	})
	e.POST("/echo", func(c echo.Context) error {
		body, err := listener.ReadJSON(c, 10)
		if err != nil {
			return err
		}
		return c.String(http.StatusOK, string(body))
	})
	e.GET("/wait", func(c echo.Context) error {
		s.entered <- struct{}{}
		select {
		case <-s.release:
		case <-c.Request().Context().Done():
		}
		return c.NoContent(http.StatusAccepted)
	})
	e.GET("/flood", func(c echo.Context) error {
		_, err := c.Response().Write(make([]byte, 32<<20))
		s.cut <- err
		return nil
	})
	return e
}

type client struct {
	net.Conn
	t *testing.T
}

// send writes raw text on a new connection.
func (s *server) send(raw string) client {
	conn, err := net.Dial("tcp", s.socket.Addr().String())
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	_, _ = io.WriteString(conn, raw) // the server may rightly have closed it
	return client{conn, s.t}
}

func request(line string, headers ...string) string {
	return strings.Join(append([]string{line + " HTTP/1.1", "Host: test"}, headers...), "\r\n") + "\r\n\r\n"
}

// expect reads an answer, whose Content-Type and body together must hold want.
func (c client) expect(status int, want string) {
	c.t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(c), nil)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if got := response.Header.Get("Content-Type") + " " + string(body); response.StatusCode != status || !strings.Contains(got, want) {
		c.t.Errorf("got %d %s, want %d %s", response.StatusCode, got, status, want)
	}
}

func (c client) awaitClose() {
	c.t.Helper()
	if _, err := io.Copy(io.Discard, c); errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Error("the connection was left open")
	}
}

func (s *server) awaitLog(want string) (line string) {
	s.t.Helper()
	for !strings.Contains(line, want) {
		line = next(s.t, s.log)
	}
	return line
}

func next[T any](t *testing.T, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(patience):
		t.Fatal("nothing came")
	}
	return value
}

func TestErrorsAreProblemDocuments(t *testing.T) {
	s := serve(t, nil)
	s.send(request("GET /nothing")).expect(404, `application/problem+json {"title":"Not Found","status":404,"code":"not_found"`)
	s.send(request("GET /echo")).expect(405, `"method_not_allowed"`)
	s.send(request("GET /panic?password=hidden")).expect(500, `"code":"internal","detail":"the gateway failed on this request"}`)
	if line := s.awaitLog("a secret of the server"); strings.Contains(line, "hidden") {
		t.Errorf("the query is in the log: %s", line)
	}
	s.send(request("GET /twice")).expect(200, "")
	s.awaitLog("superfluous")
}

func TestBodyMustBeJSONAndSmall(t *testing.T) {
	s := serve(t, nil)
	const form, browser = "Content-Type: application/x-www-form-urlencoded", "Origin: https://page.example"
	post := func(headers ...string) client {
		return s.send(request("POST /echo", append(headers, "Content-Length: 10")...) + "1234567890")
	}
	for _, headers := range [][]string{{}, {form}, {"Content-Type: Application/JSON; charset=utf-8", browser}} {
		post(headers...).expect(200, "1234567890")
	}
	for _, headers := range [][]string{{browser}, {form, browser}, {"Content-Type: text/xml"}, {"Content-Encoding: gzip"}} {
		post(headers...).expect(415, `"unsupported_media_type"`)
	}
	chunked := request("POST /echo", "Transfer-Encoding: chunked")
	s.send(request("POST /echo", "Content-Length: 1000000000")).expect(413, `"too_large"`)
	s.send(chunked+"b\r\n12345678901\r\n0\r\n\r\n").expect(413, "at most 10 bytes")
	s.send(chunked+"nonsense\r\n").expect(400, `"invalid"`)
	s.send(request("GET /healthz?"+strings.Repeat("a", 70<<10))).expect(431, "")
}

// Each server has one time-out in reach, so that no other can fire first.
func TestSlowClientsAreCutOff(t *testing.T) {
	const soon = 50 * time.Millisecond
	only := func(shorten func(*listener.Limits)) *server {
		return serve(t, func(l *listener.Limits) {
			l.Header, l.Request, l.Idle, l.Response = time.Hour, time.Hour, time.Hour, time.Hour
			shorten(l)
		})
	}
	s := only(func(l *listener.Limits) { l.Header = soon })
	s.send("").awaitClose()
	s.send("GET /healthz HTTP/1.1\r\nHo").awaitClose()

	s = only(func(l *listener.Limits) { l.Request = soon })
	s.send(request("POST /echo", "Content-Length: 10")+"123").expect(408, `"request_timeout"`)

	idle := only(func(l *listener.Limits) { l.Idle = soon }).send(request("GET /healthz"))
	idle.expect(200, "alive")
	idle.awaitClose()

	s = only(func(l *listener.Limits) { l.Response = soon })
	s.send(request("GET /flood"))
	if err := next(t, s.cut); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("writing to a client that does not read: %v", err)
	}
}

func TestConnectionsAreCapped(t *testing.T) {
	s := serve(t, func(l *listener.Limits) { l.Connections = 1 })
	for range 2 {
		first := s.send(request("GET /wait", "Connection: close"))
		next(t, s.entered)
		s.send(request("GET /healthz")).awaitClose()
		s.release <- struct{}{}
		first.expect(202, "")
		first.awaitClose()
	}
	s.awaitLog("too many connections")
}

func TestRestartFinishesRequestsAndRefusesNobody(t *testing.T) {
	s := serve(t, nil)
	idle := s.send(request("GET /healthz"))
	idle.expect(200, "alive")
	inFlight := s.send(request("GET /wait"))
	next(t, s.entered)
	s.tree.Restart("/http")
	idle.awaitClose()
	meanwhile := s.send(request("GET /readyz"))
	close(s.release)
	inFlight.expect(202, "")
	meanwhile.expect(200, "ready")
	if got := s.ref.Record().Restarts; got != 1 {
		t.Errorf("%d restarts", got)
	}
}

func TestDrainWaitsForRequestsUntilItsDeadline(t *testing.T) {
	for _, finishes := range []bool{true, false} {
		s, done, wait := serve(t, nil), make(chan struct{}), 50*time.Millisecond
		if finishes {
			wait = time.Hour
		}
		idle := s.send(request("GET /healthz"))
		idle.expect(200, "alive")
		inFlight := s.send(request("GET /wait"))
		next(t, s.entered)
		s.ref.Send(supervision.Drain{Deadline: time.Now().Add(wait), Done: func() { close(done) }})
		if idle.awaitClose(); finishes {
			select {
			case <-done:
				t.Error("the drain did not wait")
			case s.release <- struct{}{}:
			}
			inFlight.expect(202, "")
		}
		inFlight.awaitClose()
		next(t, done)
	}
}

func TestClosedSocketFailsTheActor(t *testing.T) {
	s := serve(t, nil)
	_ = s.socket.Close()
	s.awaitLog("actor failed")
}
