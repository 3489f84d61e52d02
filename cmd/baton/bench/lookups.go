package bench

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

const mostStored = 1_000_000 // ids that are kept, spread evenly over a run

// Lookups is how the gateway answered for random messages of the run.
type Lookups struct {
	Count     int     `json:"count"`
	Failed    int     `json:"failed"` // not answered with the message
	PerSecond float64 `json:"per_second"`
	Latency   Latency `json:"latency"`
	CPU       float64 `json:"cpu_us_each,omitzero"` // of a Child
}

func (l Lookups) String() string {
	return fmt.Sprintf("%d, failed %d, %.0f a second, %v, %.1f µs of CPU each", l.Count, l.Failed, l.PerSecond, l.Latency, l.CPU)
}

type storedMessage struct {
	id         string
	n, account int
}

// stored is the messages that may be looked up.
type stored struct {
	mu       sync.Mutex
	messages []storedMessage
}

func (s *stored) add(m storedMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.messages = append(s.messages, m)
}

func (r *run) keeps(n int) bool { return r.Lookups > 0 && n%((r.Count-1)/mostStored+1) == 0 }

// lookUps is what the clients of that phase share.
type lookUps struct {
	*run
	taken    atomic.Int64
	watchdog *time.Timer // ends the phase when the patience runs out

	mu    sync.Mutex
	found histogram
}

func (r *run) lookUp(ctx context.Context) *Lookups {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	l, began := &lookUps{run: r, watchdog: time.AfterFunc(r.Patience, stop)}, time.Now()
	defer l.watchdog.Stop()
	cpu := r.child.aside(func() {
		var clients sync.WaitGroup
		for i := range min(DefaultHTTPConnections, len(r.stored.messages)) {
			clients.Go(func() { l.ask(ctx, r.HTTP[i%len(r.HTTP)]) })
		}
		clients.Wait()
	})
	found := l.found.count
	return &Lookups{r.Lookups, r.Lookups - found, perSecond(found, time.Since(began)), l.found.latency(), float64(cpu.Microseconds()) / float64(r.Lookups)}
}

func (l *lookUps) ask(ctx context.Context, address string) {
	g := getter{address: address}
	defer g.close()
	var recipient []byte
	for ctx.Err() == nil && l.taken.Add(1) <= int64(l.Lookups) {
		m, began := l.stored.messages[rand.IntN(len(l.stored.messages))], time.Now()
		recipient = l.tally.appendRecipient(recipient[:0], m.n)
		if g.get(ctx, "/v1/messages/"+m.id, l.logins[m.account]) && bytes.Contains(g.response.Body(), recipient) {
			l.onFound(time.Since(began))
		}
	}
}

func (l *lookUps) onFound(after time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.found.add(after)
	l.watchdog.Reset(l.Patience)
}
