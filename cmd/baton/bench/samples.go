package bench

import (
	"context"
	"fmt"
	"io"
	"time"
)

// Sample is one interval of a run: the cycles that ended in it, and a Child's state at its end.
type Sample struct {
	At              float64 `json:"at_seconds"`
	CyclesPerSecond float64 `json:"cycles_per_second"`
	Provider        Latency `json:"provider"`
	Receipt         Latency `json:"receipt"`
	Memory          float64 `json:"memory_mb,omitzero"` // resident
	Disk            float64 `json:"disk_mb,omitzero"`
}

// watch takes a sample at the end of each interval. Their cycles are filled in after the run.
func (r *run) watch(ctx context.Context) (samples []Sample) {
	for at := r.Every; len(samples) < maxSamples && sleep(ctx, at-r.tally.now()); at += r.Every {
		s := Sample{At: at.Seconds()}
		if r.child != nil {
			s.Memory, s.Disk = r.child.resident()/megabyte, r.child.disk()/megabyte
		}
		samples = append(samples, s)
	}
	return samples
}

func (t *tally) fill(samples []Sample, every time.Duration) []Sample {
	if len(samples) == 0 {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	intervals := make([]cycles, len(samples))
	for i := range t.records {
		if ended := t.ended(&t.records[i]); ended != 0 && int(ended/every) < len(intervals) {
			intervals[ended/every].add(&t.records[i], ended)
		}
	}
	for i, c := range intervals {
		s := &samples[i]
		s.CyclesPerSecond, s.Provider, s.Receipt = perSecond(c.count, every), c.sent.latency(), c.reported.latency()
	}
	return samples
}

func printSamples(w io.Writer, samples []Sample) {
	if len(samples) > 0 {
		fmt.Fprintln(w, "   seconds  cycles/s  memory MB   disk MB  provider p50, p99 ms  receipt p50, p99 ms")
	}
	for _, s := range samples {
		fmt.Fprintf(w, "  %8g %9.0f %10.0f %9.0f %12.2f %8.2f %11.2f %8.2f\n",
			s.At, s.CyclesPerSecond, s.Memory, s.Disk, s.Provider.P50, s.Provider.P99, s.Receipt.P50, s.Receipt.P99)
	}
}
