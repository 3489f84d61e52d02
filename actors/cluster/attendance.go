package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/baton/baton/messages"
)

// idleAfter is how long a connected client may do nothing and still be online.
const idleAfter = time.Minute

// ClientState says whether an account's clients are there.
type ClientState uint8

// The states, from the worst to the best.
const (
	Offline ClientState = iota // no connection
	Stale                      // connected when its node stopped reporting
	Idle                       // connected, and quiet
	Online
)

func (s ClientState) String() string { return [...]string{"offline", "stale", "idle", "online"}[s] }

// Attendance is one account's presence over all nodes.
type Attendance struct {
	Account     messages.AccountName
	State       ClientState      // the best of its sightings
	Connections int              // as last reported, so stale ones too
	Seen        messages.Instant // zero if never, as far as this node has heard
	Sightings   []Sighting       // by node and kind
}

// Sighting is what one node reports of an account's connections of one kind.
type Sighting struct {
	Clients
	Node  messages.NodeName
	State ClientState
}

// Attendance gives the presence of each account. This node speaks for itself, whatever it last published.
func (n *Node) Attendance(accounts []messages.AccountName, peers []Peer, now time.Time) []Attendance {
	sightings := map[messages.AccountName][]Sighting{}
	note := func(node messages.NodeName, reported []Clients, silent bool) {
		for _, c := range reported {
			sightings[c.Account] = append(sightings[c.Account], Sighting{c, node, stateOf(c, silent, now)})
		}
	}
	note(n.Name, n.clients.own(now), false)
	for _, p := range peers {
		if p.Lease.Node != n.Name {
			note(p.Lease.Node, p.Presence.Clients, p.silent())
		}
	}
	n.clients.mu.Lock()
	defer n.clients.mu.Unlock()
	list := make([]Attendance, len(accounts))
	for i, account := range accounts {
		list[i] = sumUp(account, n.clients.lastSeen[account], sightings[account])
	}
	return list
}

func stateOf(c Clients, nodeSilent bool, now time.Time) ClientState {
	switch {
	case c.Count == 0:
		return Offline
	case nodeSilent:
		return Stale
	case now.Sub(c.Seen.Time()) >= idleAfter:
		return Idle
	}
	return Online
}

func sumUp(account messages.AccountName, lastSeen messages.Instant, sightings []Sighting) Attendance {
	a := Attendance{Account: account, Seen: lastSeen}
	for _, s := range sightings {
		if a.State, a.Connections, a.Seen = max(a.State, s.State), a.Connections+s.Count, max(a.Seen, s.Seen); s.Count > 0 {
			a.Sightings = append(a.Sightings, s)
		}
	}
	slices.SortFunc(a.Sightings, func(x, y Sighting) int { return cmp.Or(cmp.Compare(x.Node, y.Node), cmp.Compare(x.Via, y.Via)) })
	return a
}
