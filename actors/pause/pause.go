// Package pause knows which lanes and providers an operator has paused. The store has the last word, so that a pause
// survives a restart and holds on every node.
package pause

import (
	"context"
	"maps"
	"math"
	"strings"
	"sync/atomic"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	table     = "pause/"
	providers = table + "provider/"

	// newcomers stands, among Positions, for the providers that have no position of their own.
	newcomers Switch = providers
)

// The stored positions.
const (
	running  = 0
	stopped  = 1
	restored = 2 // stopped by a restore; while any provider is, so are newcomers
)

// Switch names what can be paused.
type Switch persistence.RowKey

// Lane is the switch that stops a lane from admitting.
func Lane(name messages.LaneName) Switch { return Switch(table + "lane/" + name) }

// Provider is the switch that stops a provider from sending.
func Provider(name messages.ProviderName) Switch { return Switch(providers + name) }

func (s Switch) ofProvider() bool { return strings.HasPrefix(string(s), providers) }

// AfterRestore returns the rows that pause the named providers, and the span of those that they replace.
// Until an operator has had a word on each, any other provider is paused too.
func AfterRestore(names []messages.ProviderName) (rows []persistence.Row, replaced persistence.Span) {
	for _, name := range names {
		rows = append(rows, persistence.Row{Key: persistence.RowKey(Provider(name)), Value: []byte{restored}})
	}
	return rows, persistence.Under(providers)
}

// Row sets the switch. One that agrees with the configuration is not kept, so that the file decides again.
// A provider's always is, or a newcomer could not be resumed.
func (s Switch) Row(paused, configured bool) persistence.Row {
	row := persistence.Row{Key: persistence.RowKey(s)}
	if paused && !configured {
		row.Value = []byte{stopped}
	} else if !paused && (configured || s.ofProvider()) {
		row.Value = []byte{running}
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
		positions[Switch(row.Key)] = row.Value[0] != running
		if row.Value[0] == restored {
			positions[newcomers] = true
		}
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
		} else if (*p)[newcomers] && s.ofProvider() {
			return true
		}
	}
	return configured
}
