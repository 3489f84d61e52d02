package simulation

import (
	"math/rand/v2"
	"sync"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/inbound"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/embedded"
)

// The first digits of a recipient choose its route.
const (
	viaAlpha  = "9991"
	viaBeta   = "9992"
	viaEither = "9993"
)

// life is one process of the gateway. Once it is dead, nothing that it does reaches the world.
type life struct {
	*world
	gateway    *actors.Gateway
	store      *embedded.Store // without the faults
	shop, bank *client
	requests   sync.WaitGroup
	stop       sync.Once

	dead     bool
	stormy   bool // carriers and clients misbehave
	jitter   *rand.Rand
	armed    map[trap]bool
	outage   time.Time // until when the store fails
	panicked bool      // the store has had its panic before a commit
}

// trap is a fault that waits for the gateway to come by.
type trap string

const (
	commitFails       trap = "commit fails"
	commitAmbiguous   trap = "commit applies and fails"
	commitStalls      trap = "commit stalls"
	panicBeforeCommit trap = "panic before a commit"
	panicAfterCommit  trap = "panic after a commit"
	readFails         trap = "read fails"
	panicInRead       trap = "panic in a read"
	panicInSplit      trap = "panic in Split"
	panicInSubmit     trap = "panic in Submit"
	panicInServe      trap = "panic in Serve"
	panicInOffer      trap = "panic in Offer"

	darkBeforeCommit trap = "power lost before a commit"
	darkInSync       trap = "power lost in an fsync"
	darkAfterCommit  trap = "power lost after a commit"
)

func (w *world) begin() (l *life, err error) {
	l = &life{world: w, jitter: w.dice(w.script.Uint64()), armed: map[trap]bool{}}
	if l.store, err = embedded.OpenOn(l.mount(), "data", w.log); err != nil {
		return nil, err
	}
	var store persistence.Store = l.store
	if w.bug.store != nil {
		store = w.bug.store(store)
	}
	l.gateway = actors.New(actors.Config{Store: faultyStore{store, l}, Settings: l.settings(), ReceiptGrace: 2 * time.Second, Log: w.log})
	l.gateway.Start()
	l.shop, l.bank = l.attach("shop"), l.attach("bank")
	synctest.Wait() // for the tree to grow
	return l, nil
}

func (l *life) settings() actors.Settings {
	route := func(prefix string, providers ...messages.ProviderName) routing.Rule {
		return routing.Rule{ToPrefix: []string{prefix}, Route: messages.Route{Providers: providers, Strategy: messages.Failover}}
	}
	destination := func(c *carrier) worker.Destination {
		return worker.Destination{Name: c.name, Provider: provider{l, c}, ProviderTerms: commitment.ProviderTerms{GiveUp: l.giveUp}}
	}
	return actors.Settings{
		Accounts:     []accounts.Account{{Name: "shop"}, {Name: "bank"}},
		Destinations: []worker.Destination{destination(l.alpha), destination(l.beta)},
		Routes:       []routing.Rule{route(viaAlpha, "alpha"), route(viaBeta, "beta"), route(viaEither, "alpha", "beta")},
		Inbound:      []inbound.Rule{{Account: "shop"}},
	}
}

// ifAlive runs f under the world's lock, unless the power has gone.
func (l *life) ifAlive(f func()) {
	l.locked(func() {
		if !l.dead {
			f()
		}
	})
}

func (l *life) arm(t trap) { l.locked(func() { l.armed[t] = true }) }

// springs reports whether a trap was armed, and disarms it.
func (l *life) springs(t trap) (armed bool) {
	l.ifAlive(func() {
		armed = l.armed[t]
		delete(l.armed, t)
	})
	if armed {
		l.note(string(t))
	}
	return armed
}

func (l *life) panicAt(t trap) {
	if l.springs(t) {
		panic(t)
	}
}

func (l *life) losePowerAt(t trap) {
	if l.springs(t) {
		l.losePower()
	}
}

// losePower leaves the world what was synced, and perhaps some blocks that were not. The process runs on, unheard.
func (l *life) losePower() {
	l.ifAlive(func() {
		l.dead = true
		l.disk = l.disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: oneOf(l.jitter, 0, 0, 50, 100), RNG: l.jitter})
	})
}

func (l *life) shutDown(timeout time.Duration) {
	l.stop.Do(func() { l.gateway.Shutdown(0, timeout) })
}

// bury ends the life's goroutines. The bubble fails the test if one is left.
func (l *life) bury() {
	l.losePower()
	l.shutDown(0)
	if err := l.store.Close(); err != nil {
		panic(err)
	}
	l.requests.Wait()
}

func (l *life) actors() []supervision.Node { return flatten(nil, l.gateway.Tree()) }

func flatten(nodes []supervision.Node, node supervision.Node) []supervision.Node {
	nodes = append(nodes, node)
	for _, child := range node.Children {
		nodes = flatten(nodes, child)
	}
	return nodes
}
