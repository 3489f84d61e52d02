package persistence

import (
	"context"
	"time"

	"github.com/baton/baton/messages"
)

// LeaseTerm is how long Acquire and Renew make a lease last, by the store's clock.
const LeaseTerm = 8 * time.Second

// Membership is offered by a Store that several nodes share.
//
// A lease ends when it is released or evicted, or its node acquires again. It never comes back: from then on
// its commits and renewals get ErrFenced. Running out does not end it, so an outage of the store costs no leases.
type Membership interface {
	// Renew extends a lease and replaces its node's presence. With evict, it ends the other leases that have run out.
	// It returns the members as that leaves them. Renewals take effect one after another, so of any two,
	// the later sees the presence of the earlier.
	Renew(ctx context.Context, lease messages.Lease, presence []byte, evict bool) ([]Member, error)

	// Members returns the leases that have not ended, in the order of their nodes' names.
	Members(ctx context.Context) ([]Member, error)

	// Release ends a lease, if it has not ended.
	Release(ctx context.Context, lease messages.Lease) error
}

// Member is a node with a lease.
type Member struct {
	Lease    messages.Lease
	Since    messages.Instant // when it was acquired
	Left     time.Duration    // until it runs out; negative once it has
	Presence []byte           // opaque to the store; empty until the first renewal
}
