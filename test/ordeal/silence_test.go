//go:build linux

package ordeal

import (
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp"
	"github.com/linxGnu/gosmpp/pdu"

	"github.com/baton/baton/cmd/baton/bench"
	"github.com/baton/baton/test/stage"
)

const silent = 5000

// crowd opens connections that never speak, and counts those that are still open.
func crowd(t *testing.T, address string) *atomic.Int64 {
	var open atomic.Int64
	var waiting sync.WaitGroup
	t.Cleanup(waiting.Wait)
	for range silent {
		conn, err := net.DialTimeout("tcp", address, stage.Patience)
		stage.Check(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		open.Add(1)
		waiting.Go(func() {
			_, _ = conn.Read([]byte{0})
			open.Add(-1)
		})
	}
	return &open
}

func (g *gateway) bind() error {
	login := gosmpp.Auth{SMSC: g.smpp, SystemID: stage.Account, Password: stage.Password}
	conn, err := gosmpp.TXConnector(gosmpp.NonTLSDialer, login).Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.WritePDU(pdu.NewUnbind())
	return err
}

// Clients that were there before the crowd keep their connections, and new ones get in at their first try.
func TestSilentConnectionsLockNobodyOut(t *testing.T) {
	const others = 20 // places that real clients may have taken
	for _, c := range []struct {
		name     string
		ingress  bench.Ingress
		held     int64
		address  func(*gateway) string
		newcomer func(*gateway) error
	}{
		{"http", bench.JSON, silent, func(g *gateway) string { return g.http }, func(g *gateway) error {
			return g.offer(stage.Account, "").is(http.StatusAccepted, "")
		}},
		{"smpp", bench.SMPP, 4096, func(g *gateway) string { return g.smpp }, (*gateway).bind},
		{"admin", bench.JSON, 1024, func(g *gateway) string { return g.admin }, func(g *gateway) error {
			return g.call("", http.MethodGet, "/admin/actors", "").is(http.StatusOK, "journal")
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := build(t, "baton")
			l := newLoad(t, bench.Plan{Ingress: c.ingress, Rate: 1000, Duration: 5 * time.Second, Connections: 4})
			g.serve(l.Carrier.Addr(), "")
			l.aim(g)
			l.awaitMore(100)
			open := crowd(t, c.address(g))
			for range 5 {
				stage.Check(t, c.newcomer(g))
			}
			l.awaitMore(100)
			if n := open.Load(); n < c.held-others || n > c.held {
				t.Errorf("%d silent connections were open while clients were served, want about %d", n, c.held)
			}
			l.expectNoTrace()
			g.finish()
		})
	}
}
