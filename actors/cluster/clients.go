package cluster

import (
	"maps"
	"sync"

	"github.com/baton/baton/messages"
)

// clientBinds counts the binds of accounts that have a limit.
type clientBinds struct {
	mu              sync.Mutex
	here, elsewhere map[messages.AccountName]int
}

// Seat takes one of the binds that an account may have over all nodes, until leave is called.
// Binds that reach several nodes between two renewals can exceed the limit.
func (n *Node) Seat(account messages.AccountName, limit int) (leave func(), ok bool) {
	c := &n.clients
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.here[account]+c.elsewhere[account] >= limit {
		return nil, false
	}
	if c.here == nil {
		c.here = map[messages.AccountName]int{}
	}
	c.here[account]++
	n.Announce()
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.here[account]--; c.here[account] == 0 {
			delete(c.here, account)
		}
		n.Announce()
	}), true
}

func (c *clientBinds) own() map[messages.AccountName]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.here)
}

// observe leaves out a silent node, whose clients are trying to bind elsewhere.
func (c *clientBinds) observe(self messages.Lease, peers []Peer) {
	elsewhere := map[messages.AccountName]int{}
	for _, p := range peers {
		for account, binds := range p.Presence.Binds {
			if p.Lease != self && !p.silent() {
				elsewhere[account] += binds
			}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.elsewhere = elsewhere
}
