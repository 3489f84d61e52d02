package cluster

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

func lease(node messages.NodeName) messages.Lease { return messages.Lease{Node: node, Epoch: 2} }

func member(node messages.NodeName, p Presence) persistence.Member {
	encoded, _ := json.Marshal(p)
	return persistence.Member{Lease: lease(node), Left: persistence.LeaseTerm, Presence: encoded}
}

func with(provider messages.ProviderName, c Claim) Presence {
	return Presence{Providers: map[messages.ProviderName]Claim{provider: c}}
}

// servers asks every member, once the cluster has been steady for a while.
func servers(q messages.Queue, members ...persistence.Member) (nodes string) {
	for _, m := range members {
		var h History
		now := time.Now()
		h.Next(m.Lease, members, now)
		if h.Next(m.Lease, members, now.Add(handoverTime)).Serves(q.Name(), &q) {
			nodes += string(m.Lease.Node)
		}
	}
	return nodes
}

func TestExactlyOneNodeServesAQueue(t *testing.T) {
	open, held, receiver := Claim{Bound: true, Open: true}, Claim{Bound: true}, Presence{Receivers: []messages.AccountName{"app"}}
	pending := messages.Queue{Kind: messages.PendingQueue, Node: "a", Route: messages.Route{Providers: []messages.ProviderName{"main", "backup"}}}
	deliver := messages.Queue{Kind: messages.DeliverQueue, Node: "a", Account: "app"}
	routed := func(epoch uint64) messages.Queue {
		return messages.Queue{Kind: messages.RoutedQueue, Node: "a", Epoch: epoch}
	}
	silent := member("a", with("main", open))
	silent.Left = time.Second
	idleA, idleB := member("a", Presence{}), member("b", Presence{})
	for name, c := range map[string]struct{ got, want string }{
		"its own node":             {servers(pending, member("a", with("main", open)), member("b", with("main", open))), "a"},
		"a node with no bind":      {servers(pending, idleA, member("b", with("main", open))), "b"},
		"before failing over":      {servers(pending, member("a", with("backup", open)), member("b", with("main", open))), "b"},
		"to probe a held provider": {servers(pending, idleA, member("b", with("main", held))), "b"},
		"a node gone silent":       {servers(pending, silent, member("b", with("main", open))), "b"},
		"no bind anywhere":         {servers(pending, idleA, idleB), "a"},
		"a client bound elsewhere": {servers(deliver, idleA, member("b", receiver)), "b"},
		"a client bound at both":   {servers(deliver, member("a", receiver), member("b", receiver)), "a"},
		"being sent":               {servers(routed(2), silent, idleB), ""},
		"of an earlier lease":      {servers(routed(1), idleA, idleB), "a"},
		"of a lost node":           {servers(routed(2), idleB), "b"},
	} {
		if c.got != c.want {
			t.Errorf("%s: served by %q, want %q", name, c.got, c.want)
		}
	}
}

func TestALostNodesQueuesAreSpread(t *testing.T) {
	served := map[string]int{}
	for i := range 100 {
		q := messages.Queue{Kind: messages.CallbackQueue, Node: "lost", Origin: fmt.Sprint("http://host", i)}
		served[servers(q, member("a", Presence{}), member("b", Presence{}))]++
	}
	if served["a"]+served["b"] != 100 || min(served["a"], served["b"]) < 30 {
		t.Errorf("served: %v", served)
	}
}

func TestAnOutboxIsTakenBackOnlyAfterItsServerHasHeard(t *testing.T) {
	q := messages.Queue{Kind: messages.CallbackQueue, Node: "a"}
	members, now := []persistence.Member{member("a", Presence{}), member("b", Presence{})}, time.Now()
	var returning, alone History
	if returning.Next(lease("a"), members, now).Serves(q.Name(), &q) {
		t.Error("served at once, while the other node may still be")
	}
	if !alone.Next(lease("a"), members[:1], now).Serves(q.Name(), &q) {
		t.Error("a node that is alone waits")
	}
}

// rival is a node in a simulation of renewals.
type rival struct {
	*Allowance
	lease             messages.Lease
	wanted, published Claim
	bidding           bool
	peers             []Peer
	release           func()
}

