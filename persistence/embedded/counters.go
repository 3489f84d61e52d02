package embedded

import (
	"context"
	"slices"

	"github.com/baton/baton/persistence"
)

// Counters implements persistence.Reader.
func (s *Store) Counters(ctx context.Context, names []persistence.CounterName) ([]int64, error) {
	values := make([]int64, len(names))
	err := s.read(ctx, func(v *view) {
		for i, name := range names {
			values[i] = v.counter(name)
		}
	})
	return values, err
}

func (v *view) counter(name persistence.CounterName) int64 {
	if value, found := v.get(counterKey(v.buf, name)); found {
		return int64(v.fields(value).uint())
	}
	return 0
}

// overdrawn adjusts the counters unit by unit, and returns the units that would take one below zero.
func (c *commit) overdrawn(dropped []int) (failed []int) {
	c.counters = map[persistence.CounterName]int64{}
	negative := func(a persistence.Adjustment) bool { return c.counters[a.Counter] < 0 }
	for i, u := range c.Kept(dropped) {
		if c.adjust(u.Adjustments, 1); slices.ContainsFunc(u.Adjustments, negative) {
			c.adjust(u.Adjustments, -1)
			failed = append(failed, i)
		}
	}
	return failed
}

func (c *commit) adjust(adjustments []persistence.Adjustment, sign int64) {
	for _, a := range adjustments {
		value, known := c.counters[a.Counter]
		if !known {
			value = c.view.counter(a.Counter)
		}
		c.counters[a.Counter] = value + sign*a.By
	}
}

func (c *commit) stageCounters() {
	for name, value := range c.counters {
		if key := counterKey(c.rows.key, name); value == 0 {
			c.rows.delete(key)
		} else {
			c.rows.set(key, c.rows.value.uint(uint64(value)))
		}
	}
}
