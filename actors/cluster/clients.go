package cluster

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Via is a kind of lasting connection from a client.
type Via string

// The kinds of connection.
const (
	SMPP      Via = "smpp"
	WebSocket Via = "websocket"
)

// Clients sums up one account's connections of one kind to one node.
type Clients struct {
	Account messages.AccountName `json:"account"`
	Via     Via                  `json:"via"`
	Count   int                  `json:"count,omitzero"` // 0 when the last has just left
	Seen    messages.Instant     `json:"seen"`           // the latest arrival, traffic or departure
}

type groupKey struct {
	account messages.AccountName
	via     Via
}

type group struct {
	count int
	seen  atomic.Int64
}

// roll counts clients' connections. Its size follows the accounts, however many connections they have.
type roll struct {
	mu        sync.Mutex
	here      map[groupKey]*group
	elsewhere map[groupKey]int
	lastSeen  map[messages.AccountName]messages.Instant // outlasts the connections, and their nodes
}

// Connection is one client's place in its account's presence. It is safe for concurrent use.
type Connection struct {
	node  *Node
	group *group
	key   groupKey
	limit int
	left  bool // under the roll's lock
}

// Connect counts a connection until its Leave, unless the account has limit of that kind over all nodes; 0 is no limit.
// Connections that reach several nodes between two renewals can exceed the limit.
func (n *Node) Connect(account messages.AccountName, via Via, limit int) (_ *Connection, ok bool) {
	r, key := &n.clients, groupKey{account, via}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.here[key] == nil {
		r.here[key] = new(group)
	}
	c := &Connection{node: n, group: r.here[key], key: key, limit: limit}
	if limit > 0 && c.group.count+r.elsewhere[key] >= limit {
		return nil, false
	}
	c.group.count++
	c.changed()
	return c, true
}

// Touch notes that the client has done something other than keep its connection alive.
func (c *Connection) Touch() { c.group.seen.Store(int64(messages.At(time.Now()))) }

// Leave ends the connection's count. A second call does nothing.
func (c *Connection) Leave() {
	c.node.clients.mu.Lock()
	defer c.node.clients.mu.Unlock()
	if !c.left {
		c.left = true
		c.changed()
		c.group.count--
	}
}

// changed is called while the connection is counted. A change waits for the next renewal, unless it is
// the first or last connection, or the limit is so near that another node may have to refuse or admit by it.
func (c *Connection) changed() {
	c.Touch()
	const near = 16
	if all := c.group.count + c.node.clients.elsewhere[c.key]; c.group.count == 1 || c.limit > 0 && c.limit-all < near {
		c.node.Announce()
	}
}

// own lists the groups here. An empty one stays for a lease's term, so that the other nodes hear when it was last seen.
func (r *roll) own(now time.Time) (list []Clients) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, g := range r.here {
		c := Clients{key.account, key.via, g.count, messages.Instant(g.seen.Load())}
		if r.remember(c); c.Count > 0 || now.Sub(c.Seen.Time()) < persistence.LeaseTerm {
			list = append(list, c)
		} else {
			delete(r.here, key)
		}
	}
	return list
}

func (r *roll) remember(c Clients) { r.lastSeen[c.Account] = max(r.lastSeen[c.Account], c.Seen) }

// observe does not count a silent node's clients against a limit, since they are trying to connect elsewhere.
func (r *roll) observe(self messages.Lease, peers []Peer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.elsewhere)
	for _, p := range peers {
		for _, c := range p.Presence.Clients {
			if r.remember(c); p.Lease != self && !p.silent() {
				r.elsewhere[groupKey{c.Account, c.Via}] += c.Count
			}
		}
	}
}
