package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

var errLogin = errors.New("the gateway refused the account or its password")

// run is what the clients of one run share.
type run struct {
	Plan
	Target
	tally     *tally
	callbacks string // host:port
	abort     context.CancelCauseFunc
	dialError atomic.Pointer[error] // of the latest dial
	stream    stream

	turn sync.Mutex // held while waiting for the next message to fall due
	next int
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
func (r *run) keepConnected(ctx context.Context, address string) {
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
		finished = converse(ctx, socket)
		stop()
		_ = socket.Close()
	}
}

// await returns when every message is settled, when the patience runs out, or when the run is aborted.
func (r *run) await(ctx context.Context) error {
	for r.tally.idle() < r.Patience {
		select {
		case <-r.tally.done:
			sleep(ctx, linger)
			return nil
		case <-ctx.Done():
			return fmt.Errorf("the run was cut short: %w", context.Cause(ctx))
		case <-time.After(r.Patience - r.tally.idle()):
		}
	}
	if err := r.dialError.Load(); err != nil && *err != nil {
		return fmt.Errorf("the gateway cannot be reached: %w", *err)
	}
	return nil
}
