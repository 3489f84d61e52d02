package simulation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// promise is one of those in docs/guarantees.md.
type promise string

const (
	onDisk      promise = "1, acknowledged means on disk"
	oneEnd      promise = "2, exactly one final state"
	onlyInDoubt promise = "3, sent twice only when in doubt"
	bounded     promise = "4, memory does not grow with the backlog"
	neighbourly promise = "5, a bad neighbour slows only itself"
)

type finding struct {
	promise
	detail string
}

func (f finding) String() string { return fmt.Sprintf("promise %s: %s", f.promise, f.detail) }

func (w *world) broke(p promise, format string, args ...any) {
	w.findings = append(w.findings, finding{p, fmt.Sprintf(format, args...)})
}

func (w *world) found(p promise) bool {
	return slices.ContainsFunc(w.findings, func(f finding) bool { return f.promise == p })
}

const (
	settleWithin = 3 * time.Minute // far beyond any validity, back-off and step of the clock
	everything   = 10_000          // rows
)

func (l *life) checkAcceptedAreStored() {
	ids := slices.Collect(maps.Keys(l.accepted))
	for i, m := range must(l.store.Messages(context.Background(), ids)) {
		if m == nil {
			l.broke(onDisk, "%s was accepted, and is not in the store", ids[i])
		} else if l.cancelled[m.ID] && m.State != messages.Cancelled {
			l.broke(oneEnd, "its client was told that it is cancelled: %s", describe(m))
		}
	}
}

// settle ends the faults, waits until the gateway has nothing left to do, and then stops the world.
func (l *life) settle() {
	l.locked(func() {
		l.stormy = false
		clear(l.armed)
	})
	l.requests.Wait()
	for began := time.Now(); !l.idle() && time.Since(began) < settleWithin; {
		time.Sleep(time.Second + time.Since(began)/10)
	}
	l.shutDown(0)
	l.losePower()
}

// idle asks in the order that work moves, so that none slips between two questions.
func (l *life) idle() bool {
	var owed int
	l.locked(func() { owed = len(l.alpha.owed) + len(l.beta.owed) })
	if owed > 0 || len(l.shelf(persistence.Live, 1)) > 0 {
		return false
	}
	for queue := range must(l.store.Depths(context.Background())) {
		if queue.Kind() != messages.UnmatchedQueue {
			return false
		}
	}
	return true
}

func (l *life) shelf(shelf persistence.Shelf, limit int) []*messages.Message {
	found, _, err := l.store.Scan(context.Background(), shelf, "", limit)
	return must(found, err)
}

// judge compares the store with what the clients and the carriers saw.
func (l *life) judge() {
	l.checkAcceptedAreStored()
	for _, m := range l.shelf(persistence.Live, everything) {
		l.broke(oneEnd, "it never finished: %s", describe(m))
	}
	events, replies := l.streams()
	finished := l.shelf(persistence.Archived, everything)
	for _, m := range finished {
		l.tally["ended "+m.State.String()]++
		l.judgeEnd(m, events[m.ID])
		l.judgeState(m)
	}
	l.judgeRepeats(finished)
	l.judgeDeliveries(finished, replies)
}

func (l *life) streams() (events map[messages.SourceID][]messages.Event, replies map[string]bool) {
	events, replies = map[messages.SourceID][]messages.Event{}, map[string]bool{}
	for _, c := range []*client{l.shop, l.bank} {
		for _, e := range must(l.store.Events(context.Background(), c.account, 0, everything)) {
			if events[e.Message] = append(events[e.Message], e); e.Type == messages.InboundEvent {
				replies[e.Text] = true
			}
		}
	}
	return events, replies
}

