// Package commitment is a message's state machine: the plain functions that take it from admission
// to exactly one final state, and make the unit that commits each step.
package commitment

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// DefaultValidity is how long a message may wait when its request does not say.
const DefaultValidity = 48 * time.Hour

// Terms are the settings that transitions depend on.
type Terms struct {
	Node         messages.NodeName
	KeepText     bool          // a finished message keeps its content
	ReceiptGrace time.Duration // how long past its validity a receipt is awaited
	GatherFor    time.Duration // how long the pieces of a long message wait for each other

	providers atomic.Pointer[map[messages.ProviderName]ProviderTerms]
}

// SetProviders may be called while the terms are in use.
func (t *Terms) SetProviders(providers map[messages.ProviderName]ProviderTerms) {
	t.providers.Store(&providers)
}

// Provider gives the zero terms for one that it does not know.
func (t *Terms) Provider(name messages.ProviderName) ProviderTerms {
	if providers := t.providers.Load(); providers != nil {
		return (*providers)[name]
	}
	return ProviderTerms{}
}

// ProviderTerms are one provider's.
type ProviderTerms struct {
	NoReceipts bool // sent is final
	OneReceipt bool // it reports on only one part of a long message
	GiveUp     bool // a submit in doubt is never sent again

	Costs *numbering.Destinations[messages.Money] // of one part
}

// Draft is the next version of a message. Any number of steps may be taken before Unit.
type Draft struct {
	*messages.Message
	terms   *Terms
	now     messages.Instant
	old     *messages.Message
	changed bool
	reached bool                 // as it finishes: a carrier took some of it
	credit  messages.Money       // what the account gets back, or less than zero, pays
	receipt messages.Receipt     // the latest, for the notices
	others  []persistence.Change // of the pieces that commit with it
	events  []*messages.Event
	notices []*messages.Notice
}

// Open starts a message. It is in no stage until Enqueue or RouteTo.
func (t *Terms) Open(id messages.SourceID, r *messages.Request, route messages.Route, segments int, now messages.Instant) Draft {
	d := Draft{terms: t, now: now, Message: &messages.Message{
		Request: r, ID: id, Version: 1, Segments: segments, Route: route, ExpiresAt: expiry(r, now),
	}}
	d.enter(messages.Queued, 0)
	return d
}

func expiry(r *messages.Request, now messages.Instant) messages.Instant {
	return max(now, r.SendAt).Add(cmp.Or(r.Validity, DefaultValidity))
}

// Edit starts the version after m.
func (t *Terms) Edit(m *messages.Message, now messages.Instant) Draft {
	next := *m
	next.Version++
	next.Parts = slices.Clone(m.Parts)
	next.Attempts, next.History = slices.Clip(m.Attempts), slices.Clip(m.History)
	return Draft{Message: &next, terms: t, now: now, old: m}
}

// Changed reports whether any step has had an effect.
func (d *Draft) Changed() bool { return d.changed }

// Unit commits the draft, provided that nobody else has changed the message.
func (d *Draft) Unit() persistence.Unit {
	for i, n := range d.notices {
		n.Place.Due = d.now + messages.Instant(i) // so that they leave in the order that they arose
	}
	unit := persistence.Unit{Changes: append([]persistence.Change{{Old: d.old, New: d.Message}}, d.others...), Events: d.events, Notices: d.notices}
	if d.credit != 0 {
		unit.Adjustments = []persistence.Adjustment{{Counter: Credit(d.Account), By: int64(d.credit)}}
	}
	return unit
}

func (d *Draft) absorb(other *Draft) {
	d.others = append(append(d.others, persistence.Change{Old: other.old, New: other.Message}), other.others...)
	d.credit += other.credit
	d.events, d.notices = append(d.events, other.events...), append(d.notices, other.notices...)
}

func (d *Draft) enter(state messages.State, reason messages.Reason) {
	d.State, d.Reason = state, reason
	d.History = append(d.History, messages.Transition{At: d.now, State: state, Reason: reason})
}

func (d *Draft) move(stage messages.Stage, place messages.Place, deadline messages.Instant) {
	d.Stage, d.Place, d.Deadline, d.changed = stage, place, deadline, true
}

// Queue is where the message would wait.
func (d *Draft) Queue() messages.QueueName {
	q := messages.Queue{Kind: messages.PendingQueue, Node: d.terms.Node, Account: d.Account, Priority: d.Priority, Route: d.Route}
	if d.Selection > 0 || d.SendAt > d.now {
		q.Kind = messages.DeferredQueue
	}
	return q.Name()
}

