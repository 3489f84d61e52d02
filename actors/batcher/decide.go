package batcher

import (
	"slices"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/inbound"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// decide turns everything in hand into units: answers first, so that a receipt finds one that it overtook.
func (t *turn) decide(ctx *supervision.Context, now messages.Instant) {
	d := decider{turn: t, ctx: ctx, now: now, latest: make(map[messages.SourceID]*messages.Message, len(t.stored))}
	t.byID = make(map[messages.SourceID]*entry, max(len(t.answers), len(t.receipts)))
	d.pieces = map[messages.CarrierKey][]*messages.Message{}
	d.learn()
	for _, a := range t.answers {
		d.rebase(a.Message)
	}
	for _, a := range t.answers {
		d.change(a.Message, func(e *entry) { e.Answer(a) })
	}
	if t.sweep != nil {
		for _, n := range t.sweep.parked {
			t.receipts = append(t.receipts, receipt{Receipt: &n.Receipt, key: keyOf(&n.Receipt), parked: n, read: true, lastLook: t.sweep.lastLook(n)})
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
	d.takeInbound()
}

type decider struct {
	*turn
	ctx    *supervision.Context
	now    messages.Instant
	latest map[messages.SourceID]*messages.Message // from the store; nil for one that is gone
	pieces map[messages.CarrierKey][]*messages.Message
}

func (d *decider) learn() {
	for _, id := range d.reload {
		d.latest[id] = nil
	}
	for i, m := range d.stored {
		if m == nil {
			continue
		}
		if m.Stage == messages.Gathering {
			d.pieces[m.GatherKey()] = append(d.pieces[m.GatherKey()], m)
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
	e = &entry{Draft: d.Terms.Edit(m, d.now)}
	d.byID[m.ID], d.entries = e, append(d.entries, e)
	return e
}

// rebase starts each entry from the latest attempt that is answered, though a late answer to an earlier one may come first.
func (d *decider) rebase(m *messages.Message) {
	if e := d.entryFor(m); e != nil && m.Version >= e.Version {
		e.Draft = d.Terms.Edit(m, d.now)
	}
}

func (d *decider) change(m *messages.Message, step func(*entry)) *entry {
	e := d.entryFor(m)
	if e != nil && !d.ctx.Handle(m.ID, func() { step(e) }) {
		e.SetAside()
	}
	return e
}

func (d *decider) apply(r *receipt) {
	h := d.habitOf(r.Provider)
	f := d.resolve(r, r.lastLook)
	if r.mismatch = f.mismatch; f.message == nil {
		return
	}
	d.change(f.message, func(e *entry) {
		if part := partFor(e.Message, f.key); part >= 0 {
			h.learn(f, r.key)
			e.Report(part, r.Receipt)
			if r.entry = e; r.parked != nil {
				e.settled = append(e.settled, r.parked)
			}
		}
	})
}

// takeInbound stores what handsets sent, and joins the long messages that are ready. A join that drops out
// has lost to another node's, or to a cancellation; if pieces are left, their deadline brings them back.
func (d *decider) takeInbound() {
	desk := inbound.Desk{Table: d.Inbound, Listeners: d.Listeners, Terms: d.Terms, Echoes: d.echoes}
	add := func(id messages.SourceID, unit func() persistence.Unit) bool {
		return d.ctx.Handle(id, func() { d.units = append(d.units, unit()) })
	}
	for _, in := range d.inbound {
		if !add(in.ID, func() persistence.Unit { return desk.Receive(in, d.now) }) {
			d.ctx.Log.Error().Stringer("id", in.ID).Msg("dropped an inbound message that keeps crashing the gateway")
		}
	}
	for _, pieces := range d.pieces {
		for _, set := range commitment.Sets(pieces, d.echoes, d.now) {
			join, first := d.Terms.Join, set.Pieces[0]
			if first.Inbound() {
				join = desk.Assemble
			}
			if !add(first.ID, func() persistence.Unit { return join(set, d.now) }) {
				aside := d.Terms.Edit(first, d.now)
				aside.SetAside()
				d.units = append(d.units, aside.Unit())
			}
		}
	}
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
