// Package actors assembles the supervision tree, and is what the ingresses talk to.
package actors

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/batcher"
	"github.com/baton/baton/actors/billing"
	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/coordinator"
	"github.com/baton/baton/actors/feed"
	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/actors/meter"
	"github.com/baton/baton/actors/observer"
	"github.com/baton/baton/actors/pause"
	"github.com/baton/baton/actors/readiness"
	"github.com/baton/baton/actors/receiptreturn"
	"github.com/baton/baton/actors/retention"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/actors/search"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/actors/telemetry"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Defaults for what a Config leaves at zero.
const (
	DefaultNode              messages.NodeName = "local"
	DefaultPending                             = 50_000_000
	DefaultPendingPerAccount                   = 10_000_000
	DefaultKeepMessages                        = 7 * 24 * time.Hour
	DefaultKeepEvents                          = 72 * time.Hour
	DefaultKeepLedger                          = 30 * 24 * time.Hour
	DefaultKeepBilling                         = 397 * 24 * time.Hour // the longest 13 months
	DefaultReceiptGrace                        = 24 * time.Hour
	DefaultGatherFor                           = 30 * time.Second
	DefaultOutboxExpiry                        = 48 * time.Hour
)

// Config is everything that the actors need.
type Config struct {
	Node       messages.NodeName
	Store      persistence.Store
	Membership persistence.Membership                 // set when other nodes share the store
	Backup     func(context.Context, io.Writer) error // nil for a store that has backups of its own
	Settings
	Filters      []gate.Filter
	Observers    map[string]observer.Observer // by the name of each one's actor
	Retention    retention.Periods
	BillingKey   billing.Key   // hashes recipients; empty for one that the store keeps
	KeepText     bool          // finished messages keep their content
	ReceiptGrace time.Duration // how long past a message's validity its receipt is awaited
	GatherFor    time.Duration // how long the pieces of a long message wait for each other
	OutboxExpiry time.Duration // how long a callback or SMPP receipt is tried
	Log          zerolog.Logger
}

func (c Config) withDefaults() Config {
	c.Node = cmp.Or(c.Node, DefaultNode)
	c.Retention.Messages = cmp.Or(c.Retention.Messages, DefaultKeepMessages)
	c.Retention.Events = cmp.Or(c.Retention.Events, DefaultKeepEvents)
	c.Retention.Ledger = cmp.Or(c.Retention.Ledger, DefaultKeepLedger)
	c.Retention.Billing = cmp.Or(c.Retention.Billing, DefaultKeepBilling)
	c.ReceiptGrace = cmp.Or(c.ReceiptGrace, DefaultReceiptGrace)
	c.GatherFor = cmp.Or(c.GatherFor, DefaultGatherFor)
	c.OutboxExpiry = cmp.Or(c.OutboxExpiry, DefaultOutboxExpiry)
	return c
}

// Gateway is a running tree of actors. Its methods are safe for concurrent use.
type Gateway struct {
	config    Config
	node      *cluster.Node
	accounts  *accounts.Directory
	gate      atomic.Pointer[gate.Gate]
	trust     *routing.Trust
	buckets   *meter.Memory // nil when the store is shared, and keeps them
	pauses    pause.Board
	feed      *feed.Feed
	terms     *commitment.Terms
	counters  *telemetry.Counters
	began     time.Time
	receivers receiptreturn.Receivers
	leaving   atomic.Bool // readiness is off
	closed    atomic.Bool // admission is off

	reloading     sync.Mutex
	roster        worker.Roster
	posts         atomic.Pointer[[]*worker.Post] // as configured
	returns       atomic.Pointer[batcher.Settings]
	routesVersion atomic.Pointer[string]

	subscribers journal.Subscribers
	journal     *journal.Journal
	readiness   *readiness.Readiness
	observers   *observer.Set
	providers   *supervision.Ref
	rerouter    *supervision.Ref
	ingress     []*supervision.Ref
	early       []*supervision.Ref // of those
	extras      []*supervision.Ref
	tree        *supervision.Tree
	started     chan struct{}
}

// New wires the actors. Nothing runs until Start.
func New(config Config) *Gateway {
	c := config.withDefaults()
	g := &Gateway{config: c, accounts: accounts.NewDirectory(nil), began: time.Now(), started: make(chan struct{})}
	g.node = cluster.NewNode(c.Node, c.Membership, g.receivers.Accounts)
	g.counters = telemetry.New(c.Node, g.began)
	g.observers, g.feed = observer.NewSet(c.Observers), feed.New(c.Store)
	g.journal = journal.New(c.Store, g.node, &g.subscribers, c.BillingKey, search.Poster{Keep: c.Retention.Messages})

	if g.trust = routing.NewTrust(); !g.node.Shared() {
		g.buckets = meter.NewMemory()
	}
	g.pauses.Changed = func() {
		for _, w := range g.workers() {
			w.Send(worker.Wake{})
		}
	}
	g.terms = &commitment.Terms{Node: c.Node, KeepText: c.KeepText, ReceiptGrace: c.ReceiptGrace, GatherFor: c.GatherFor}
	peers := &worker.Peers{Pauses: &g.pauses}
	g.roster.Node, g.roster.Peers = g.node, peers
	peers.Coordinator = coordinator.New(&coordinator.Config{
		Gate: &g.gate, Trust: g.trust, Store: c.Store, Nearby: !g.node.Shared(), Terms: g.terms, Journal: g.journal, Workers: &g.roster, Closed: &g.closed,
	})
	peers.Batcher = batcher.New(&batcher.Config{Terms: g.terms, Journal: g.journal, Workers: &g.roster, Current: &g.returns, KeepUnmatched: c.Retention.Messages})
	g.subscribers = journal.Subscribers{
		Coordinator: peers.Coordinator, Batcher: peers.Batcher, Pauses: &g.pauses, Publish: g.feed.Publish, Counters: g.counters,
		ReceiptReturn: receiptreturn.New(&receiptreturn.Config{
			Journal: g.journal, Node: g.node, Accounts: g.accounts, Counters: g.counters,
			Receivers: &g.receivers, Expiry: c.OutboxExpiry, Submit: g.submitOne,
		}),
	}
	g.providers, g.rerouter = supervision.Growing("providers", "supervisor", g.workers), g.newRerouter()
	g.apply(c.Settings)
	g.config.Settings = Settings{} // so that nothing goes by what a reload has replaced
	return g
}

