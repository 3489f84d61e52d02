//go:build unix

package postgres

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	pendingQueue  messages.QueueName = "pending/node/app/failover/0/0/carrier/"
	routedQueue   messages.QueueName = "routed/node/app//1/0/carrier/"
	callbackQueue messages.QueueName = "callback/node/app//0/0//https://app.example:443"
)

// pipeline stands in for a node's actors. Each turn moves every message in flight one stage on, in one commit.
type pipeline struct {
	t      testing.TB
	store  *Store
	batch  persistence.Batch // the next one
	tip    persistence.Block
	serial uint64

	viaPending bool // admit to the pending queue, and not straight to a provider
	lookUp     bool // find awaited messages in the store, as for a late receipt

	flying  []*messages.Message
	notices []*messages.Notice
}

func newPipeline(t testing.TB, url string, node messages.NodeName) *pipeline {
	t.Helper()
	p := &pipeline{t: t, store: open(t, url)}
	var err error
	p.batch.Lease, p.tip, err = p.store.Acquire(t.Context(), node)
	succeeds(t, err)
	return p
}

func now() messages.Instant { return messages.At(time.Now()) }

// next makes the batch for a turn that admits some messages.
func (p *pipeline) next(admitted int) *persistence.Batch {
	at, units := now(), p.batch.Units[:0]
	for i := range p.notices {
		units = append(units, persistence.Unit{Settled: p.notices[i : i+1]})
	}
	p.findAwaited()
	was := slices.Concat(p.flying, make([]*messages.Message, admitted))
	p.flying, p.notices = nil, nil
	var entries []byte
	for _, old := range was {
		m := p.following(old, at)
		unit := persistence.Unit{Changes: []persistence.Change{{Old: old, New: m}}}
		if m.Final() {
			n := &messages.Notice{Event: m.Event(messages.OnFinal), Created: at, Via: m.Return.Via, Occasion: messages.OnFinal, URL: m.Return.URL}
			n.ID, n.Place = n.Event.ID, messages.Place{Queue: callbackQueue, Due: at}
			unit.Events, unit.Notices, p.notices = []*messages.Event{&n.Event}, []*messages.Notice{n}, append(p.notices, n)
		} else {
			p.flying = append(p.flying, m)
		}
		entries, units = persistence.AppendEntry(entries, len(units), persistence.ByCoordinator, m), append(units, unit)
	}
	p.tip = p.tip.Next(at, entries)
	p.batch.Block, p.batch.Units = p.tip, units
	return &p.batch
}

func (p *pipeline) findAwaited() {
	var keys []messages.CarrierKey
	for _, m := range p.flying {
		if p.lookUp {
			keys = append(keys, m.CarrierKeys()...)
		}
	}
	if len(keys) > 0 {
		if found, err := p.store.Awaiting(p.t.Context(), keys); err != nil || len(found) != len(keys) {
			p.t.Fatalf("found %d of %d awaited messages: %v", len(found), len(keys), err)
		}
	}
}

func (p *pipeline) following(old *messages.Message, at messages.Instant) *messages.Message {
	if old == nil {
		if old = p.admit(at); p.viaPending {
			return old
		}
	}
	m := *old
	m.Version++
	switch m.Stage++; m.Stage {
	case messages.Routed:
		m.Place, m.Deadline = messages.Place{Queue: routedQueue, Due: at}, 0
		m.Provider, m.Selection, m.Attempts = "carrier", 1, []messages.Attempt{{Provider: "carrier", At: at}}
		return &m
	case messages.Awaiting:
		m.State, m.Place, m.Deadline = messages.Sent, messages.Place{}, at.Add(72*time.Hour)
		m.Parts = []messages.Part{{State: messages.Sent, CarrierID: strconv.FormatUint(rand.Uint64(), 16)}}
	default:
		request := *m.Request
		request.Content.Data = nil
		m.Request, m.State, m.Deadline = &request, messages.Delivered, 0
	}
	m.History = append(slices.Clip(m.History), messages.Transition{At: at, State: m.State})
	return &m
}

func (p *pipeline) admit(at messages.Instant) *messages.Message {
	m := &messages.Message{
		Version: 1, Segments: 1, State: messages.Queued, Stage: messages.Pending, ExpiresAt: at.Add(48 * time.Hour),
		Place: messages.Place{Queue: pendingQueue, Due: at}, Deadline: at.Add(48 * time.Hour),
		Route:   messages.Route{Providers: []messages.ProviderName{"carrier"}, Strategy: messages.Failover},
		History: []messages.Transition{{At: at, State: messages.Queued}},
		Request: &messages.Request{
			Account: "app", From: messages.Address{Value: "Baton", TON: messages.TONAlphanumeric},
			To:      messages.Address{Value: "999000000100", TON: messages.TONInternational, NPI: messages.NPIISDN},
			Content: messages.Content{Data: []byte("Your code is 482193. It is good for ten minutes. Do not share it.")},
			Return:  messages.Return{Via: messages.ViaCallback, On: messages.OnFinal, URL: "https://app.example/receipts"},
		},
	}
	p.serial++
	binary.BigEndian.PutUint64(m.ID[:], uint64(at/1000)<<16|0x7000)
	binary.BigEndian.PutUint64(m.ID[8:], 1<<63|p.serial<<24|p.batch.Lease.Epoch<<8)
	return m
}

func (p *pipeline) commit(batch *persistence.Batch) {
	p.t.Helper()
	if outcome, err := p.store.Commit(p.t.Context(), batch); err != nil || len(outcome.Dropped) > 0 {
		p.t.Fatalf("commit %d dropped %v: %v", batch.Block.Number, outcome.Dropped, err)
	}
}

func (p *pipeline) turn(admitted int) {
	p.t.Helper()
	p.commit(p.next(admitted))
}

func (p *pipeline) drain() {
	for len(p.flying)+len(p.notices) > 0 {
		p.turn(0)
	}
}

func (p *pipeline) trim(before messages.Instant) {
	p.t.Helper()
	succeeds(p.t, p.store.Trim(p.t.Context(), persistence.Cutoffs{Messages: before, Events: before, Claims: before, Ledger: before}))
}
