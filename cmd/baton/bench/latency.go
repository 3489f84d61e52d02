package bench

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Latency is measured from when each message was due, so a gateway that stalls its clients cannot hide it.
type Latency struct {
	P50 float64 `json:"p50_ms"`
	P99 float64 `json:"p99_ms"`
	Max float64 `json:"max_ms"`
}

func (l Latency) String() string {
	return fmt.Sprintf("p50 %.2f ms, p99 %.2f ms, max %.2f ms", l.P50, l.P99, l.Max)
}

// histogram counts times in microseconds, to three significant digits, so its size does not grow with a run.
type histogram struct {
	buckets map[int64]int
	count   int
	most    time.Duration
}

func (h *histogram) add(d time.Duration) {
	if h.buckets == nil {
		h.buckets = map[int64]int{}
	}
	digits, scale := d.Microseconds(), int64(1)
	for ; digits >= 1000; digits /= 10 {
		scale *= 10
	}
	h.buckets[digits*scale]++
	h.count, h.most = h.count+1, max(h.most, d)
}

func (h *histogram) latency() Latency {
	return Latency{h.percentile(50), h.percentile(99), float64(h.most.Microseconds()) / 1000}
}

func (h *histogram) percentile(percent int) (milliseconds float64) {
	rank := (h.count*percent + 99) / 100
	for _, bucket := range slices.Sorted(maps.Keys(h.buckets)) {
		if rank -= h.buckets[bucket]; rank <= 0 {
			return float64(bucket) / 1000
		}
	}
	return 0
}

// cycles sums up some of a run's messages.
type cycles struct {
	count          int
	last           time.Duration
	sent, reported histogram
}

func (c *cycles) add(m *record, ended time.Duration) {
	if m.answer == accepted && m.sent != 0 {
		c.sent.add(m.sent - m.due)
	}
	if ended == 0 {
		return
	}
	if c.count, c.last = c.count+1, max(c.last, ended); m.reported != 0 {
		c.reported.add(m.reported - m.due)
	}
}

func perSecond(n int, d time.Duration) float64 {
	if d <= 0 {
		return 0
	}
	return float64(n) / d.Seconds()
}
