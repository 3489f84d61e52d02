package actors

import (
	"context"

	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/persistence"
)

// Operator is the name of the admin token behind an action.
type Operator string

// act commits an operator's unit with its ledger entry, and reports whether the unit's preconditions held.
func (g *Gateway) act(ctx context.Context, by Operator, action persistence.Action, unit persistence.Unit) (applied bool, _ error) {
	action.Operator = string(by)
	unit.Actions = append(unit.Actions, action)
	return g.commit(ctx, persistence.ByOperator, unit)
}

// record enters an action that does not depend on the store, and so does not wait for it.
func (g *Gateway) record(by Operator, action persistence.Action) {
	action.Operator = string(by)
	g.journal.Write(&journal.Write{
		Author: persistence.ByOperator, Units: []persistence.Unit{{Actions: []persistence.Action{action}}}, Done: func(journal.Result) {},
	})
}

// RestartFor is Restart with a ledger entry. It does not wait for that, which commits when the store allows.
func (g *Gateway) RestartFor(by Operator, path string) bool {
	found := g.Restart(path)
	if found {
		g.record(by, persistence.Action{Verb: persistence.RestartActor, Subject: path})
	}
	return found
}

// RecordTrace puts a trace's start or stop in the ledger, and returns once it is there.
func (g *Gateway) RecordTrace(ctx context.Context, by Operator, start bool, subject string) error {
	_, err := g.act(ctx, by, persistence.Action{Verb: either(start, persistence.StartTrace, persistence.StopTrace), Subject: subject}, persistence.Unit{})
	return err
}
