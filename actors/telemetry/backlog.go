package telemetry

import (
	"strings"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Surveyed keeps the depths of all nodes' queues, which nobody may change afterwards.
func (c *Counters) Surveyed(depths persistence.Depths, now time.Time) {
	var backlog int64
	for name, depth := range depths {
		if name.Kind().HoldsMessages() && c.owns(name) {
			backlog += depth
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history.advance(now, c.totals)
	c.depths, c.history.backlog = depths, backlog
}

// owns reports whether a queue is this node's, without the cost of parsing its name.
func (c *Counters) owns(queue messages.QueueName) bool {
	_, rest, _ := strings.Cut(string(queue), "/")
	node, _, _ := strings.Cut(rest, "/")
	return node == string(c.node)
}

// Backlog sums the rows in the queues.
type Backlog struct {
	Kinds    map[messages.QueueKind]int64   // this node's; every kind is there
	Accounts map[messages.AccountName]int64 // this node's messages
	Outbox   map[Way]int64                  // this node's notices

	Providers map[messages.ProviderName]int64 // all nodes' messages that each has, or is the first choice for
}

// Backlog goes by the latest survey, so that it can be had while the store is stalled.
func (c *Counters) Backlog() Backlog {
	c.mu.Lock()
	depths := c.depths
	c.mu.Unlock()
	b := Backlog{Accounts: map[messages.AccountName]int64{}, Outbox: map[Way]int64{}, Providers: map[messages.ProviderName]int64{}, Kinds: map[messages.QueueKind]int64{
		messages.GatheringQueue: 0, messages.PendingQueue: 0, messages.DeferredQueue: 0, messages.RoutedQueue: 0, messages.CallbackQueue: 0,
		messages.DeliverQueue: 0, messages.ParkedQueue: 0, messages.UnmatchedQueue: 0, messages.UnclaimedQueue: 0,
	}}
	for name, depth := range depths {
		q := name.Parse()
		if len(q.Route.Providers) > 0 {
			b.Providers[q.Route.Providers[0]] += depth
		}
		if q.Node != c.node {
			continue
		}
		if b.Kinds[q.Kind] += depth; q.Kind.HoldsMessages() {
			b.Accounts[q.Account] += depth
		} else if q.Account != "" {
			b.Outbox[Way{q.Account, q.Kind}] += depth
		}
	}
	return b
}
