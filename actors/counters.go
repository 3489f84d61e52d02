package actors

import (
	"context"
	"time"

	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/actors/pause"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/actors/telemetry"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Name is this node's.
func (g *Gateway) Name() messages.NodeName { return g.node.Name }

// Started is when this node was.
func (g *Gateway) Started() time.Time { return g.began }

// Counters say what this node has done.
func (g *Gateway) Counters() *telemetry.Counters { return g.counters }

// Failures counts those of the actors, by kind.
func (g *Gateway) Failures() map[supervision.Kind]int64 {
	<-g.started
	return g.tree.Failures()
}

// Clients counts the lasting connections to this node.
func (g *Gateway) Clients(accounts []messages.AccountName) []cluster.Attendance {
	return g.node.Attendance(accounts, nil, time.Now())
}

// RecordTrace puts a trace's start or stop in the ledger, and returns once it is there.
func (g *Gateway) RecordTrace(ctx context.Context, by Operator, start bool, subject string) error {
	_, err := g.act(ctx, by, persistence.Action{Verb: either(start, persistence.StartTrace, persistence.StopTrace), Subject: subject}, persistence.Unit{})
	return err
}

// ProviderPaused reports whether an operator has paused a provider.
func (g *Gateway) ProviderPaused(name messages.ProviderName) bool {
	return g.pauses.Paused(pause.Provider(name), false)
}
