// Package telemetry counts what one node does, for the metrics and the console's charts.
//
// It counts from whole commits and whole answers, under one lock for each, and has no goroutine or timer.
package telemetry

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Finals counts messages by their final state.
type Finals [messages.Cancelled + 1]int64

// Failed sums the states that a sender did not want, and did not ask for.
func (f *Finals) Failed() int64 {
	return f[messages.Rejected] + f[messages.Failed] + f[messages.Expired] + f[messages.Unknown]
}

// Account is one account's counts.
type Account struct {
	Admitted, Parts, Inbound int64
	Finished                 Finals
}

// Lane is one lane's counts.
type Lane struct {
	Admitted int64
	Finished Finals
}

// Provider is the counts of the messages that ended with one provider, and of what it brought that had no taker.
type Provider struct {
	Finished             Finals
	ToCarrier, ToReceipt Histogram // over LatencyBounds
	Unmatched, Unclaimed int64
}

// Refusal is a kind of refusal, to one account.
type Refusal struct {
	Account messages.AccountName
	Step    messages.Step
	Code    messages.RefusalCode
}

// Way is how notices reach one account: its CallbackQueue or its DeliverQueue.
type Way struct {
	Account messages.AccountName
	Kind    messages.QueueKind
}

// Returns counts what became of the notices of one Way. Couriers keep it, and add to it.
type Returns struct{ Acknowledged, Failed, Expired atomic.Int64 }

// Totals are of messages, since the process started.
type Totals struct {
	Accepted  int64 `json:"accepted"`
	Refused   int64 `json:"refused"`
	Sent      int64 `json:"sent"`
	Delivered int64 `json:"delivered"`
	Failed    int64 `json:"failed"`
	Inbound   int64 `json:"inbound"`
}

// Counters is safe for concurrent use. Its keys all come from a configuration, never from a client or a carrier.
type Counters struct {
	node messages.NodeName

	mu        sync.Mutex
	accounts  table[messages.AccountName, Account]
	lanes     table[messages.LaneName, Lane]
	providers table[messages.ProviderName, Provider]
	refusals  table[Refusal, int64]
	returns   table[Way, Returns]
	totals    Totals
	commits   Commits
	depths    persistence.Depths
	history   history
}

// Commits describes those that succeeded.
type Commits struct {
	Took    Histogram // over CommitBounds
	Units   Histogram // over UnitBounds
	Dropped int64     // units whose preconditions failed
}

// New starts counting.
func New(node messages.NodeName, now time.Time) *Counters {
	return &Counters{node: node, history: history{began: now.Truncate(SampleEvery)}}
}

// table remembers its last row, since a commit's messages come in runs of one account, lane and provider.
type table[Key comparable, Row any] struct {
	rows    map[Key]*Row
	lastKey Key
	last    *Row
}

func (t *table[Key, Row]) of(key Key) *Row {
	if t.last == nil || key != t.lastKey {
		t.lastKey, t.last = key, t.find(key)
	}
	return t.last
}

func (t *table[Key, Row]) find(key Key) *Row {
	row := t.rows[key]
	if row == nil {
		if t.rows == nil {
			t.rows = map[Key]*Row{}
		}
		row = new(Row)
		t.rows[key] = row
	}
	return row
}

func (t *table[Key, Row]) copy() map[Key]Row {
	rows := make(map[Key]Row, len(t.rows))
	for key, row := range t.rows {
		rows[key] = *row
	}
	return rows
}

// Returns gives the counts of one way.
func (c *Counters) Returns(way Way) *Returns {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.returns.of(way)
}

// Reading is the counts at one moment. A name that has had no traffic is missing.
type Reading struct {
	Accounts  map[messages.AccountName]Account
	Lanes     map[messages.LaneName]Lane
	Providers map[messages.ProviderName]Provider
	Refusals  map[Refusal]int64
	Returns   map[Way]*Returns
	Commits   Commits
}

// Read copies the counts.
func (c *Counters) Read() Reading {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Reading{c.accounts.copy(), c.lanes.copy(), c.providers.copy(), c.refusals.copy(), maps.Clone(c.returns.rows), c.commits}
}

// Finished is how the messages that ended with one provider did so.
func (c *Counters) Finished(provider messages.ProviderName) Finals {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.providers.of(provider).Finished
}
