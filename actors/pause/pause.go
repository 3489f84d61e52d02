// Package pause knows which lanes and providers an operator has paused. The store has the last word, so that a pause
// survives a restart and holds on every node.
package pause

import (
	"context"
	"maps"
	"math"
	"sync/atomic"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const table = "pause/"

// Switch names what can be paused.
type Switch persistence.RowKey

// Lane is the switch that stops a lane from admitting.
func Lane(name messages.LaneName) Switch { return Switch(table + "lane/" + name) }

// Provider is the switch that stops a provider from sending.
func Provider(name messages.ProviderName) Switch { return Switch(table + "provider/" + name) }

// Row sets the switch. One that agrees with the configuration is not kept, so that the file decides again.
func (s Switch) Row(paused, configured bool) persistence.Row {
	row := persistence.Row{Key: persistence.RowKey(s)}
	if paused && !configured {
		row.Value = []byte{1}
	} else if configured && !paused {
		row.Value = []byte{0}
	}
	return row
}

// Positions are the switches that an operator has set: true is paused.
type Positions map[Switch]bool

// Read fetches them all.
func Read(ctx context.Context, store persistence.Reader) (Positions, error) {
	rows, err := store.Rows(ctx, persistence.Under(table), math.MaxInt32)
	positions := Positions{}
	for _, row := range rows {
		positions[Switch(row.Key)] = row.Value[0] != 0
	}
	return positions, err
}

// Board is this node's copy. Any goroutine may read it; the journal sets it, in the order of the store.
type Board struct {
	Changed   func()
	positions atomic.Pointer[Positions]
}

// Set replaces the copy.
func (b *Board) Set(p Positions) {
	if old := b.positions.Swap(&p); old == nil || !maps.Equal(*old, p) {
		b.Changed()
	}
}

// Paused gives the operator's word on a switch, or else the configuration's.
func (b *Board) Paused(s Switch, configured bool) bool {
	if p := b.positions.Load(); p != nil {
		if paused, set := (*p)[s]; set {
			return paused
		}
	}
	return configured
}
