package telemetry

import (
	"cmp"
	"slices"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Committed counts what a commit did.
func (c *Counters) Committed(batch *persistence.Batch, dropped []int, took time.Duration, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history.advance(now, c.totals)
	c.commits.Took.observe(CommitBounds, took.Microseconds())
	c.commits.Units.observe(UnitBounds, int64(len(batch.Units)-1)) // the last is the chain's head
	c.commits.Dropped += int64(len(dropped))
	for _, unit := range batch.Kept(dropped) {
		for _, change := range unit.Changes {
			if !change.New.Inbound() {
				c.changed(change.Old, change.New)
			}
		}
		if len(unit.Changes) == 0 || unit.Changes[0].New.Inbound() {
			c.brought(unit)
		}
	}
}

func (c *Counters) changed(old, m *messages.Message) {
	if old == nil {
		account := c.accounts.of(m.Account)
		account.Admitted++
		account.Parts += int64(m.Segments)
		c.laneOf(m).Admitted++
		c.totals.Accepted++
		return
	}
	if m.State == messages.Queued {
		return
	}
	// One commit may take a message through Sent to its end.
	sent := slices.IndexFunc(m.History, func(t messages.Transition) bool { return t.State == messages.Sent })
	if sent >= 0 && old.State != messages.Sent {
		wait := max(0, int64(m.History[sent].At-max(m.History[0].At, m.SendAt)))
		c.providers.of(m.Provider).ToCarrier.observe(LatencyBounds, wait)
		c.history.toCarrier.add(wait)
		c.totals.Sent++
	}
	if !m.Final() || old.Final() {
		return
	}
	c.finished(m)
	if sent >= 0 && m.State != messages.Sent && m.Reason == 0 { // any end but a receipt has a reason
		wait := max(0, int64(m.ChangedAt()-m.History[sent].At))
		c.providers.of(m.Provider).ToReceipt.observe(LatencyBounds, wait)
		c.history.toReceipt.add(wait)
	}
}

func (c *Counters) laneOf(m *messages.Message) *Lane {
	return c.lanes.of(cmp.Or(m.Lane, messages.DefaultLane))
}

func (c *Counters) finished(m *messages.Message) {
	c.accounts.of(m.Account).Finished[m.State]++
	c.laneOf(m).Finished[m.State]++
	if m.Provider != "" {
		c.providers.of(m.Provider).Finished[m.State]++
	}
	switch m.State {
	case messages.Delivered:
		c.totals.Delivered++
	case messages.Rejected, messages.Failed, messages.Expired, messages.Unknown:
		c.totals.Failed++
	}
}

// brought counts handsets' messages, and receipts that found no message.
func (c *Counters) brought(unit *persistence.Unit) {
	for _, event := range unit.Events {
		if event.Type == messages.InboundEvent {
			c.accounts.of(event.Account).Inbound++
			c.totals.Inbound++
		}
	}
	for _, n := range unit.Notices {
		switch kind := n.Place.Queue.Kind(); {
		case len(unit.Settled) > 0 && unit.Settled[0].Place.Queue.Kind() == kind: // it only moves
		case kind == messages.UnmatchedQueue:
			c.providers.of(n.Receipt.Provider).Unmatched++
		case kind == messages.UnclaimedQueue:
			c.providers.of(n.Receipt.Provider).Unclaimed++
			c.totals.Inbound++
		}
	}
}

// otherCode stands for the codes that an embedding program's filters make up.
const otherCode messages.RefusalCode = "other"

var codes = []messages.RefusalCode{
	messages.Invalid, messages.NoRoute, messages.QueueFull, messages.Unavailable, messages.KeyReused, messages.LanePaused,
	messages.NotAWriter, messages.SenderNotAllowed, messages.RecipientNotAllowed, messages.OptedOut, messages.RateLimited,
	messages.UntrustedRoute, messages.TypeNotAllowed, messages.NoCredit,
}

var steps = []messages.Step{
	messages.StepPaused, messages.StepWriters, messages.StepRate, messages.StepTrust, messages.StepType, messages.StepCommitment,
}

// Decided counts the refusals among the answers to requests. With none, it takes no lock.
func (c *Counters) Decided(requests []*messages.Request, decisions []messages.Decision) {
	if !slices.ContainsFunc(decisions, func(d messages.Decision) bool { return d.Refusal != nil }) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, d := range decisions {
		if d.Refusal != nil && requests[i] != nil {
			*c.refusals.of(Refusal{requests[i].Account, among(steps, d.Refusal.Step, ""), among(codes, d.Refusal.Code, otherCode)})++
			c.totals.Refused++
		}
	}
}

func among[T comparable](known []T, value, otherwise T) T {
	if slices.Contains(known, value) {
		return value
	}
	return otherwise
}
