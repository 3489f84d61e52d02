package telemetry

import (
	"slices"
	"time"
)

const (
	// SampleEvery is the length of a Sample.
	SampleEvery = 2 * time.Second

	keptSamples = int(15 * time.Minute / SampleEvery)
)

// Sample counts the messages of the Seconds that end At. A percentile is 0 when there was nothing to time.
type Sample struct {
	At        time.Time `json:"at"`
	Seconds   float64   `json:"seconds"`
	Accepted  int64     `json:"accepted"`
	Sent      int64     `json:"sent"`
	Delivered int64     `json:"delivered"`
	Failed    int64     `json:"failed"`
	Backlog   int64     `json:"backlog"` // messages that no carrier had taken yet

	ToCarrierP50 float64 `json:"to_carrier_p50_ms"`
	ToCarrierP99 float64 `json:"to_carrier_p99_ms"`
	ReceiptP50   float64 `json:"receipt_p50_ms"`
	ReceiptP99   float64 `json:"receipt_p99_ms"`
}

// history closes a sample when it is next touched after the sample's end, and so needs no timer.
type history struct {
	samples []Sample // oldest first

	began                time.Time // of the open sample
	before               Totals    // at that time
	backlog              int64
	toCarrier, toReceipt spread
}

func (h *history) advance(now time.Time, totals Totals) {
	if open := now.Sub(h.began); open < -SampleEvery { // the clock was set back
		h.began = now.Truncate(SampleEvery)
		h.samples = slices.DeleteFunc(h.samples, func(s Sample) bool { return s.At.After(h.began) })
	}
	oldest := now.Truncate(SampleEvery).Add(-time.Duration(keptSamples) * SampleEvery)
	for now.Sub(h.began) >= SampleEvery {
		if h.close(totals); h.began.Before(oldest) {
			h.began = oldest
		}
	}
}

func (h *history) close(t Totals) {
	h.began = h.began.Add(SampleEvery)
	s := Sample{
		At: h.began.UTC(), Seconds: SampleEvery.Seconds(), Backlog: h.backlog,
		Accepted: t.Accepted - h.before.Accepted, Sent: t.Sent - h.before.Sent, Delivered: t.Delivered - h.before.Delivered, Failed: t.Failed - h.before.Failed,
	}
	s.ToCarrierP50, s.ToCarrierP99 = h.toCarrier.take()
	s.ReceiptP50, s.ReceiptP99 = h.toReceipt.take()
	h.samples, h.before = append(h.samples[max(0, len(h.samples)+1-keptSamples):], s), t
}

// Samples gives the totals, and the closed samples that end after a time.
func (c *Counters) Samples(after, now time.Time) (Totals, []Sample) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history.advance(now, c.totals)
	first := slices.IndexFunc(c.history.samples, func(s Sample) bool { return s.At.After(after) })
	if first < 0 {
		return c.totals, nil
	}
	return c.totals, slices.Clone(c.history.samples[first:])
}
