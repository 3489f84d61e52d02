package storetest

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Each name begins with the one before it, to catch keys that run together.
const (
	queueA messages.QueueName = "pending/node/app/failover/0/0/carrier/"
	queueB messages.QueueName = queueA + "2"

	outboxA messages.QueueName = "callback/node/app//0/0//https://app.example:44"
	outboxB messages.QueueName = outboxA + "3"

	provider messages.ProviderName = "carrier"
)

// id is a UUIDv7 of the present, above those that the client made before.
func (c *client) id() (id [16]byte) {
	c.serial++
	binary.BigEndian.PutUint64(id[:], uint64(c.now/1000)<<16|0x7000)
	binary.BigEndian.PutUint64(id[8:], 1<<63|c.serial)
	return id
}

// step changes a message.
type step func(*messages.Message)

// message is new, and in no index but those that the steps put it in.
func (c *client) message(steps ...step) *messages.Message {
	m := &messages.Message{
		ID: c.id(), Segments: 1, State: messages.Queued, Stage: messages.Pending, ExpiresAt: c.now.Add(48 * time.Hour),
		Route:   messages.Route{Providers: []messages.ProviderName{provider}, Strategy: messages.Failover},
		History: []messages.Transition{{At: c.now, State: messages.Queued}},
		Request: &messages.Request{
			Account: account,
			From:    messages.Address{Value: "Baton", TON: messages.TONAlphanumeric},
			To:      messages.Address{Value: "9990100", TON: messages.TONInternational, NPI: messages.NPIISDN},
			Content: messages.Content{Data: []byte("\x00any bytes\xff")},
		},
	}
	return next(m, steps...)
}

// next is the following version.
func next(old *messages.Message, steps ...step) *messages.Message {
	m := *old
	m.Version++
	for _, s := range steps {
		s(&m)
	}
	return &m
}

func in(queue messages.QueueName, due messages.Instant) step {
	return func(m *messages.Message) { m.Place = messages.Place{Queue: queue, Due: due} }
}

func until(deadline messages.Instant) step {
	return func(m *messages.Message) { m.Deadline = deadline }
}

func takenBy(p messages.ProviderName, carrierIDs ...string) step {
	return func(m *messages.Message) {
		m.Provider, m.Parts = p, nil
		for _, id := range carrierIDs {
			m.Parts = append(m.Parts, messages.Part{State: messages.Sent, CarrierID: id})
		}
	}
}

func finishedAt(at messages.Instant) step {
	return func(m *messages.Message) {
		m.Stage, m.State, m.Place, m.Deadline = messages.Finished, messages.Delivered, messages.Place{}, 0
		m.History = append(slices.Clip(m.History), messages.Transition{At: at, State: m.State})
	}
}

func key(carrierID string) messages.CarrierKey { return messages.KeyFor(provider, carrierID) }

func (c *client) event(of messages.AccountName) *messages.Event {
	return &messages.Event{
		ID: c.id(), Account: of, At: c.now, Message: c.id(), AcceptedAt: start, Segments: 1, State: messages.Delivered,
		From: messages.Address{Value: "\x00\xff"}, To: messages.Address{Value: "9990100"}, Reference: "order 1",
	}
}

// numbered is what a stream returns for events whose cursors start at first.
func numbered(first messages.Cursor, events ...*messages.Event) (stored []messages.Event) {
	for i, e := range events {
		stored = append(stored, *e)
		stored[i].Cursor = first + messages.Cursor(i)
	}
	return stored
}

func (c *client) notice(queue messages.QueueName, due messages.Instant) *messages.Notice {
	return &messages.Notice{
		ID: c.id(), Place: messages.Place{Queue: queue, Due: due}, Created: c.now,
		Event: *c.event(account), Via: messages.ViaCallback, URL: "https://app.example/receipts",
	}
}

func admit(ms ...*messages.Message) (u persistence.Unit) {
	for _, m := range ms {
		u.Changes = append(u.Changes, persistence.Change{New: m})
	}
	return u
}

func change(old, m *messages.Message) persistence.Unit {
	return persistence.Unit{Changes: []persistence.Change{{Old: old, New: m}}}
}

func tell(events ...*messages.Event) persistence.Unit { return persistence.Unit{Events: events} }
func post(ns ...*messages.Notice) persistence.Unit    { return persistence.Unit{Notices: ns} }
func settle(ns ...*messages.Notice) persistence.Unit  { return persistence.Unit{Settled: ns} }

func claim(key persistence.ClaimKey, value string, expires messages.Instant) persistence.Unit {
	return persistence.Unit{Claims: []persistence.Claim{{Key: key, Value: []byte(value), Expires: expires}}}
}

func adjust(counter persistence.CounterName, by int64) persistence.Unit {
	return apply(persistence.Adjustment{Counter: counter, By: by})
}

func apply(a persistence.Adjustment) persistence.Unit {
	return persistence.Unit{Adjustments: []persistence.Adjustment{a}}
}

func row(key persistence.RowKey, value string) persistence.Row {
	return persistence.Row{Key: key, Value: []byte(value)}
}

func put(rows ...persistence.Row) persistence.Unit { return persistence.Unit{Puts: rows} }

// allRows holds every key that a case uses.
var allRows = persistence.Span{To: "\xff"}

// together joins units into one.
func together(units ...persistence.Unit) (all persistence.Unit) {
	for _, u := range units {
		all.Changes = append(all.Changes, u.Changes...)
		all.Events = append(all.Events, u.Events...)
		all.Notices = append(all.Notices, u.Notices...)
		all.Settled = append(all.Settled, u.Settled...)
		all.Claims = append(all.Claims, u.Claims...)
		all.Adjustments = append(all.Adjustments, u.Adjustments...)
		all.Puts = append(all.Puts, u.Puts...)
		all.Bills = append(all.Bills, u.Bills...)
	}
	return all
}

// front is the position before every row.
var front messages.Position
