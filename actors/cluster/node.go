package cluster

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	renewEvery   = 500 * time.Millisecond
	renewGap     = 20 * time.Millisecond // the least between renewals, however often the presence changes
	renewTimeout = 2 * time.Second

	// sendTerm is how long after asking for a renewal a node may send. The rest of the lease's term is for unbinding.
	sendTerm = persistence.LeaseTerm - 3*time.Second

	// steadyToEvict gives the others time to renew, when it is the store that was away.
	steadyToEvict = 3 * time.Second
)

// Node is this node's standing in its cluster. It is safe for concurrent use, and outlives the actors' restarts.
type Node struct {
	Name       messages.NodeName
	membership persistence.Membership // nil when the store is not shared
	receivers  func() []messages.AccountName
	allowances map[messages.ProviderName]*Allowance
	clients    roll
	changed    chan struct{}
	standing   atomic.Pointer[standing]
	stuckSince atomic.Pointer[time.Time]

	mu    sync.Mutex // orders changes of standing, and guards allowances
	lapse *time.Timer
}

type standing struct {
	lease messages.Lease
	until time.Time
}

// NewNode makes a node. With no membership it is alone: its lease never runs out, and every limit is its own.
func NewNode(name messages.NodeName, membership persistence.Membership, receivers func() []messages.AccountName) *Node {
	n := &Node{
		Name: name, membership: membership, receivers: receivers,
		allowances: map[messages.ProviderName]*Allowance{}, changed: make(chan struct{}, 1),
		clients: roll{here: map[groupKey]*group{}, elsewhere: map[groupKey]int{}, lastSeen: map[messages.AccountName]messages.Instant{}},
	}
	n.standing.Store(new(standing))
	return n
}

// Shared reports whether other nodes may use the store.
func (n *Node) Shared() bool { return n.membership != nil }

// Allow registers a provider. onChange is called when its Share changes, and must not block.
func (n *Node) Allow(provider messages.ProviderName, limits Limits, onChange func()) *Allowance {
	a := &Allowance{Limits: limits, node: n, onChange: onChange, inUse: map[int]context.CancelFunc{}, raised: make(chan struct{})}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.allowances = maps.Clone(n.allowances) // the keeper may be going through the old one
	if n.allowances[provider] = a; !n.Shared() {
		a.binds = limits.mostBinds()
		a.share.Store(wholeRate)
	}
	return a
}

// Epoch is that of the lease under which the node may send now, or 0 if it may not.
func (n *Node) Epoch(now time.Time) uint64 {
	if s := n.standing.Load(); !n.Shared() || now.Before(s.until) {
		return s.lease.Epoch
	}
	return 0
}

// Lease is the node's latest lease.
func (n *Node) Lease() messages.Lease { return n.standing.Load().lease }

// Acquired starts a lease that was asked for at the given time. What the last one allowed is gone.
func (n *Node) Acquired(lease messages.Lease, asked time.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.withdraw()
	n.standing.Store(&standing{lease, asked.Add(sendTerm)})
	n.Announce()
}

// Lost stops all sending under a lease that has ended.
func (n *Node) Lost() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.standing.Store(&standing{lease: n.Lease()})
	n.withdraw()
}

// SetStuck says whether the node's commits are failing. One that stays stuck stops renewing, so that the others take over.
func (n *Node) SetStuck(stuck bool) {
	if stuck {
		n.stuckSince.CompareAndSwap(nil, new(time.Now()))
	} else if n.stuckSince.Swap(nil) != nil {
		n.Announce()
	}
}

func (n *Node) withdraw() {
	for _, a := range n.allowances {
		if n.Shared() {
			a.withdraw()
		}
	}
}

// Announce has the node's presence published without waiting for the next renewal.
func (n *Node) Announce() {
	select {
	case n.changed <- struct{}{}:
	default:
	}
}

// Members reads the leases that have not ended.
func (n *Node) Members(ctx context.Context) ([]persistence.Member, error) {
	if !n.Shared() {
		return []persistence.Member{{Lease: n.Lease(), Since: messages.At(n.standing.Load().until.Add(-sendTerm)), Left: persistence.LeaseTerm}}, nil
	}
	return n.membership.Members(ctx)
}

// Leave ends the lease, so that the others take over at once. The actors have stopped.
func (n *Node) Leave(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.lapse != nil {
		n.lapse.Stop()
	}
	if !n.Shared() || n.Lease().Epoch == 0 {
		return nil
	}
	return n.membership.Release(ctx, n.Lease())
}

// Keeper makes the actor that renews a shared node's lease.
func (n *Node) Keeper() *supervision.Ref {
	return supervision.NewRef(supervision.Spec{Name: "lease", Kind: "lease", Core: true, New: func() supervision.Actor {
		return &keeper{Node: n}
	}})
}

// keeper has a connection to itself, apart from the journal, so that a long commit does not cost the lease.
type keeper struct {
	*Node
	peers       []Peer
	steadySince time.Time // renewals have succeeded without a break
	renewedAt   time.Time
}

func (k *keeper) Start(ctx *supervision.Context) {
	ctx.Go(func() {
		failing := false
		for supervision.Sleep(ctx, renewGap) {
			err := k.renew(ctx)
			if err != nil && !failing && ctx.Err() == nil {
				ctx.Log.Warn().Err(err).Msg("could not renew the lease")
			}
			failing = err != nil
			select {
			case <-k.changed:
			case <-time.After(renewEvery):
			case <-ctx.Done():
			}
		}
	})
}

func (*keeper) Receive(*supervision.Context, supervision.Mail) {}

func (k *keeper) renew(ctx context.Context) error {
	lease, asked := k.Lease(), time.Now()
	if stuck := k.stuckSince.Load(); lease.Epoch == 0 || stuck != nil && asked.Sub(*stuck) > renewTimeout {
		return nil
	}
	wanted := map[messages.ProviderName]Claim{}
	presence := Presence{Providers: map[messages.ProviderName]Claim{}, Receivers: k.receivers(), Clients: k.clients.own(asked)}
	k.mu.Lock()
	allowances := k.allowances
	k.mu.Unlock()
	for name, a := range allowances {
		wanted[name], presence.Providers[name] = a.bid(rivalsFor(name, lease, k.peers), asked)
	}
	encoded, err := json.Marshal(&presence)
	if err != nil {
		return err
	}
	if asked.Sub(k.renewedAt) > renewTimeout {
		k.steadySince = asked
	}
	ctx, cancel := context.WithTimeout(ctx, renewTimeout)
	defer cancel()
	members, err := k.membership.Renew(ctx, lease, encoded, asked.Sub(k.steadySince) >= steadyToEvict)
	if err != nil {
		k.renewedAt = time.Time{}
		return err
	}
	k.peers, k.renewedAt = ReadPeers(members), asked
	k.clients.observe(lease, k.peers)
	k.extend(lease, asked.Add(sendTerm), wanted)
	return nil
}

// extend lets the node send until a time, and sets the timer that closes its links if no renewal follows.
func (k *keeper) extend(lease messages.Lease, until time.Time, wanted map[messages.ProviderName]Claim) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.Lease() != lease || !time.Now().Before(until) {
		return
	}
	k.standing.Store(&standing{lease, until})
	for name, a := range k.allowances {
		a.confirm(wanted[name], rivalsFor(name, lease, k.peers))
	}
	if k.lapse == nil {
		k.lapse = time.AfterFunc(time.Until(until), k.lapsed)
	} else {
		k.lapse.Reset(time.Until(until))
	}
}

func (n *Node) lapsed() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.Epoch(time.Now()) == 0 {
		n.withdraw()
	}
}
