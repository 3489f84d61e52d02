//go:build unix

package test

import (
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/persistence/postgres/pgtest"
)

type presenceView struct {
	State       string     `json:"state"`
	Connections int        `json:"connections"`
	LastSeen    *time.Time `json:"last_seen"`
	Nodes       []struct {
		Via string `json:"via"`
	} `json:"nodes"`
}

func (p *process) awaitPresence(state string, connections int) presenceView {
	p.t.Helper()
	var list struct {
		Accounts []presenceView `json:"accounts"`
	}
	eventually(p.t, "the account to be "+state, func() bool {
		p.call(http.MethodGet, "http://"+p.admin+"/admin/presence", "Bearer admin-token-0123456789", "", &list)
		return list.Accounts[0].State == state && list.Accounts[0].Connections == connections
	})
	return list.Accounts[0]
}

func (p *process) bind() *smpp.Conn {
	p.t.Helper()
	conn := smpp.NewConn(must(net.Dial("tcp", p.smpp)), smpp.Limits{})
	p.t.Cleanup(conn.Close)
	if err := conn.Bind(p.t.Context(), data.BIND_TRANSMITTER, smpp.Bind{SystemID: "app", Password: "secret12", Version: data.SMPP_V34}); err != nil {
		p.t.Fatal(err)
	}
	return conn
}

func TestPresenceFollowsClientsAcrossNodes(t *testing.T) {
	t.Parallel()
	url, c := pgtest.URL(t), newCarrier(t)
	network := pgtest.NewProxy(t, url)
	a, b := newProcess(t, network.URL(), c.Addr(), ""), newProcess(t, url, c.Addr(), "")
	equal(t, "last seen, before any connection", b.awaitPresence("offline", 0).LastSeen, nil)

	a.bind()
	onB := b.bind()
	equal(t, "nodes", len(b.awaitPresence("online", 2).Nodes), 2)
	onB.Close()
	online := b.awaitPresence("online", 1)
	equal(t, "via", online.Nodes[0].Via, "smpp")

	network.Cut()
	equal(t, "last seen, while stale", *b.awaitPresence("stale", 1).LastSeen, *online.LastSeen)
	equal(t, "last seen, once the lease has ended", *b.awaitPresence("offline", 0).LastSeen, *online.LastSeen)
	network.Restore()
	b.awaitPresence("online", 1)
}
