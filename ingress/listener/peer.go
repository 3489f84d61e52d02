package listener

import (
	"net"
	"net/http"
	"net/netip"
)

// Peer is the address of a request's client: the connection's, or the one that a listed proxy gave for it.
func Peer(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // the zero address is in no network
	return plain(peer.Addr())
}

// AddrOf is Peer for the address of a connection.
func AddrOf(a net.Addr) netip.Addr {
	tcp, _ := a.(*net.TCPAddr)
	return plain(tcp.AddrPort().Addr())
}

// plain gives the form that a netip.Prefix can contain.
func plain(a netip.Addr) netip.Addr { return a.Unmap().WithZone("") }
