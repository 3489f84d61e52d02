package postgres

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/baton/baton/persistence"
)

type tally map[persistence.CounterName]int64

// counterNames includes the counters of dropped units, whose balances are needed to judge those units again.
func counterNames(batch *persistence.Batch) []persistence.CounterName {
	named := tally{}
	for i := range batch.Units {
		for _, adjustment := range batch.Units[i].Adjustments {
			named[adjustment.Counter] = 0
		}
	}
	return slices.Sorted(maps.Keys(named))
}

// addCounters gives each counter's net change, and the balance it needs so as never to fall below zero on the way.
func (a *arguments) addCounters(batch *persistence.Batch, dropped []int) {
	changes, needs := tally{}, tally{}
	for _, u := range batch.Kept(dropped) {
		changes.add(u.Adjustments, 1)
		for _, adjustment := range u.Adjustments {
			needs[adjustment.Counter] = max(needs[adjustment.Counter], -changes[adjustment.Counter])
		}
	}
	for _, name := range counterNames(batch) {
		a.counterNames.add([]byte(name))
		a.counterChanges.add(changes[name])
		a.counterNeeds.add(needs[name])
	}
}

// overdrawnUnits takes the units that have not failed in order, from the given balances.
func overdrawnUnits(batch *persistence.Batch, failed []int, balances []int64) (overdrawn []int) {
	left := tally{}
	for i, name := range counterNames(batch) {
		left[name] = balances[i]
	}
	for i, u := range batch.Kept(failed) {
		left.add(u.Adjustments, 1)
		if slices.ContainsFunc(u.Adjustments, func(a persistence.Adjustment) bool { return left[a.Counter] < 0 }) {
			left.add(u.Adjustments, -1)
			overdrawn = append(overdrawn, i)
		}
	}
	return overdrawn
}

func (t tally) add(adjustments []persistence.Adjustment, sign int64) {
	for _, a := range adjustments {
		t[a.Counter] += sign * a.By
	}
}

// Counters implements persistence.Reader.
func (s *Store) Counters(ctx context.Context, names []persistence.CounterName) ([]int64, error) {
	return query(ctx, s, lookUps, pgx.RowTo[int64],
		`select coalesce((select value from baton.counters where name = wanted), 0) from unnest($1::bytea[]) wanted`,
		each(names, func(name persistence.CounterName) []byte { return []byte(name) }))
}
