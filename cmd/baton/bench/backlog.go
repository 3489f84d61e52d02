package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/linxGnu/gosmpp/data"
)

// Backlog is how a Child took messages with its carrier down, came back from a kill, and sent them.
type Backlog struct {
	FillPerSecond  float64 `json:"fill_per_second"`
	FillMemory     float64 `json:"fill_peak_memory_mb,omitzero"`
	Disk           float64 `json:"disk_mb,omitzero"`     // at the kill
	Ready          float64 `json:"ready_seconds"`        // from the restart
	FirstSubmit    float64 `json:"first_submit_seconds"` // likewise
	DrainPerSecond float64 `json:"drain_per_second"`     // messages, from the first submit to the last

	filled, restarted time.Duration
}

func (b Backlog) String() string {
	return fmt.Sprintf("filled at %.0f a second, in %.0f MB of memory and %.0f MB of disk; ready %.2f s and sending %.2f s after the restart; drained at %.0f a second",
		b.FillPerSecond, b.FillMemory, b.Disk, b.Ready, b.FirstSubmit, b.DrainPerSecond)
}

// restartWhenFull kills the gateway once it has answered for every message, and brings it back with its carrier up.
func (r *run) restartWhenFull(ctx context.Context) (*Backlog, error) {
	if err := r.await(ctx, r.tally.answered); err != nil {
		return nil, err
	}
	filled := r.tally.now() - r.tally.idle()
	r.child.kill()
	r.carrier.RefuseBinds(data.ESME_ROK)
	b := &Backlog{filled: filled, FillMemory: r.child.peak / megabyte, Disk: r.child.disk() / megabyte, restarted: r.tally.now()}
	ready, err := r.child.start()
	b.Ready, r.HTTP = ready.Seconds(), r.child.HTTP
	r.tally.resume()
	return b, err
}

// drained completes a backlog's figures, if there is one.
func (t *tally) drained(b *Backlog, r *Report) *Backlog {
	t.mu.Lock()
	defer t.mu.Unlock()
	if b == nil {
		return nil
	}
	b.FillPerSecond = perSecond(r.Accepted, b.filled)
	if s := t.submits; s.count > 0 {
		b.FirstSubmit, b.DrainPerSecond = (s.first - b.restarted).Seconds(), perSecond(r.Sent, s.last-s.first)
	}
	return b
}
