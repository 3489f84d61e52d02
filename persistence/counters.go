package persistence

import (
	"slices"
	"time"

	"github.com/baton/baton/messages"
)

// CounterName names a durable counter.
type CounterName string

// Adjustment adds to a counter.
type Adjustment struct {
	Counter CounterName
	By      int64
	Floor   int64 // a negative By may not take the counter below it

	// Ceiling, unless zero, lowers the counter to it first. That makes a counter a token bucket: its value is
	// minus the time at which the bucket is full again.
	Ceiling int64

	// Expires, unless zero, lets Trim remove the counter after that time. The latest one stands.
	Expires messages.Instant
}

// Apply returns the counter's next value, and whether the precondition holds.
func (a *Adjustment) Apply(value int64) (next int64, ok bool) {
	if a.Ceiling != 0 {
		value = min(value, a.Ceiling)
	}
	return value + a.By, a.By >= 0 || value+a.By >= a.Floor
}

// KeptUntil is Expires rounded up to a minute, so that a busy counter seldom moves in a store's index of expiries.
func (a *Adjustment) KeptUntil() messages.Instant {
	const minute = messages.Instant(time.Minute / time.Microsecond)
	return (a.Expires + minute - 1) / minute * minute
}

// Counters returns the counters that any of the units adjusts, in order and once each.
func (b *Batch) Counters() (names []CounterName) {
	for i := range b.Units {
		for _, a := range b.Units[i].Adjustments {
			if !slices.Contains(names[max(0, len(names)-4):], a.Counter) { // units mostly name the same few
				names = append(names, a.Counter)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Balances are the values of counters.
type Balances map[CounterName]int64

// Adjust applies the adjustments of the kept units in order. It returns the units that cannot, and so change nothing.
func (v Balances) Adjust(b *Batch, dropped []int) (overdrawn []int) {
	for i, u := range b.Kept(dropped) {
		if !v.apply(u.Adjustments) {
			overdrawn = append(overdrawn, i)
		}
	}
	return overdrawn
}

// apply applies all or none.
func (v Balances) apply(adjustments []Adjustment) bool {
	was := make([]int64, 0, 8)
	for i := range adjustments {
		a := &adjustments[i]
		value := v[a.Counter]
		next, ok := a.Apply(value)
		if !ok {
			for j, value := range slices.Backward(was) {
				v[adjustments[j].Counter] = value
			}
			return false
		}
		v[a.Counter], was = next, append(was, value)
	}
	return true
}
