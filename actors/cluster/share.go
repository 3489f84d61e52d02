package cluster

import (
	"time"

	"github.com/baton/baton/messages"
)

const (
	wholeRate = 1_000_000

	// A node that has a slot and cannot bind lets another try.
	yieldAfter = 10 * time.Second
	yieldFor   = 3 * time.Second
)

// rivals sums up the other members' claims on one provider.
type rivals struct {
	binds, share int
	bound, busy  int
	slotless     bool // one of them has no bind slot
}

func rivalsFor(provider messages.ProviderName, self messages.Lease, peers []Peer) (r rivals) {
	for _, p := range peers {
		c, uses := p.Presence.Providers[provider]
		if p.Lease == self || !uses {
			continue
		}
		r.binds, r.share, r.slotless = r.binds+c.Binds, r.share+c.Share, r.slotless || c.Binds == 0
		if c.Bound {
			r.bound++
		}
		if c.Bound && c.Busy {
			r.busy++
		}
	}
	return r
}

// fit is how much of a limit a node may have: what it wants, as far as it already holds that or the others leave room.
//
// A node fits its wants to the last claims that it saw, publishes the result, and fits that again to the claims that
// the renewal returned. Renewals are serial, so of two nodes that bid for the same room the second sees the first.
func fit(want, held, others, limit int) int { return min(want, max(held, limit-others)) }

// fairShare divides a rate: bound nodes that are not using theirs keep a tenth between them, and the busy ones split the rest.
func fairShare(own Claim, r rivals) int {
	bound, reserve := r.bound+1, wholeRate/10/(r.bound+1)
	switch {
	case !own.Bound:
		return 0
	case own.Busy:
		return (wholeRate - (r.bound-r.busy)*reserve) / (r.busy + 1)
	case r.busy > 0:
		return reserve
	}
	return wholeRate / bound
}
