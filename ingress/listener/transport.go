package listener

import (
	"crypto/tls"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/pires/go-proxyproto"
)

const proxyHeaderTimeout = 10 * time.Second

// Transport is what lies between TCP and a listener's own protocol. The zero Transport is nothing.
type Transport struct {
	ProxyFrom []netip.Prefix // peers that must begin with a PROXY header; nobody else may
	TLS       *tls.Config
}

// Over gives a Socket whose connections Open will layer. l must be a Socket.
func (t Transport) Over(l net.Listener) net.Listener { return &layered{l.(Socket), t} }

type layered struct {
	Socket
	Transport
}

// ExpectsProxyHeader reports whether a peer is one of the listed proxies.
func (t Transport) ExpectsProxyHeader(peer net.Addr) bool {
	address := AddrOf(peer)
	return slices.ContainsFunc(t.ProxyFrom, func(p netip.Prefix) bool { return p.Contains(address) })
}

// proxied reads nothing, so that no peer can hold up Accept. The first Read or RemoteAddr waits for the PROXY header.
func (t Transport) proxied(conn net.Conn) net.Conn {
	if t.ExpectsProxyHeader(conn.RemoteAddr()) {
		conn = proxyproto.NewConn(conn, proxyproto.WithPolicy(proxyproto.REQUIRE), proxyproto.SetReadHeaderTimeout(proxyHeaderTimeout))
	}
	return conn
}

// secure reads nothing either. The time that a server allows for the first request bounds the handshake.
func (t Transport) secure(conn net.Conn) net.Conn {
	if t.TLS != nil {
		conn = tls.Server(conn, t.TLS)
	}
	return conn
}
