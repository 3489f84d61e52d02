// Package cluster lets several nodes share one store: it keeps this node's lease, divides each
// provider's binds and rate among the nodes, and decides which node serves which queue.
//
// A node adds rows only to queues that bear its name, and every change has a version precondition.
// So taking over a queue writes nothing: each node works out the same server for it from the same members.
package cluster

import (
	"crypto/sha256"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// silentAfter is when a member that has stopped renewing is no longer counted on to send.
// Its waiting messages can be taken at any time; those it has Routed wait for its lease to end.
const silentAfter = 2 * time.Second

// Presence is what a node tells the others. Releases that share a store must be able to read each other's.
type Presence struct {
	Providers map[messages.ProviderName]Claim `json:"providers,omitempty"`
	Receivers []messages.AccountName          `json:"receivers,omitempty"` // accounts with a receiving bind, sorted
	Clients   []Clients                       `json:"clients,omitempty"`
}

// Claim is a node's standing with one provider.
type Claim struct {
	Binds int  `json:"binds,omitzero"` // that it may have open
	Share int  `json:"share,omitzero"` // of the rate, in millionths
	Bound bool `json:"bound,omitzero"`
	Open  bool `json:"open,omitzero"` // bound, and not held
	Busy  bool `json:"busy,omitzero"` // its messages are waiting for the rate
}

// Fraction is Share, from 0 to 1.
func (c Claim) Fraction() float64 { return float64(c.Share) / wholeRate }

// Peer is a member, this node included.
type Peer struct {
	persistence.Member
	Presence Presence
}

func (p *Peer) silent() bool { return p.Left < persistence.LeaseTerm-silentAfter }

// ReadPeers decodes the members' presence.
func ReadPeers(members []persistence.Member) []Peer {
	peers := make([]Peer, len(members))
	for i, m := range members {
		peers[i].Member = m
		_ = json.Unmarshal(m.Presence, &peers[i].Presence) // it is empty until the first renewal
	}
	return peers
}

// View is the cluster at one moment.
type View struct {
	Self  messages.Lease
	Peers []Peer

	shared bool
	at     time.Time
	before []*View // those of the last handoverTime
}

// Live reports whether a lease has not ended.
func (v *View) Live(lease messages.Lease) bool {
	return slices.ContainsFunc(v.Peers, func(p Peer) bool { return p.Lease == lease })
}

// OpenElsewhere reports whether another node can send to a provider.
func (v *View) OpenElsewhere(provider messages.ProviderName) bool {
	return slices.ContainsFunc(v.Peers, func(p Peer) bool {
		return p.Lease != v.Self && !p.silent() && p.Presence.Providers[provider].Open
	})
}

// Serves reports whether this node should work on a queue. For a Routed queue, that is to take back its messages.
func (v *View) Serves(name messages.QueueName, q *messages.Queue) bool {
	if q.Kind == messages.RoutedQueue && v.Live(messages.Lease{Node: q.Node, Epoch: q.Epoch}) {
		return false
	}
	if now, _ := server(v.Peers, name, q); now != v.Self {
		return false
	}
	if q.Kind != messages.CallbackQueue && q.Kind != messages.DeliverQueue {
		return true
	}
	// No precondition stops a notice from being delivered twice, so its last server gets time to hear of the change.
	return !slices.ContainsFunc(v.before, func(earlier *View) bool {
		last, able := server(earlier.Peers, name, q)
		return able && last != v.Self && v.Live(last)
	})
}

// Delivers reports whether the server of an outbox queue may deliver it, rather than only expire it.
// A client's bind counts once the other nodes can know of it.
func (v *View) Delivers(name messages.QueueName, q *messages.Queue) bool {
	_, able := server(v.Peers, name, q)
	return able || !v.shared
}

// server picks the node for a queue, and says whether it is able to do more than look after it.
func server(peers []Peer, name messages.QueueName, q *messages.Queue) (lease messages.Lease, able bool) {
	for _, can := range abilities(q) {
		if lease, ok := choose(peers, name, q.Node, can); ok {
			return lease, true
		}
	}
	lease, ok := choose(peers, name, q.Node, func(*Peer) bool { return true })
	return lease, ok && q.Kind == messages.CallbackQueue
}

// abilities lists what a queue's server should have, best first.
func abilities(q *messages.Queue) (list []func(*Peer) bool) {
	switch q.Kind {
	case messages.DeliverQueue:
		list = append(list, func(p *Peer) bool {
			_, found := slices.BinarySearch(p.Presence.Receivers, q.Account)
			return found
		})
	case messages.PendingQueue, messages.DeferredQueue:
		for _, provider := range q.Route.Providers {
			list = append(list, func(p *Peer) bool { return !p.silent() && p.Presence.Providers[provider].Open })
		}
		// A provider that is held needs messages to be probed with.
		for _, provider := range q.Route.Providers {
			list = append(list, func(p *Peer) bool { return !p.silent() && p.Presence.Providers[provider].Bound })
		}
	}
	return list
}

// choose prefers the queue's own node. Otherwise it draws by rendezvous hashing, which spreads
// a lost node's queues over the others and moves few when the members change.
func choose(peers []Peer, name messages.QueueName, own messages.NodeName, can func(*Peer) bool) (best messages.Lease, ok bool) {
	if i := slices.IndexFunc(peers, func(p Peer) bool { return p.Lease.Node == own }); i >= 0 && can(&peers[i]) {
		return peers[i].Lease, true
	}
	var highest [sha256.Size]byte
	for i := range peers {
		if p := &peers[i]; can(p) {
			if score := sha256.Sum256([]byte(string(p.Lease.Node) + "/" + string(name))); slices.Compare(score[:], highest[:]) > 0 {
				best, highest, ok = p.Lease, score, true
			}
		}
	}
	return best, ok
}

// handoverTime covers a survey, and the settling of notices that were under way.
const handoverTime = time.Second

// History makes each View from the members and the views before it.
type History struct {
	Shared bool // other nodes may join
	views  []*View
}

// Next returns the view of these members.
func (h *History) Next(self messages.Lease, members []persistence.Member, now time.Time) *View {
	v := &View{Self: self, Peers: ReadPeers(members), shared: h.Shared, at: now}
	if len(h.views) == 0 {
		h.views = []*View{{Peers: slices.DeleteFunc(slices.Clone(v.Peers), func(p Peer) bool { return p.Lease == self })}}
	}
	for len(h.views) > 1 && now.Sub(h.views[1].at) >= handoverTime {
		h.views = h.views[1:]
	}
	v.before, h.views = h.views, append(slices.Clip(h.views), &View{Peers: v.Peers, at: now})
	return v
}
