package actors

import (
	"time"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/actors/telemetry"
	"github.com/baton/baton/messages"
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
