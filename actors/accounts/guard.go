package accounts

import (
	"hash/maphash"
	"maps"
	"net/netip"
	"sync/atomic"
	"time"
)

const (
	// maxWait is the longest that a login waits for its turn.
	maxWait = 3 * time.Second

	tableSize  = 1 << 14
	maxOrigins = 1024 // that one secret remembers
)

// pace is what one wrong password costs, and how many cost nothing after a quiet time.
type pace struct {
	each time.Duration
	free int
}

var (
	strangerPace     = pace{time.Second, 10}             // one name, from one origin
	allStrangersPace = pace{100 * time.Millisecond, 100} // one name, from every origin that has not logged in
	regularPace      = pace{20 * time.Millisecond, 10}   // one name, from an origin that has
)

// debt is the time that wrong passwords have cost. Right ones wait for it too, or a guesser would need only to
// watch for a quick answer.
type debt struct {
	paidAt atomic.Int64  // on the guard's clock
	last   atomic.Uint64 // the latest guess; a client that repeats a stale password learns nothing, and pays once
}

func (d *debt) wait(p pace, now time.Duration) time.Duration {
	return max(0, time.Duration(d.paidAt.Load())-now-time.Duration(p.free)*p.each)
}

func (d *debt) charge(p pace, guess uint64, now time.Duration) {
	for charged := d.last.Swap(guess) == guess; !charged; {
		was := d.paidAt.Load()
		charged = d.paidAt.CompareAndSwap(was, max(was, int64(now))+int64(p.each))
	}
}

// origin is what one party can be taken to hold: an IPv4 address, or an IPv6 /64.
type origin netip.Prefix

func originOf(peer netip.Addr) origin {
	p, _ := peer.Prefix(min(peer.BitLen(), 64)) // the length is within the address's
	return origin(p)
}

// regulars are the origins that have given a secret. The map is replaced, never changed.
type regulars struct {
	debts atomic.Pointer[map[origin]*debt]
}

func (r *regulars) find(o origin) *debt {
	if debts := r.debts.Load(); debts != nil {
		return (*debts)[o]
	}
	return nil
}

// add forgets any one origin when there are too many.
func (r *regulars) add(o origin) {
	for r.find(o) == nil {
		old, next := r.debts.Load(), map[origin]*debt{}
		if old != nil {
			next = maps.Clone(*old)
		}
		for other := range next {
			if len(next) < maxOrigins {
				break
			}
			delete(next, other)
		}
		next[o] = new(debt)
		r.debts.CompareAndSwap(old, &next)
	}
}

// strangers holds the debts of all other origins in a fixed space. Keys that collide share a debt,
// and the seed keeps anybody from choosing which.
type strangers [tableSize]debt

func (s *strangers) of(seed maphash.Seed, name string, o origin) *debt {
	type key struct {
		name   string
		origin origin
	}
	return &s[maphash.Comparable(seed, key{name, o})%tableSize]
}

// attempt is one login, as the guard sees it.
type attempt struct {
	name  string
	from  origin
	guess uint64 // stands for the password
	right bool   // known to be; a password that bcrypt has yet to check is not
}

// regularTurn never refuses, so that a guesser behind a client's own address cannot lock it out.
func regularTurn(d *debt, a attempt, now time.Duration) time.Duration {
	wait := d.wait(regularPace, now)
	if !a.right && wait < maxWait {
		d.charge(regularPace, a.guess, now)
	}
	return min(wait, maxWait)
}

// turn refuses an attempt, right or wrong, whose turn is too far off.
func (s *strangers) turn(seed maphash.Seed, a attempt, now time.Duration) (wait time.Duration, ok bool) {
	one, all := s.of(seed, a.name, a.from), s.of(seed, a.name, origin{})
	if wait = max(one.wait(strangerPace, now), all.wait(allStrangersPace, now)); wait > maxWait {
		return 0, false
	}
	if !a.right {
		one.charge(strangerPace, a.guess, now)
		all.charge(allStrangersPace, a.guess, now)
	}
	return wait, true
}
