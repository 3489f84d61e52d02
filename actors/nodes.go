package actors

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/messages"
)

// NodeStatus is one node, as the store knows it.
type NodeStatus struct {
	Name    messages.NodeName
	Self    bool
	Peer    *cluster.Peer // nil for a node whose lease has ended, and whose queues the others are emptying
	Backlog map[messages.QueueKind]int64
}

// Nodes lists every node that has a lease or a backlog, by name.
func (g *Gateway) Nodes(ctx context.Context) ([]*NodeStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	depths, err := g.config.Store.Depths(ctx)
	if err != nil {
		return nil, err
	}
	members, err := g.node.Members(ctx)
	if err != nil {
		return nil, err
	}
	nodes := map[messages.NodeName]*NodeStatus{}
	named := func(name messages.NodeName) *NodeStatus {
		if nodes[name] == nil {
			nodes[name] = &NodeStatus{Name: name, Self: name == g.node.Name, Backlog: map[messages.QueueKind]int64{}}
		}
		return nodes[name]
	}
	for _, peer := range cluster.ReadPeers(members) {
		named(peer.Lease.Node).Peer = &peer
	}
	for name, depth := range depths {
		q := name.Parse()
		named(q.Node).Backlog[q.Kind] += depth
	}
	return slices.SortedFunc(maps.Values(nodes), func(a, b *NodeStatus) int { return cmp.Compare(a.Name, b.Name) }), nil
}
