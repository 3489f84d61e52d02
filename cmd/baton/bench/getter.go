package bench

import (
	"bufio"
	"context"
	"net"

	"github.com/valyala/fasthttp"
)

// getter makes GET requests on one connection, which it dials when it has none.
type getter struct {
	address   string
	socket    net.Conn
	unwatch   func() bool
	responses bufio.Reader
	request   []byte
	response  fasthttp.Response
}

// get reports whether the answer was 200. The connection lasts no longer than the ctx that it was dialled with.
func (g *getter) get(ctx context.Context, path, authorization string) bool {
	if g.socket == nil && !g.dial(ctx) {
		return false
	}
	g.request = g.request[:0]
	for _, s := range [...]string{"GET ", path, " HTTP/1.1\r\nHost: ", g.address, "\r\nAuthorization: ", authorization, "\r\n\r\n"} {
		g.request = append(g.request, s...)
	}
	_, err := g.socket.Write(g.request)
	if err == nil {
		err = g.response.ReadLimitBody(&g.responses, maxResponse)
	}
	if err != nil || g.response.ConnectionClose() {
		g.close()
	}
	return err == nil && g.response.StatusCode() == fasthttp.StatusOK
}

func (g *getter) dial(ctx context.Context) bool {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", g.address)
	if err != nil {
		return false
	}
	g.socket, g.unwatch = socket, context.AfterFunc(ctx, func() { _ = socket.Close() })
	g.responses.Reset(socket)
	return true
}

func (g *getter) close() {
	if g.socket != nil {
		g.unwatch()
		_ = g.socket.Close()
		g.socket = nil
	}
}
