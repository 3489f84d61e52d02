//go:build unix

package pgtest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// commitBind is how the body of a commit's Bind message starts: no portal, and the store's name for the statement.
var commitBind = []byte("\x00baton_commit\x00")

// Proxy stands between clients and a server, as a network that can fail. It is safe for concurrent use.
type Proxy struct {
	url              string
	network, address string // the server's
	life             context.Context
	workers          sync.WaitGroup

	mu      sync.Mutex
	passing chan struct{} // closed unless the proxy is cut
	trap    chan struct{} // set by DropAfterCommit
}

// NewProxy listens on a loopback port until the test ends. The server must accept connections without TLS.
func NewProxy(t testing.TB, url string) *Proxy {
	t.Helper()
	config, err := pgconn.ParseConfig(url)
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)

	address := parse(t, url)
	options := address.Query()
	options.Del("host")
	options.Del("port")
	options.Set("sslmode", "disable")
	address.Host, address.RawQuery = listener.Addr().String(), options.Encode()

	life, stop := context.WithCancel(context.Background())
	p := &Proxy{url: address.String(), life: life, passing: make(chan struct{})}
	p.network, p.address = pgconn.NetworkAddress(config.Host, config.Port)
	p.Restore()
	p.workers.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			p.workers.Go(func() { p.serve(client) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		stop()
		p.workers.Wait()
	})
	return p
}

// URL is the database's address by way of the proxy.
func (p *Proxy) URL() string { return p.url }

// Cut holds back all traffic, on old connections and new ones, and tells neither side.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if closed(p.passing) {
		p.passing = make(chan struct{})
	}
}

// Restore undoes Cut. What was held back is delivered late, even if its sender has given up.
func (p *Proxy) Restore() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !closed(p.passing) {
		close(p.passing)
	}
}

// DropAfterCommit lets the next commit reach the server, and closes its client's connection before any answer.
// The channel is closed once that has happened.
func (p *Proxy) DropAfterCommit() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.trap == nil {
		p.trap = make(chan struct{})
	}
	return p.trap
}

func (p *Proxy) takeTrap() (trap chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	trap, p.trap = p.trap, nil
	return trap
}

// pass waits while the proxy is cut.
func (p *Proxy) pass() {
	p.mu.Lock()
	passing := p.passing
	p.mu.Unlock()
	select {
	case <-passing:
	case <-p.life.Done():
	}
}

func (p *Proxy) serve(client net.Conn) {
	defer client.Close()
	p.pass()
	server, err := new(net.Dialer).DialContext(p.life, p.network, p.address)
	if err != nil {
		return
	}
	defer server.Close()
	defer context.AfterFunc(p.life, func() { client.Close(); server.Close() })()
	p.workers.Go(func() {
		p.forward(client, server)
		p.pass()
		_ = server.(interface{ CloseWrite() error }).CloseWrite() // the server finishes what it has, and then closes
	})
	_, _ = io.Copy(gated{p, client}, server)
	p.pass()
}

// forward passes on the client's messages until either side closes.
func (p *Proxy) forward(client, server net.Conn) {
	in, out := bufio.NewReader(client), bufio.NewWriter(gated{p, server})
	var trap chan struct{}
	// The first message has no type byte.
	for head := 4; ; head = 5 {
		message, err := readMessage(in, head)
		if err != nil {
			return
		}
		if message[0] == 'B' && bytes.HasPrefix(message[head:], commitBind) {
			if trap = p.takeTrap(); trap != nil {
				defer close(trap)
			}
		}
		last := trap != nil && message[0] == 'S'
		if last {
			client.Close()
		}
		if _, err = out.Write(message); err == nil && (last || in.Buffered() == 0) {
			err = out.Flush()
		}
		if err != nil || last {
			return
		}
	}
}

func readMessage(in *bufio.Reader, head int) ([]byte, error) {
	start, err := in.Peek(head)
	if err != nil {
		return nil, err
	}
	message := make([]byte, head-4+int(max(4, binary.BigEndian.Uint32(start[head-4:]))))
	_, err = io.ReadFull(in, message)
	return message, err
}

type gated struct {
	proxy *Proxy
	to    io.Writer
}

func (g gated) Write(b []byte) (int, error) {
	g.proxy.pass()
	return g.to.Write(b)
}

func closed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
