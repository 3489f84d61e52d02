package actors

import (
	"time"

	"github.com/baton/baton/actors/pause"
	"github.com/baton/baton/actors/telemetry"
	"github.com/baton/baton/messages"
)

// Name is this node's.
func (g *Gateway) Name() messages.NodeName { return g.node.Name }

// Started is when this node was.
func (g *Gateway) Started() time.Time { return g.began }

// Counters say what this node has done.
func (g *Gateway) Counters() *telemetry.Counters { return g.counters }

// ProviderPaused reports whether an operator has paused a provider.
func (g *Gateway) ProviderPaused(name messages.ProviderName) bool {
	return g.pauses.Paused(pause.Provider(name), false)
}
