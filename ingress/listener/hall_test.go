package listener_test

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/ingress/listener"
)

func TestTheOldestSilentConnectionMakesRoom(t *testing.T) {
	s := serve(t, func(l *listener.Limits) { l.Connections, l.Header = 3, time.Hour })
	busy := s.send(request("GET /wait"))
	next(t, s.entered)
	older, newer := s.send(""), s.send("")
	s.send(request("GET /healthz")).expect(200, "alive")
	older.awaitClose()
	_, _ = io.WriteString(newer, request("GET /healthz"))
	newer.expect(200, "alive")
	s.release <- struct{}{}
	busy.expect(202, "")
}

// porter echoes bytes, and takes an L for a login.
type porter struct{ socket listener.Socket }

func (porter) Receive(*supervision.Context, supervision.Mail) {}

func (p porter) Start(ctx *supervision.Context) {
	door := listener.OpenToLogins(ctx, p.socket, 2)
	ctx.Go(func() {
		for conn, err := door.Accept(); err == nil; conn, err = door.Accept() {
			ctx.Go(func() { p.echo(conn) })
		}
	})
}

func (porter) echo(conn net.Conn) {
	defer conn.Close()
	for b := []byte{0}; ; _, _ = conn.Write(b) {
		if _, err := conn.Read(b); err != nil {
			return
		}
		if b[0] == 'L' {
			listener.LoggedIn(conn)
		}
	}
}

func TestOnlyALoginKeepsItsPlace(t *testing.T) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	tree := supervision.Start(listener.New("porter", func() supervision.Actor { return porter{socket.(listener.Socket)} }), nil, zerolog.Nop())
	t.Cleanup(func() {
		tree.Stop()
		_ = socket.Close()
	})
	s := &server{t: t, socket: socket}
	say := func(c client, word string) client {
		t.Helper()
		_, _ = io.WriteString(c, word)
		if _, err := c.Read([]byte{0}); err != nil {
			t.Fatal(err)
		}
		return c
	}
	first, talker := say(s.send(""), "L"), say(s.send(""), "x")
	second := say(s.send(""), "L")
	talker.awaitClose()
	s.send("").awaitClose()
	say(first, "x")
	say(second, "x")
}