// Start spawns the tree, with the given listeners under /ingress.
func (g *Gateway) Start(ingress ...*supervision.Ref) {
	to := &g.subscribers
	g.ingress = ingress
	core := []*supervision.Ref{g.journal.Ref, to.Coordinator, to.Batcher}
	if g.node.Shared() {
		core = append(core, g.node.Keeper())
	}
	g.readiness = readiness.New(slices.Concat(core, ingress), g.journal.Fault)
	to.Readiness = g.readiness.Ref
	if len(g.observers.Actors) > 0 {
		to.Observe, core = g.observers.Committed, append(core, supervision.Group("observers", "supervisor", g.observers.Actors...))
	}
	root := supervision.Group("", "root", append(slices.Concat(core, g.extras),
		to.Readiness, to.ReceiptReturn, g.feed.Poller(g.node.Shared()),
		g.index().Keeper(g.node, g.config.Retention.Messages),
		retention.New(g.config.Store, g.config.Retention, g.recordTrim),
		g.providers, g.rerouter,
		supervision.Group("ingress", "supervisor", ingress...),
	)...)
	g.tree = supervision.Start(root, to.Readiness, g.config.Log)
	close(g.started)
}

// Shutdown turns readiness off, serves on for delay so that load balancers notice, and then stops
// admitting. It waits up to timeout for carriers' answers, commits them, and stops every actor.
func (g *Gateway) Shutdown(delay, timeout time.Duration) {
	g.leaving.Store(true)
	time.Sleep(delay)
	g.closed.Store(true)
	g.drain(drainStep, g.subscribers.Coordinator)
	g.drain(drainStep, g.early...)
	g.drain(timeout, g.workers()...)
	g.drain(drainStep, append([]*supervision.Ref{g.subscribers.ReceiptReturn}, g.extras...)...)
	g.drain(drainStep, g.ingress...)
	g.drain(drainStep, g.journal.Ref)
	g.drain(drainStep, g.observers.Actors...)
	g.tree.Stop()

	ctx, cancel := context.WithTimeout(context.Background(), drainStep)
	defer cancel()
	if err := g.node.Leave(ctx); err != nil {
		g.config.Log.Warn().Err(err).Msg("could not release the lease; the other nodes take over when it runs out")
	}
}

// DrainEarly has a shutdown drain an ingress as soon as admission stops, so that its clients move to another node
// while this one awaits its carriers. It is called before Start.
func (g *Gateway) DrainEarly(ingress *supervision.Ref) { g.early = append(g.early, ingress) }

// Adopt gives the root another child, on which readiness does not depend. It is drained after the last receipts. It is called before Start.
func (g *Gateway) Adopt(actor *supervision.Ref) { g.extras = append(g.extras, actor) }

// drainStep is what the later steps of a shutdown get. Nothing is lost when one runs out.
const drainStep = 2 * time.Second

func (g *Gateway) drain(timeout time.Duration, actors ...*supervision.Ref) {
	done := make(chan struct{})
	supervision.Drain{Deadline: time.Now().Add(timeout), Done: func() { close(done) }}.Spread(actors...)
	select {
	case <-done:
	case <-time.After(timeout + time.Second): // time to commit what the deadline cut short
	}
}

// Accounts checks passwords.
func (g *Gateway) Accounts() *accounts.Directory { return g.accounts }

// Observers counts what waits for each observer on this node, and what each has missed.
func (g *Gateway) Observers() []observer.Status { return g.observers.Status() }

// Problems says why the gateway is not ready. It is empty when it is.
func (g *Gateway) Problems() []string {
	if g.leaving.Load() {
		return []string{"shutting down"}
	}
	return g.readiness.Problems()
}

// Tree describes the live actors.
func (g *Gateway) Tree() supervision.Node {
	<-g.started
	return g.tree.Snapshot()
}

// Restart fails the actor at a path, and reports whether there is one.
func (g *Gateway) Restart(path string) bool {
	<-g.started
	return g.tree.Restart(path)
}

// Attach makes a connection a receiver of an account's receipts, until detach is called.
func (g *Gateway) Attach(account messages.AccountName, r receiptreturn.Receiver) (detach func()) {
	remove := g.receivers.Attach(account, r)
	g.subscribers.ReceiptReturn.Send(receiptreturn.Attached{Account: account})
	g.node.Announce()
	return func() {
		remove()
		g.node.Announce()
	}
}
