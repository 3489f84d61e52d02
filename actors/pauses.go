package actors

import (
	"context"
	"slices"
	"time"

	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/actors/pause"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// othersHearWithin is two surveys of a shared store.
const othersHearWithin = 400 * time.Millisecond

var (
	errNoLane     = &messages.Refusal{Code: messages.NotFound, Detail: "there is no lane with this name"}
	errNoProvider = &messages.Refusal{Code: messages.NotFound, Detail: "there is no provider with this name"}
)

// Lanes lists the lanes by name.
func (g *Gateway) Lanes() []gate.LaneStatus { return g.gate.Load().ListLanes() }

// PauseLane stops a lane from admitting, or lets it again. What it has admitted is still sent.
func (g *Gateway) PauseLane(ctx context.Context, by Operator, name messages.LaneName, paused bool) error {
	lanes := g.Lanes()
	i := slices.IndexFunc(lanes, func(l gate.LaneStatus) bool { return l.Name == name })
	if i < 0 {
		return errNoLane
	}
	action := persistence.Action{Verb: either(paused, persistence.PauseLane, persistence.ResumeLane), Subject: string(name)}
	return g.flip(ctx, by, action, pause.Lane(name).Row(paused, lanes[i].Paused))
}

// PauseProvider stops a provider from sending, or lets it again. Its binds stay up for receipts, and its messages fail over or wait.
func (g *Gateway) PauseProvider(ctx context.Context, by Operator, name messages.ProviderName, paused bool) error {
	if g.Provider(name) == nil {
		return errNoProvider
	}
	action := persistence.Action{Verb: either(paused, persistence.PauseProvider, persistence.ResumeProvider), Subject: string(name)}
	return g.flip(ctx, by, action, pause.Provider(name).Row(paused, false))
}

func either(first bool, a, b persistence.Verb) persistence.Verb {
	if first {
		return a
	}
	return b
}

// flip returns once the switch holds here, and the other nodes have had time to read it.
func (g *Gateway) flip(ctx context.Context, by Operator, action persistence.Action, row persistence.Row) error {
	if _, err := g.act(ctx, by, action, persistence.Unit{Puts: []persistence.Row{row}}); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	var positions pause.Positions
	g.journal.Read(&journal.Read{
		Run: func(ctx context.Context, store persistence.Reader) (err error) {
			positions, err = pause.Read(ctx, store)
			return err
		},
		Done: func() {
			g.pauses.Set(positions)
			if g.node.Shared() {
				time.AfterFunc(othersHearWithin, cancel)
			} else {
				cancel()
			}
		},
	})
	<-ctx.Done()
	return nil
}

// ProviderPaused reports whether an operator has paused a provider.
func (g *Gateway) ProviderPaused(name messages.ProviderName) bool {
	return g.pauses.Paused(pause.Provider(name), false)
}
