package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/providers/simulator"
)

var errLogin = errors.New("the gateway refused the account or its password")

// run is what the clients of one run share.
type run struct {
	Plan
	Target
	tally     *tally
	carrier   *simulator.Carrier
	abort     context.CancelCauseFunc
	dialError atomic.Pointer[error] // of the latest dial

	logins       []string // of each account, as a request gives it
	callbackURLs []string // of each host, up to the recipient, likewise
	streams      []stream // of each account
	stored       stored

	turn sync.Mutex // held while waiting for the next message to fall due
	next int
}

func (b *Bench) newRun(target Target, abort context.CancelCauseFunc) *run {
	r := &run{Plan: b.plan, Target: target, carrier: b.Carrier, abort: abort}
	for i := range r.Accounts {
		r.logins, r.streams = append(r.logins, r.login(i)), append(r.streams, newStream())
	}
	for _, host := range b.hosts {
		r.callbackURLs = append(r.callbackURLs, r.callbackURL(host.Addr()))
	}
	r.tally = newTally(b.workload, r.NoReceipts)
	return r
}

// take waits until a message is due, and returns as many of those due as the caller has room for.
// It returns none when all are taken, or when the run has ended.
func (r *run) take(ctx context.Context, room int) (from, to int) {
	r.turn.Lock()
	defer r.turn.Unlock()
	if r.next == r.Count || !sleep(ctx, r.due(r.next, 0)-r.tally.now()) {
		return 0, 0
	}
	from = r.next
	for now := r.tally.now(); r.next < min(from+room, r.Count) && r.due(r.next, now) <= now; r.next++ {
		r.tally.onDue(r.next, r.due(r.next, now))
	}
	return from, r.next
}

// due follows the schedule however late the clients are. With no rate, a message is due when a client takes it.
func (r *run) due(n int, now time.Duration) time.Duration {
	if r.Rate == 0 {
		return now
	}
	return time.Duration(float64(n) / r.Rate * float64(time.Second))
}

// sleep reports whether the run is still on.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err() == nil
}

// keepConnected is one client. It takes messages only while it has a connection, so an outage uses none up.
func (r *run) keepConnected(ctx context.Context, address string, account int) {
	converse := r.converseHTTP
	switch r.Ingress {
	case SMPP:
		converse = r.converseSMPP
	case WebSocket:
		converse = r.converseWebSocket
	}
	for finished := false; !finished; finished = finished || !sleep(ctx, redialPause) {
		socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if r.dialError.Store(&err); err != nil {
			continue
		}
		stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
		finished = converse(ctx, socket, account)
		stop()
		_ = socket.Close()
	}
}

// await returns when the event has come, when the patience runs out, or when the run is aborted.
func (r *run) await(ctx context.Context, event <-chan struct{}) error {
	for patience := r.Patience + r.RoundTrip + r.ReceiptDelay; r.tally.idle() < patience; {
		select {
		case <-event:
			sleep(ctx, linger)
			return nil
		case <-ctx.Done():
			return fmt.Errorf("the run was cut short: %w", context.Cause(ctx))
		case <-time.After(patience - r.tally.idle()):
		}
	}
	if err := r.dialError.Load(); err != nil && *err != nil {
		return fmt.Errorf("the gateway cannot be reached: %w", *err)
	}
	return nil
}
