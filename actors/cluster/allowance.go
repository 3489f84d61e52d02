package cluster

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// busyFor is how long a provider counts as busy after a message last waited for its rate.
const busyFor = time.Second

// Limits are what one provider allows.
type Limits struct {
	Links    int  // that each node would like
	MaxBinds int  // over all nodes; 0 is no limit
	Rated    bool // it has a rate, which the nodes must share
}

func (l Limits) mostBinds() int {
	if l.MaxBinds > 0 {
		return min(l.Links, l.MaxBinds)
	}
	return l.Links
}

// Allowance is this node's part of a provider's limits. It is safe for concurrent use.
type Allowance struct {
	Limits
	node     *Node
	onChange func()
	share    atomic.Int64
	lastBusy atomic.Pointer[time.Time]

	mu          sync.Mutex
	binds       int
	inUse       map[int]context.CancelFunc // by link index
	raised      chan struct{}
	bound, open bool
	tryingSince time.Time // with a slot and no bind
}

// Bind waits until the link with this index may be open. The context that it returns ends when that is over;
// the slot is the caller's until it calls release. It returns false if ctx ends first.
func (a *Allowance) Bind(ctx context.Context, index int) (_ context.Context, release func(), ok bool) {
	a.mu.Lock()
	for index >= a.binds || ctx.Err() != nil {
		raised := a.raised
		a.mu.Unlock()
		select {
		case <-raised:
		case <-ctx.Done():
			return nil, nil, false
		}
		a.mu.Lock()
	}
	defer a.mu.Unlock()
	allowed, cancel := context.WithCancel(ctx)
	a.inUse[index] = cancel
	return allowed, func() {
		cancel()
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.inUse, index)
	}, true
}

// SetLimits closes the links that the new limits have no slot for.
func (a *Allowance) SetLimits(limits Limits) {
	a.mu.Lock()
	defer a.mu.Unlock()
	binds := limits.mostBinds()
	if a.Limits = limits; a.node.Shared() {
		binds = a.binds
		a.node.Announce()
	}
	a.set(binds, int(a.share.Load()))
}

// Idle reports whether no slot is in use.
func (a *Allowance) Idle() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.inUse) == 0
}

// Share is this node's part of the provider's rate, from 0 to 1.
func (a *Allowance) Share() float64 { return float64(a.share.Load()) / wholeRate }

// Busy notes that a message has had to wait for the rate.
func (a *Allowance) Busy(now time.Time) {
	if last := a.lastBusy.Swap(&now); last == nil || now.Sub(*last) > busyFor {
		a.node.Announce()
	}
}

// Report tells the other nodes whether this one is bound to the provider, and can send to it.
func (a *Allowance) Report(bound, open bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if bound != a.bound || open != a.open {
		a.bound, a.open = bound, open
		a.node.Announce()
	}
}

// bid gives up at once what the node should no longer have, and returns the claim to publish.
func (a *Allowance) bid(r rivals, now time.Time) (wanted, published Claim) {
	a.mu.Lock()
	defer a.mu.Unlock()
	last := a.lastBusy.Load()
	c := Claim{Binds: a.mostBinds(), Bound: a.bound, Open: a.open, Busy: last != nil && now.Sub(*last) <= busyFor}
	if a.yields(r, now) {
		c.Binds = 0
	}
	if a.Rated {
		c.Share = fairShare(c, r)
	}
	c = a.fitted(c, r)
	a.set(min(c.Binds, a.binds), min(c.Share, int(a.share.Load())))
	published = c
	published.Binds = max(c.Binds, len(a.inUse)) // a link that is still closing keeps its slot
	return c, published
}

func (a *Allowance) yields(r rivals, now time.Time) bool {
	tried := now.Sub(a.tryingSince)
	if a.bound || a.MaxBinds == 0 || tried > yieldAfter+yieldFor || (tried < yieldAfter && a.binds == 0) {
		a.tryingSince = now
		return false
	}
	return tried >= yieldAfter && (r.slotless || a.binds == 0)
}

func (a *Allowance) fitted(c Claim, r rivals) Claim {
	if a.MaxBinds > 0 {
		c.Binds = fit(c.Binds, a.binds, r.binds, a.MaxBinds)
	}
	c.Share = fit(c.Share, int(a.share.Load()), r.share, wholeRate)
	return c
}

// confirm takes as much of a published bid as the other claims leave room for.
func (a *Allowance) confirm(wanted Claim, r rivals) {
	a.mu.Lock()
	defer a.mu.Unlock()
	c := a.fitted(wanted, r)
	a.set(c.Binds, c.Share)
}

func (a *Allowance) withdraw() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.set(0, 0)
}

func (a *Allowance) set(binds, share int) {
	if binds = min(binds, a.mostBinds()); binds > a.binds {
		close(a.raised)
		a.raised = make(chan struct{})
	}
	a.binds = binds
	for index, cancel := range a.inUse {
		if index >= binds {
			cancel()
		}
	}
	if a.share.Swap(int64(share)) != int64(share) {
		a.onChange()
	}
}
