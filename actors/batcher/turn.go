package batcher

import (
	"context"
	"slices"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// turn is one round of reading, deciding and committing.
type turn struct {
	handoffs []*messages.Handoff
	answers  []*messages.Answer
	receipts []receipt
	sweep    *sweep
	reload   []messages.SourceID // changed by somebody else since the last turn saw them

	wanted []messages.CarrierKey
	stored []*messages.Message // what the read brought

	entries    []*entry // units[i] is that of entries[i]; units that are about no message follow
	units      []persistence.Unit
	byID       map[messages.SourceID]*entry
	byKey      map[messages.CarrierKey][]*messages.Message
	sweepAgain messages.Instant
	unmatched  int
}

type receipt struct {
	*messages.Receipt
	key    messages.CarrierKey
	parked *messages.Notice // nil for one that has just come
	read   bool             // its key is looked up in the store
	entry  *entry           // its message, once matched
}

// entry is one message's change in a turn.
type entry struct {
	commitment.Draft
	settled []*messages.Notice
	dropped bool
}

func newTurn(handoffs []*messages.Handoff) *turn {
	answers, receipts := 0, 0
	for _, h := range handoffs {
		answers, receipts = answers+len(h.Answers), receipts+len(h.Receipts)
	}
	t := &turn{handoffs: handoffs, answers: make([]*messages.Answer, 0, answers), receipts: make([]receipt, 0, receipts)}
	for _, h := range handoffs {
		for i := range h.Answers {
			t.answers = append(t.answers, &h.Answers[i])
		}
		for i := range h.Receipts {
			t.addReceipt(&h.Receipts[i], nil)
		}
	}
	return t
}

func (t *turn) addReceipt(r *messages.Receipt, parked *messages.Notice) {
	t.receipts = append(t.receipts, receipt{Receipt: r, key: messages.KeyFor(r.Provider, r.CarrierID), parked: parked, read: parked != nil})
}

// plan reports whether the store must be read. A receipt needs no read when its recipient
// confirms a message in memory; an older one with the same id is then for somebody else, or long past.
func (t *turn) plan(recent *recent) bool {
	t.byKey = make(map[messages.CarrierKey][]*messages.Message, len(t.answers))
	singles := make([]*messages.Message, len(t.answers))
	for i, a := range t.answers {
		if a.Verdict == messages.Taken && a.CarrierID != "" {
			singles[i] = a.Message
			t.index(messages.KeyFor(a.Message.Provider, a.CarrierID), singles[i:i+1:i+1])
		}
	}
	var candidates []*messages.Message
	for i := range t.receipts {
		r := &t.receipts[i]
		candidates = t.appendCandidates(candidates[:0], r, recent)
		if _, how := match(r.Receipt, candidates); how != confirms {
			t.wanted, r.read = append(t.wanted, r.key), true
		}
	}
	return t.sweep != nil || len(t.wanted)+len(t.reload) > 0
}

// index files a slice of one message under a key. The slice is kept, to spare an allocation.
func (t *turn) index(key messages.CarrierKey, one []*messages.Message) {
	if known := t.byKey[key]; known == nil {
		t.byKey[key] = one
	} else if len(known) < persistence.MaxPerCarrierKey {
		t.byKey[key] = append(known, one...)
	}
}

// appendCandidates leaves memory out once the store has been asked, since another node may have finished those messages.
func (t *turn) appendCandidates(found []*messages.Message, r *receipt, recent *recent) []*messages.Message {
	if found = append(found, t.byKey[r.key]...); r.read {
		return found
	}
	return recent.appendWithKey(found, r.key)
}

// read runs off the actor, which does not touch the turn meanwhile.
func (t *turn) read(ctx context.Context, store persistence.Reader) (err error) {
	wanted := t.wanted
	if t.sweep != nil {
		if err = t.sweep.read(ctx, store); err != nil {
			return err
		}
		for _, n := range t.sweep.parked {
			wanted = append(wanted, messages.KeyFor(n.Receipt.Provider, n.Receipt.CarrierID))
		}
	}
	var awaiting, reloaded []*messages.Message
	if len(wanted) > 0 {
		awaiting, err = store.Awaiting(ctx, wanted)
	}
	if err == nil && len(t.reload) > 0 {
		reloaded, err = store.Messages(ctx, t.reload)
	}
	t.stored = slices.Concat(awaiting, reloaded)
	return err
}

// decide turns everything in hand into units: answers first, so that a receipt finds one that it overtook.
func (t *turn) decide(ctx *supervision.Context, terms *commitment.Terms, recent *recent, now messages.Instant) {
	d := decider{turn: t, ctx: ctx, terms: terms, recent: recent, now: now, latest: make(map[messages.SourceID]*messages.Message, len(t.stored))}
	t.byID = make(map[messages.SourceID]*entry, max(len(t.answers), len(t.receipts)))
	d.learn()
	for _, a := range t.answers {
		d.change(a.Message, func(e *entry) { e.Answer(a) })
	}
	if t.sweep != nil {
		for _, n := range t.sweep.parked {
			t.addReceipt(&n.Receipt, n)
		}
	}
	for i := range t.receipts {
		d.apply(&t.receipts[i])
	}
	if t.sweep != nil {
		for _, m := range t.sweep.overdue {
			d.change(m, (*entry).Lapse)
		}
	}
	d.collect()
}

type decider struct {
	*turn
	ctx        *supervision.Context
	terms      *commitment.Terms
	recent     *recent
	now        messages.Instant
	latest     map[messages.SourceID]*messages.Message // from the store; nil for one that is gone
	candidates []*messages.Message
}

func (d *decider) learn() {
	for _, id := range d.reload {
		d.latest[id] = nil
	}
	for i, m := range d.stored {
		if m == nil {
			continue
		}
		d.latest[m.ID] = m
		for _, key := range m.CarrierKeys() {
			d.index(key, d.stored[i:i+1:i+1])
		}
	}
}

// entryFor edits the newest known version of a message. It returns nil for one that had finished before this turn.
func (d *decider) entryFor(m *messages.Message) *entry {
	e := d.byID[m.ID]
	if e != nil {
		return e
	}
	if stored, read := d.latest[m.ID]; read {
		m = stored
	} else if known := d.recent.message(m.ID); known != nil && known.Version > m.Version {
		m = known
	}
	if m == nil || m.Final() {
		return nil
	}
	e = &entry{Draft: d.terms.Edit(m, d.now)}
	d.byID[m.ID], d.entries = e, append(d.entries, e)
	return e
}

func (d *decider) change(m *messages.Message, step func(*entry)) *entry {
	e := d.entryFor(m)
	if e != nil && !d.ctx.Handle(m.ID, func() { step(e) }) {
		e.SetAside()
	}
	return e
}

func (d *decider) apply(r *receipt) {
	d.candidates = d.appendCandidates(d.candidates[:0], r, d.recent)
	m, _ := match(r.Receipt, d.candidates)
	if m == nil {
		return
	}
	d.change(m, func(e *entry) {
		if part := partFor(e.Message, r.key); part >= 0 {
			e.Receipt(part, r.Receipt)
			if r.entry = e; r.parked != nil {
				e.settled = append(e.settled, r.parked)
			}
		}
	})
}

func (d *decider) collect() {
	d.entries = slices.DeleteFunc(d.entries, func(e *entry) bool { return !e.Changed() && len(e.settled) == 0 })
	d.units = make([]persistence.Unit, 0, len(d.entries))
	for _, e := range d.entries {
		unit := e.Unit()
		unit.Settled = e.settled
		d.units = append(d.units, unit)
	}
	for i := range d.receipts {
		if r := &d.receipts[i]; r.entry == nil {
			d.units = append(d.units, d.park(r))
		}
	}
	if d.sweep != nil {
		d.sweepBy(d.sweep.next)
		if len(d.sweep.evicted) > 0 {
			d.units = append(d.units, persistence.Unit{Settled: d.sweep.evicted})
		}
	}
}

// conclude learns from the commit. It returns a turn that repeats what dropped out, or nil.
// What a sweep found needs no repeating, since it is still on disk for the next one.
func (t *turn) conclude(dropped []int, recent *recent) *turn {
	again := &turn{handoffs: t.handoffs}
	for i, e := range t.entries {
		if _, e.dropped = slices.BinarySearch(dropped, i); e.dropped {
			recent.forget(e.ID)
			again.reload = append(again.reload, e.ID)
		} else {
			recent.remember(e.Message)
		}
	}
	if len(again.reload) == 0 {
		return nil
	}
	for _, a := range t.answers {
		if e := t.byID[a.Message.ID]; e != nil && e.dropped {
			again.answers = append(again.answers, a)
		}
	}
	for _, r := range t.receipts {
		if r.entry != nil && r.entry.dropped && r.parked == nil {
			again.addReceipt(r.Receipt, nil)
		}
	}
	return again
}
