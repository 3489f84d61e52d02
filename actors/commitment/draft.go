// Package commitment is a message's state machine: the plain functions that take it from admission
// to exactly one final state, and make the unit that commits each step.
package commitment

import (
	"slices"
	"time"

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
	Providers    map[messages.ProviderName]ProviderTerms
}

// ProviderTerms are one provider's.
type ProviderTerms struct {
	NoReceipts bool // sent is final
	GiveUp     bool // a submit in doubt is never sent again
}

// Draft is the next version of a message. Any number of steps may be taken before Unit.
type Draft struct {
	*messages.Message
	terms   *Terms
	now     messages.Instant
	old     *messages.Message
	changed bool
	receipt messages.Receipt // the latest, for the notices
	events  []*messages.Event
	notices []*messages.Notice
}

// Open starts a message. It is in no stage until Enqueue or RouteTo.
func (t *Terms) Open(id messages.SourceID, r *messages.Request, route messages.Route, segments int, now messages.Instant) Draft {
	validity := r.Validity
	if validity == 0 {
		validity = DefaultValidity
	}
	d := Draft{terms: t, now: now, Message: &messages.Message{
		Request: r, ID: id, Version: 1, Segments: segments, Route: route, ExpiresAt: max(now, r.SendAt).Add(validity),
	}}
	d.enter(messages.Queued, 0)
	return d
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
	return persistence.Unit{Changes: []persistence.Change{{Old: d.old, New: d.Message}}, Events: d.events, Notices: d.notices}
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

// Reroute gives a Pending message new providers, when its own have left the configuration.
// With none, or with parts already taken by the old one, it cannot be sent.
func (d *Draft) Reroute(route messages.Route) {
	if len(route.Providers) == 0 || d.PartlySent() {
		d.abandon(messages.Rejected, messages.Unroutable)
		return
	}
	d.Route = route
	d.Enqueue(0)
}

// Lapse ends a message whose deadline has passed.
func (d *Draft) Lapse() {
	switch {
	case d.Deadline == 0 || d.Deadline > d.now:
	case d.Stage == messages.Awaiting:
		d.finish(messages.Unknown, messages.NoReceipt)
	default:
		d.abandon(messages.Expired, messages.ValidityElapsed)
	}
}

// SetAside ends a message that keeps crashing its holder.
func (d *Draft) SetAside() {
	if !d.Final() {
		d.finish(messages.Failed, messages.SetAside)
	}
}

// abandon stops trying. If an earlier submit may have arrived, the client is not told that none did.
func (d *Draft) abandon(state messages.State, reason messages.Reason) {
	if d.Reason == messages.InDoubt {
		state, reason = messages.Unknown, messages.InDoubt
	}
	d.finish(state, reason)
}

func (d *Draft) finish(state messages.State, reason messages.Reason) {
	d.enter(state, reason)
	d.close()
}

func (d *Draft) close() {
	d.move(messages.Finished, messages.Place{}, 0)
	d.reportFinal()
	if !d.terms.KeepText || d.Reason == messages.SetAside {
		bare := *d.Request
		bare.Content = messages.Content{Alphabet: d.Content.Alphabet, DataCoding: d.Content.DataCoding}
		bare.Return.URL = "" // it may hold a token, and the outbox has its own copy
		d.Request = &bare
	}
	d.Route = messages.Route{}
}