func (l *life) judgeEnd(m *messages.Message, events []messages.Event) {
	final := func(step messages.Transition) bool { return step.State > messages.Sent }
	differs := func(e messages.Event) bool { return e.ID != events[0].ID || e.State != m.State }
	switch told := l.told[m.ID]; {
	case slices.IndexFunc(m.History, final) != len(m.History)-1:
		l.broke(oneEnd, "its history does not end at its first final state: %s", describe(m))
	case len(events) != 1 || differs(events[0]):
		l.broke(oneEnd, "its stream has %+v: %s", events, describe(m))
	case len(told) == 0 || slices.ContainsFunc(told, differs):
		l.broke(oneEnd, "its client was told %+v: %s", told, describe(m))
	}
}

// judgeState wants a final state to be true.
func (l *life) judgeState(m *messages.Message) {
	taken := 0
	for i := range m.Segments {
		taken += min(l.taken[part{m.ID, i}], 1)
	}
	unsent := m.State == messages.Rejected || m.State == messages.Expired || m.State == messages.Cancelled
	byReceipt := m.State == messages.Delivered || m.State == messages.Failed && m.Reason == 0
	if unsent && taken > 0 || byReceipt && (taken < m.Segments || m.State != fateOf(m)) {
		l.broke(oneEnd, "carriers took %d of its %d parts, to be %s: %s", taken, m.Segments, fateOf(m), describe(m))
	}
}

func (l *life) judgeRepeats(finished []*messages.Message) {
	repeats := 0
	for _, m := range finished {
		doubts := 0
		for _, step := range m.History {
			if step.State == messages.Queued && step.Reason == messages.InDoubt && !l.giveUp {
				doubts++
			}
		}
		for i := range m.Segments {
			again := max(l.taken[part{m.ID, i}]-1, 0)
			if repeats += again; again > doubts {
				l.broke(onlyInDoubt, "part %d was repeated %d times: %s", i+1, again, describe(m))
			}
		}
	}
	if l.tally["parts repeated"] += repeats; repeats > l.mayRepeat {
		l.broke(onlyInDoubt, "%d parts were repeated, and the faults account for %d", repeats, l.mayRepeat)
	}
}

// judgeDeliveries looks for what the carriers were told is on disk. A receipt that changed nothing may have left no trace.
func (l *life) judgeDeliveries(finished []*messages.Message, replies map[string]bool) {
	missed := l.missedReceipts(finished)
	for _, d := range slices.Concat(l.alpha.acknowledged, l.beta.acknowledged) {
		for _, in := range d.Inbound {
			if !replies[string(in.Content.Data)] {
				l.broke(onDisk, "the inbound message %q was acknowledged, and is in no stream", in.Content.Data)
			}
		}
		for _, r := range d.Receipts {
			if m := missed[r.CarrierID]; m != nil && r.State != messages.Sent {
				l.broke(onDisk, "the receipt for %s was acknowledged, and is not in the store: %s", r.CarrierID, describe(m))
			}
		}
	}
}

// missedReceipts lists, by carrier id, the receipts that messages awaited in vain and that are not kept as unmatched.
func (l *life) missedReceipts(finished []*messages.Message) map[string]*messages.Message {
	missed := map[string]*messages.Message{}
	for _, m := range finished {
		for _, p := range m.Parts {
			if m.Reason == messages.NoReceipt && p.State == messages.Sent {
				missed[p.CarrierID] = m
			}
		}
	}
	for _, kind := range []messages.QueueKind{messages.ParkedQueue, messages.UnmatchedQueue} {
		queue := messages.Queue{Kind: kind, Node: l.gateway.Name()}
		for _, n := range must(l.store.Notices(context.Background(), queue.Name(), messages.Position{}, everything)) {
			if n.Receipt.State != messages.Sent {
				delete(missed, n.Receipt.CarrierID)
			}
		}
	}
	return missed
}

func describe(m *messages.Message) string {
	text := fmt.Sprintf("%s to %s, %s at %s, parts %v;", m.ID, m.To.Digits(), m.Stage, m.Provider, m.Parts)
	for _, step := range m.History {
		text += fmt.Sprintf(" %s %s %s;", step.At.Time().Format(clockFormat), step.State, step.Reason)
	}
	return text
}
