package embedded

import (
	"cmp"
	"context"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// counter is a counter's row. The zero counter has none.
type counter struct {
	value int64
	until messages.Instant // unless zero, where it is in the index of lapses
}

// Counters implements persistence.Reader.
func (s *Store) Counters(ctx context.Context, names []persistence.CounterName) ([]int64, error) {
	values, known := make([]int64, len(names)), true
	err := s.use(ctx, func() error {
		s.locked(func() {
			for i := 0; known && i < len(names); i++ {
				var c counter
				c, known = s.counters[names[i]]
				values[i] = c.value
			}
		})
		return nil
	})
	if err == nil && !known {
		err = s.read(ctx, func(v *view) {
			for _, i := range inOrder(names, cmp.Compare) {
				values[i] = v.counter(names[i]).value
			}
		})
	}
	return values, err
}

func (v *view) counter(name persistence.CounterName) counter {
	row, found := v.get(counterKey(v.buf, name))
	if !found {
		return counter{}
	}
	return v.fields(row).counter()
}

func (f *fields) counter() counter {
	return counter{int64(f.uint()), messages.Instant(f.varint())}
}

// overdrawn adjusts the balances unit by unit, and returns the units that cannot.
func (c *commit) overdrawn(dropped []int) []int {
	names := c.Counters()
	c.counters, c.balances = make(map[persistence.CounterName]counter, len(names)), make(persistence.Balances, len(names))
	for _, name := range names {
		stored, known := c.store.counters[name]
		if !known {
			stored = c.view.counter(name)
		}
		c.counters[name], c.balances[name] = stored, stored.value
	}
	return c.balances.Adjust(c.Batch, dropped)
}

func (c *commit) stageCounters() {
	until := map[persistence.CounterName]messages.Instant{}
	for _, u := range c.Kept(c.outcome.Dropped) {
		for _, a := range u.Adjustments {
			if a.Expires != 0 {
				until[a.Counter] = max(until[a.Counter], a.KeptUntil())
			}
		}
	}
	for name, was := range c.counters {
		if is := (counter{c.balances[name], max(was.until, until[name])}); is != was {
			c.rows.changeCounter(name, was, is)
			c.counters[name] = is
		}
	}
}

func (c *commit) publishCounters() {
	for name, is := range c.counters {
		c.store.counters.put(name, is)
	}
}

func (r *rows) changeCounter(name persistence.CounterName, was, is counter) {
	if key := counterKey(r.key, name); is == (counter{}) {
		r.delete(key)
	} else {
		r.set(key, r.value.uint(uint64(is.value)).varint(uint64(is.until)))
	}
	if is.until != was.until {
		if was.until != 0 {
			r.delete(lapseKey(r.key, was.until, name))
		}
		r.set(lapseKey(r.key, is.until, name), nil)
	}
}
