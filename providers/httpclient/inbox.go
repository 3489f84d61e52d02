package httpclient

import (
	"context"
	"sync"

	"github.com/baton/baton/providers"
)

// mostUnstored bounds the calls that are with the gateway, those whose callers have given up included.
const mostUnstored = 1024

// inbox is the link that carries the provider's calls to the gateway.
type inbox struct {
	calls  chan providers.Report
	closed chan struct{}

	mu       sync.Mutex
	last     providers.Ticket
	unstored map[providers.Ticket]chan struct{}
}

func (w *webhook) openInbox() *inbox {
	in := &inbox{calls: make(chan providers.Report, mostUnstored), closed: make(chan struct{}), unstored: map[providers.Ticket]chan struct{}{}}
	w.inbox.Store(in)
	return in
}

func (*inbox) Window() int { return 0 }

func (*inbox) Submit(providers.Submission) {}

func (in *inbox) Serve(ctx context.Context, report func(providers.Report)) error {
	defer close(in.closed)
	for {
		select {
		case r := <-in.calls:
			report(r)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (in *inbox) Acknowledge(tickets []providers.Ticket) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, ticket := range tickets {
		if stored, ok := in.unstored[ticket]; ok {
			close(stored)
			delete(in.unstored, ticket)
		}
	}
}

// store reports whether what a call brought is on disk.
func (in *inbox) store(ctx context.Context, r providers.Report) bool {
	stored, ok := in.offer(r)
	if !ok {
		return false
	}
	select {
	case <-stored:
		return true
	case <-in.closed:
	case <-ctx.Done():
	}
	select {
	case <-stored: // just before the link closed; saying otherwise would bring a second copy
		return true
	default:
		return false
	}
}

func (in *inbox) offer(r providers.Report) (stored chan struct{}, ok bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.unstored) >= mostUnstored {
		return nil, false
	}
	in.last++
	stored, r.Tickets = make(chan struct{}), []providers.Ticket{in.last}
	in.unstored[in.last] = stored
	in.calls <- r // it has room for every one that is unstored
	return stored, true
}