func newRivals(limits Limits, names ...messages.NodeName) (nodes []*rival) {
	for _, name := range names {
		node := NewNode(name, struct{ persistence.Membership }{}, nil)
		nodes = append(nodes, &rival{Allowance: node.Allow("p", limits, func() {}), lease: lease(name)})
	}
	return nodes
}

// step takes the next half of a renewal: the bid, or its arrival at the store and the answer.
func (r *rival) step(store map[messages.Lease]Claim, now time.Time) {
	if r.bidding = !r.bidding; r.bidding {
		r.wanted, r.published = r.bid(rivalsFor("p", r.lease, r.peers), now)
		return
	}
	store[r.lease], r.peers = r.published, nil
	for l, c := range store {
		r.peers = append(r.peers, Peer{persistence.Member{Lease: l}, with("p", c)})
	}
	r.confirm(r.wanted, rivalsFor("p", r.lease, r.peers))
}

func TestTheNodesNeverExceedAProvidersLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes, store, now := newRivals(Limits{Links: 1, MaxBinds: 2, Rated: true}, "a", "b", "c", "d"), map[messages.Lease]Claim{}, time.Now()
		on := func(act func(*rapid.T, *rival)) func(*rapid.T) {
			return func(t *rapid.T) { act(t, rapid.SampledFrom(nodes).Draw(t, "node")) }
		}
		renew := on(func(_ *rapid.T, r *rival) { r.step(store, now) })
		t.Repeat(map[string]func(*rapid.T){
			"renew": renew, "renew again": renew, "and again": renew,
			"report": on(func(t *rapid.T, r *rival) { r.Report(rapid.Bool().Draw(t, "bound"), true) }),
			"busy":   on(func(_ *rapid.T, r *rival) { r.Busy(now) }),
			"lapse":  on(func(_ *rapid.T, r *rival) { r.withdraw() }),
			"wait":   func(*rapid.T) { now = now.Add(4 * time.Second) },
			"bind or unbind": on(func(_ *rapid.T, r *rival) {
				if r.release != nil {
					r.release()
					r.release = nil
				} else if r.binds > 0 {
					_, r.release, _ = r.Bind(context.Background(), 0)
				}
			}),
			"": func(t *rapid.T) {
				binds, share := 0, int64(0)
				for _, r := range nodes {
					binds, share = binds+max(r.binds, len(r.inUse)), share+r.share.Load()
				}
				if binds > 2 || share > wholeRate {
					t.Fatalf("%d binds, and %d millionths of the rate", binds, share)
				}
			},
		})
	})
}

func renewFor(d time.Duration, now *time.Time, store map[messages.Lease]Claim, nodes []*rival, each func()) {
	for end := now.Add(d); now.Before(end); *now = now.Add(renewEvery) {
		each()
		for _, r := range nodes {
			r.step(store, *now)
			r.step(store, *now)
		}
	}
}

func TestTheRateGoesWhereTheMessagesAre(t *testing.T) {
	nodes, store, now := newRivals(Limits{Links: 1, Rated: true}, "a", "b"), map[messages.Lease]Claim{}, time.Now()
	nodes[0].Report(true, true)
	nodes[1].Report(true, true)
	renewFor(2*time.Second, &now, store, nodes, func() { nodes[1].Busy(now) })
	if a, b := nodes[0].Share(), nodes[1].Share(); a != 0.05 || b != 0.95 {
		t.Errorf("with one busy: %v and %v", a, b)
	}
	renewFor(2*time.Second, &now, store, nodes, func() { nodes[0].Busy(now); nodes[1].Busy(now) })
	if a, b := nodes[0].Share(), nodes[1].Share(); a != 0.5 || b != 0.5 {
		t.Errorf("with both busy: %v and %v", a, b)
	}
}

func TestANodeThatCannotBindPassesItsSlotOn(t *testing.T) {
	nodes, store, now := newRivals(Limits{Links: 1, MaxBinds: 1}, "cut off", "sound"), map[messages.Lease]Claim{}, time.Now()
	renewFor(yieldAfter, &now, store, nodes, func() {})
	if nodes[0].binds != 1 {
		t.Fatal("the first node does not have the slot")
	}
	renewFor(time.Minute, &now, store, nodes, func() { nodes[1].Report(nodes[1].binds > 0, true) })
	if nodes[0].binds != 0 || nodes[1].binds != 1 {
		t.Errorf("slots: %d and %d", nodes[0].binds, nodes[1].binds)
	}
}
