package postgres

import (
	"context"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// effect is what a run of adjustments does to a counter. Given at least needs, it lowers it to ceiling and adds change.
type effect struct {
	ceiling, change, needs int64
	until                  messages.Instant
}

var noEffect = effect{ceiling: math.MaxInt64, needs: math.MinInt64}

// then adds an adjustment to the run.
func (e effect) then(a *persistence.Adjustment) effect {
	if a.Ceiling != 0 {
		e.ceiling = min(e.ceiling, minus(a.Ceiling, e.change))
	}
	if e.change += a.By; a.By < 0 {
		least := minus(a.Floor, e.change)
		if e.needs = max(e.needs, least); e.ceiling < least {
			e.needs = math.MaxInt64 // no balance will do
		}
	}
	e.until = max(e.until, a.KeptUntil())
	return e
}

// minus stops at the ends of the range, where a floor or ceiling that means "none" may stand.
func minus(a, b int64) int64 {
	if b > 0 {
		return max(a, math.MinInt64+b) - b
	}
	return min(a, math.MaxInt64+b) - b
}

// addCounters includes the counters of dropped units, whose balances are needed to judge those units again.
func (a *arguments) addCounters(batch *persistence.Batch, dropped []int) {
	names := batch.Counters()
	effects := slices.Repeat([]effect{noEffect}, len(names))
	for _, u := range batch.Kept(dropped) {
		for _, adjustment := range u.Adjustments {
			i, _ := slices.BinarySearch(names, adjustment.Counter)
			effects[i] = effects[i].then(&adjustment)
		}
	}
	for i, e := range effects {
		a.counterNames.add([]byte(names[i]))
		a.counterCeilings.add(e.ceiling)
		a.counterChanges.add(e.change)
		a.counterNeeds.add(e.needs)
		a.counterExpiries.add(int64(e.until))
	}
}

// overdrawnUnits takes the units that have not failed in order, from the given values.
func overdrawnUnits(batch *persistence.Batch, failed []int, values []int64) []int {
	balances := make(persistence.Balances, len(values))
	for i, name := range batch.Counters() {
		balances[name] = values[i]
	}
	return balances.Adjust(batch, failed)
}

// Counters implements persistence.Reader.
func (s *Store) Counters(ctx context.Context, names []persistence.CounterName) ([]int64, error) {
	return query(ctx, s, lookUps, pgx.RowTo[int64],
		`select coalesce((select value from baton.counters where name = wanted), 0) from unnest($1::bytea[]) wanted`,
		each(names, func(name persistence.CounterName) []byte { return []byte(name) }))
}
