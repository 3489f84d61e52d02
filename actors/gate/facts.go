package gate

import (
	"context"

	"github.com/baton/baton/actors/optout"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Facts are what the store said just before the gate. They may be out of date by a commit, so the
// message's own commit checks the counters and the last write again, and it is then tried afresh.
type Facts struct {
	counters map[persistence.CounterName]int64
	optedOut map[persistence.RowKey]bool
	last     map[persistence.ClaimKey]*messages.Message // only its id, if it has gone
}

// Needs gathers what applications need from the store. The zero value needs nothing.
type Needs struct {
	counters map[persistence.CounterName]int64
	recent   [2]persistence.CounterName // usually a quota and a balance, which every request names again
	optOuts  []persistence.RowKey
	last     []persistence.ClaimKey
}

func (a *Application) findKeys() {
	if a.client.OptOut != nil && !a.lane.IgnoresOptOut {
		a.optOut = optout.Key(a.Account, a.Digits)
	}
	// The first piece of a long message stands for the whole.
	if a.ReplaceKey != "" && a.Content.Piece.Index <= 1 {
		a.lastWrite = persistence.ClaimKey("last/" + persistence.Digest(string(a.Account), a.Digits, a.ReplaceKey))
	}
}

// LastWrite is shared by the applications that supersede each other. It is empty for most.
func (a *Application) LastWrite() persistence.ClaimKey { return a.lastWrite }

// Add reports whether the application needs anything.
func (n *Needs) Add(a *Application) (needy bool) {
	if a.lane == nil {
		return false
	}
	counter := func(name persistence.CounterName) {
		if needy = true; n.counters == nil {
			n.counters = map[persistence.CounterName]int64{}
		}
		if name != n.recent[0] && name != n.recent[1] {
			n.counters[name], n.recent = 0, [...]persistence.CounterName{name, n.recent[0]}
		}
	}
	for i := range a.draws {
		if name := a.draws[i].Counter; name != "" {
			counter(name)
		}
	}
	if a.client.Prepaid {
		counter(a.client.credit)
	}
	if a.optOut != "" {
		n.optOuts, needy = append(n.optOuts, a.optOut), true
	}
	if a.lastWrite != "" {
		n.last, needy = append(n.last, a.lastWrite), true
	}
	return needy
}

// Read makes one read for each kind of need, however many applications have it.
func (n *Needs) Read(ctx context.Context, store persistence.Reader, now messages.Instant) (*Facts, error) {
	f := &Facts{counters: n.counters}
	err := f.readCounters(ctx, store)
	if err == nil && len(n.optOuts) > 0 {
		err = f.readOptOuts(ctx, store, n.optOuts)
	}
	if err == nil && len(n.last) > 0 {
		err = f.readLast(ctx, store, n.last, now)
	}
	return f, err
}

func (f *Facts) readCounters(ctx context.Context, store persistence.Reader) error {
	if len(f.counters) == 0 {
		return nil
	}
	names := make([]persistence.CounterName, 0, len(f.counters))
	for name := range f.counters {
		names = append(names, name)
	}
	values, err := store.Counters(ctx, names)
	for i, value := range values {
		f.counters[names[i]] = value
	}
	return err
}

func (f *Facts) readOptOuts(ctx context.Context, store persistence.Reader, keys []persistence.RowKey) error {
	values, err := store.Values(ctx, keys)
	f.optedOut = map[persistence.RowKey]bool{}
	for i, value := range values {
		if value != nil {
			f.optedOut[keys[i]] = true
		}
	}
	return err
}

func (f *Facts) readLast(ctx context.Context, store persistence.Reader, keys []persistence.ClaimKey, now messages.Instant) error {
	claims, err := store.Claims(ctx, keys, now)
	var ids []messages.SourceID
	var taken []persistence.ClaimKey
	for i, claim := range claims {
		if claim != nil {
			ids, taken = append(ids, messages.SourceID(claim)), append(taken, keys[i])
		}
	}
	if err != nil || len(ids) == 0 {
		return err
	}
	found, err := store.Messages(ctx, ids)
	f.last = map[persistence.ClaimKey]*messages.Message{}
	for i, m := range found {
		if m == nil {
			m = &messages.Message{ID: ids[i]}
		}
		f.last[taken[i]] = m
	}
	return err
}
