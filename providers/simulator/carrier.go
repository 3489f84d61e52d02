// Package simulator is an SMPP carrier on a real socket, for demonstrations, benchmarks and tests.
package simulator

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"github.com/baton/baton/messages/smpp"
)

const acceptPause = 50 * time.Millisecond // after an error, such as running out of descriptors

// Counters say what a carrier has done so far.
type Counters struct {
	Bound          int // links that are bound now
	MostBound      int // at any one time
	Binds, Unbinds int
	RefusedBinds   int
	IgnoredBinds   int

	Submits           int // those that were well formed, and found room in the backlog
	Accepted, Refused int // answers; Refused counts every error status, throttling too

	Receipts     int // sent, repeats included
	Acknowledged int
	Abandoned    int // sent 100 times in vain
	Backlog      int // answers, receipts and inbound PDUs that wait now, unacknowledged ones included

	Inbound, InboundAcknowledged int // PDUs; Inbound counts every offer
}

// Carrier is a running simulator. Its methods may be called from any goroutine.
type Carrier struct {
	options  Options
	listener net.Listener
	running  sync.WaitGroup
	closing  chan struct{}
	firstID  int64

	mu         sync.Mutex
	changed    sync.Cond // the counters may have
	closed     bool
	counters   Counters
	random     *rand.Rand
	bindStatus smpp.Status
	outage     smpp.Status
	meter      meter
	inbound    []*delivery // waiting for any receiver with room
	reference  uint16      // of the latest inbound message
	sessions   map[*session]struct{}
	accounts   map[string]*account

	latency, lateness, receiptDelay, retryDelay delay
}

// Start serves on the listener, which the carrier now owns.
func Start(listener net.Listener, options Options) *Carrier {
	options.Backlog = cmp.Or(options.Backlog, DefaultBacklog)
	if options.TLS != nil {
		listener = tls.NewListener(listener, options.TLS)
	}
	c := &Carrier{
		options: options, listener: listener, closing: make(chan struct{}),
		firstID:  cmp.Or(options.FirstID, time.Now().UnixNano()), // so that a restarted carrier repeats no id
		random:   rand.New(rand.NewPCG(options.Seed, 0)),
		sessions: map[*session]struct{}{}, accounts: map[string]*account{},
	}
	c.changed.L = &c.mu
	c.latency.start(c, options.Latency)
	c.lateness.start(c, options.LateBy)
	c.receiptDelay.start(c, options.ReceiptDelay)
	c.retryDelay.start(c, retryAfter)
	c.running.Go(c.accept)
	return c
}

// Addr is where the carrier listens, as host:port.
func (c *Carrier) Addr() string { return c.listener.Addr().String() }

// Close drops every link, forgets what waits, and returns when all has stopped. It may be repeated.
func (c *Carrier) Close() {
	c.locked(func() {
		if !c.closed {
			c.closed = true
			close(c.closing)
		}
	})
	_ = c.listener.Close()
	c.DropLinks()
	c.running.Wait()
}

// RefuseBinds answers binds with the status from now on. ESME_ROK accepts them again.
func (c *Carrier) RefuseBinds(status smpp.Status) { c.locked(func() { c.bindStatus = status }) }

// RefuseSubmits answers every submit with the status from now on, as in an outage. ESME_ROK ends it.
func (c *Carrier) RefuseSubmits(status smpp.Status) { c.locked(func() { c.outage = status }) }

// DropLinks closes every connection without an unbind.
func (c *Carrier) DropLinks() {
	c.locked(func() {
		for s := range c.sessions {
			c.drop(s)
		}
	})
}

// Counters reads the counters.
func (c *Carrier) Counters() Counters {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counters
}

// Await waits until the counters satisfy done, which must not call the carrier, or until ctx ends.
func (c *Carrier) Await(ctx context.Context, done func(Counters) bool) error {
	defer context.AfterFunc(ctx, func() { c.locked(func() {}) })()
	c.mu.Lock()
	defer c.mu.Unlock()
	for !done(c.counters) {
		if err := ctx.Err(); err != nil {
			return err
		}
		c.changed.Wait()
	}
	return nil
}

// locked runs every change to the carrier's state. Unexported methods that take no lock are called inside it.
func (c *Carrier) locked(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.changed.Broadcast()
}

func (c *Carrier) accept() {
	for {
		socket, err := c.listener.Accept()
		switch {
		case err == nil:
			c.running.Go(func() { c.serve(socket) })
		case errors.Is(err, net.ErrClosed) || !c.sleep(acceptPause):
			return
		}
	}
}

// sleep reports whether the carrier is still open.
func (c *Carrier) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-c.closing:
		return false
	}
}