// Enqueue makes the message Pending, to be selected after a delay or at its scheduled time.
func (d *Draft) Enqueue(after time.Duration) {
	if d.PartlySent() {
		d.Route.Providers = []messages.ProviderName{d.Provider}
	}
	d.move(messages.Pending, messages.Place{Queue: d.Queue(), Due: max(d.now.Add(after), d.SendAt)}, d.ExpiresAt)
}

// RouteTo records the chosen provider. From this commit on, a crash leaves the message in doubt.
func (d *Draft) RouteTo(provider messages.ProviderName, epoch uint64) {
	if provider != d.Provider {
		d.endAttempt("")
		d.Attempts = append(d.Attempts, messages.Attempt{Provider: provider, At: d.now})
		d.Provider, d.Tries.Retries = provider, 0
		d.noteCost()
	}
	d.Selection++
	q := messages.Queue{
		Kind: messages.RoutedQueue, Node: d.terms.Node, Account: d.Account, Epoch: epoch,
		Route: messages.Route{Providers: []messages.ProviderName{provider}},
	}
	d.move(messages.Routed, messages.Place{Queue: q.Name(), Due: d.now}, 0)
}

func (d *Draft) endAttempt(code string) {
	if last := len(d.Attempts) - 1; last >= 0 && !d.Attempts[last].Delegated {
		d.Attempts = slices.Clone(d.Attempts)
		d.Attempts[last].Delegated, d.Attempts[last].Code = true, code
	}
}

// Reroute gives a Pending message new providers, and the addresses that go with them.
// With none, or with parts already taken by the old one, it cannot be sent.
func (d *Draft) Reroute(r *messages.Request, route messages.Route) {
	if len(route.Providers) == 0 || d.PartlySent() {
		d.abandon(messages.Rejected, messages.Unroutable)
		return
	}
	d.Request, d.Route = r, route
	d.Enqueue(0)
}

// Lapse ends a message whose deadline has passed.
func (d *Draft) Lapse() {
	switch {
	case d.Deadline == 0 || d.Deadline > d.now || d.Stage == messages.Gathering: // see Sets
	case d.Stage == messages.Awaiting:
		d.finish(messages.Unknown, messages.NoReceipt)
	default:
		d.abandon(messages.Expired, messages.ValidityElapsed)
	}
}

// Cancel withdraws an Untouched message.
func (d *Draft) Cancel() { d.finish(messages.Cancelled, 0) }

// Supersede withdraws an Untouched message in the commit that admits this one.
func (d *Draft) Supersede(m *messages.Message) {
	old := d.terms.Edit(m, d.now)
	old.SupersededBy = d.ID
	old.finish(messages.Superseded, 0)
	d.absorb(&old)
}

// Replace gives an Untouched message another request. It keeps its turn, unless it is scheduled anew.
func (d *Draft) Replace(r *messages.Request, segments, parts int) {
	d.reprice(parts)
	rescheduled := r.SendAt != d.SendAt
	if rescheduled || r.Validity != d.Validity {
		d.ExpiresAt = expiry(r, d.now)
	}
	d.Request, d.Segments = r, segments
	if rescheduled || d.Place.Queue != d.Queue() {
		d.Enqueue(0)
	} else {
		d.move(messages.Pending, d.Place, d.ExpiresAt)
	}
}

// SetAside ends a message that keeps crashing its holder.
func (d *Draft) SetAside() {
	if !d.Final() {
		d.finish(messages.Failed, messages.SetAside)
	}
}

// abandon stops trying. If anything may have reached the carrier, the client is not told that nothing did.
func (d *Draft) abandon(state messages.State, reason messages.Reason) {
	if d.Reason == messages.InDoubt {
		state, reason = messages.Unknown, messages.InDoubt
	} else if d.PartlySent() {
		state = messages.Failed
	}
	d.finish(state, reason)
}

func (d *Draft) finish(state messages.State, reason messages.Reason) {
	if d.reached = d.reached || d.PartlySent(); len(d.Riders) > 0 {
		state, reason = d.finishRiders(state, reason)
	}
	d.settle(reason)
	if state != d.State { // Sent is both a step and, with no receipts, the end
		d.enter(state, reason)
	}
	d.close()
}

func (d *Draft) close() {
	d.move(messages.Finished, messages.Place{}, 0)
	d.reportFinal()
	if !d.terms.KeepText || d.Reason == messages.SetAside {
		bare := *d.Request
		bare.Content = messages.Content{Alphabet: d.Content.Alphabet, DataCoding: d.Content.DataCoding}
		bare.Return.URL = "" // it may hold a token, and the outbox has its own copy
		bare.ReplaceKey = ""
		d.Request = &bare
	}
	d.Route = messages.Route{}
}
