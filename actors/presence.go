package actors

import (
	"context"
	"time"

	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/messages"
)

// Connect counts a client's connection until its Leave, unless the account has limit of that kind over all nodes; 0 is no limit.
func (g *Gateway) Connect(account messages.AccountName, via cluster.Via, limit int) (_ *cluster.Connection, ok bool) {
	return g.node.Connect(account, via, limit)
}

// Presence says of every account whether its clients are connected, to any node.
func (g *Gateway) Presence(ctx context.Context) ([]cluster.Attendance, error) {
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	members, err := g.node.Members(ctx)
	if err != nil {
		return nil, err
	}
	var names []messages.AccountName
	for _, account := range g.accounts.All() {
		names = append(names, account.Name)
	}
	return g.node.Attendance(names, cluster.ReadPeers(members), time.Now()), nil
}

// Clients counts the lasting connections to this node.
func (g *Gateway) Clients(accounts []messages.AccountName) []cluster.Attendance {
	return g.node.Attendance(accounts, nil, time.Now())
}
