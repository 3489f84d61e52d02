package bench

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// Report accounts for every message of a run: Planned is Accepted + Refused + Unanswered + NotOffered.
type Report struct {
	Ingress    Ingress `json:"ingress"`
	Planned    int     `json:"planned"`
	Accepted   int     `json:"accepted"`
	Refused    int     `json:"refused"`
	Unanswered int     `json:"unanswered"`  // the connection broke first
	NotOffered int     `json:"not_offered"` // the run ended first

	Sent             int `json:"sent"` // the carrier got every part
	Receipts         int `json:"receipts"`
	Lost             int `json:"lost"`          // accepted, and not sent
	LostReceipts     int `json:"lost_receipts"` // accepted and sent, and not reported
	SentTwice        int `json:"sent_twice"`
	RepeatedReceipts int `json:"repeated_receipts"`
	Wrong            int `json:"wrong"`  // altered, not reported as delivered, or sent though refused
	Strays           int `json:"strays"` // parts and receipts that are not of this run

	Idle        int `json:"idle,omitzero"`         // connections
	IdleDropped int `json:"idle_dropped,omitzero"` // before the run ended

	FirstRefusal string `json:"first_refusal,omitempty"`

	Seconds         float64 `json:"seconds"`           // from the start to the last cycle's receipt
	CyclesPerSecond float64 `json:"cycles_per_second"` // a cycle is a message accepted, sent and reported
	Provider        Latency `json:"provider"`          // until the carrier had the last part
	Receipt         Latency `json:"receipt"`
	Gateway         *Usage  `json:"gateway,omitempty"` // of a Child
}

// Latency is measured from when each message was due, so a gateway that stalls its clients cannot hide it.
type Latency struct {
	P50 float64 `json:"p50_ms"`
	P99 float64 `json:"p99_ms"`
	Max float64 `json:"max_ms"`
}

func latencyOf(times []time.Duration) Latency {
	if len(times) == 0 {
		return Latency{}
	}
	slices.Sort(times)
	at := func(percent int) float64 { return float64(times[(len(times)*percent+99)/100-1].Microseconds()) / 1000 }
	return Latency{at(50), at(99), at(100)}
}

func (t *tally) report(ingress Ingress) Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := Report{Ingress: ingress, Planned: len(t.records), Strays: t.strays, FirstRefusal: t.firstRefusal}
	var sent, reported []time.Duration
	for _, m := range t.records {
		r.count(m)
		if m.answer == accepted && m.sent != 0 {
			if sent = append(sent, m.sent-m.due); m.reported != 0 {
				reported, r.Seconds = append(reported, m.reported-m.due), max(r.Seconds, m.reported.Seconds())
			}
		}
	}
	if len(reported) > 0 {
		r.CyclesPerSecond = float64(len(reported)) / r.Seconds
	}
	r.Provider, r.Receipt = latencyOf(sent), latencyOf(reported)
	return r
}

func (r *Report) count(m record) {
	add := func(counter *int, when bool) {
		if when {
			*counter++
		}
	}
	add(&r.Accepted, m.answer == accepted)
	add(&r.Refused, m.answer == refused)
	add(&r.Unanswered, m.answer == unanswered)
	add(&r.NotOffered, m.answer == 0)
	add(&r.Sent, m.sent != 0)
	add(&r.Receipts, m.reported != 0)
	add(&r.Lost, m.answer == accepted && m.sent == 0)
	add(&r.LostReceipts, m.answer == accepted && m.sent != 0 && m.reported == 0)
	add(&r.SentTwice, m.twice)
	add(&r.RepeatedReceipts, m.repeated)
	add(&r.Wrong, m.wrong || m.answer == refused && m.parts != 0)
}

// Err says how the gateway failed the run, or is nil. A refusal and a repeat are within its promises.
func (r *Report) Err() error {
	var faults []string
	note := func(n int, what string) {
		if n > 0 {
			faults = append(faults, fmt.Sprint(n, " ", what))
		}
	}
	note(r.Lost, "lost")
	note(r.LostReceipts, "without a receipt")
	note(r.Wrong, "wrong")
	note(r.NotOffered, "not offered")
	note(r.IdleDropped, "idle connections dropped")
	if r.Accepted == 0 {
		faults = append(faults, "none accepted")
	}
	if len(faults) == 0 {
		return nil
	}
	return fmt.Errorf("of %d messages: %s", r.Planned, strings.Join(faults, ", "))
}

// Print writes the report for a person.
func (r *Report) Print(w io.Writer) {
	fmt.Fprintf(w, "%s: %d messages in %.2f s, %.0f cycles/s\n", r.Ingress, r.Planned, r.Seconds, r.CyclesPerSecond)
	fmt.Fprintf(w, "  accepted %d, refused %d, unanswered %d, not offered %d\n", r.Accepted, r.Refused, r.Unanswered, r.NotOffered)
	fmt.Fprintf(w, "  sent %d, lost %d, sent twice %d\n", r.Sent, r.Lost, r.SentTwice)
	fmt.Fprintf(w, "  receipts %d, lost %d, repeated %d\n", r.Receipts, r.LostReceipts, r.RepeatedReceipts)
	fmt.Fprintf(w, "  wrong %d, not of this run %d\n", r.Wrong, r.Strays)
	fmt.Fprintf(w, "  provider latency: %v\n  receipt latency:  %v\n", r.Provider, r.Receipt)
	if r.Idle > 0 {
		fmt.Fprintf(w, "  idle connections %d, dropped %d\n", r.Idle, r.IdleDropped)
	}
	if r.Gateway != nil {
		fmt.Fprintf(w, "  gateway: %v\n", r.Gateway)
	}
	if r.FirstRefusal != "" {
		fmt.Fprintf(w, "  first refusal: %q\n", r.FirstRefusal)
	}
}

func (l Latency) String() string {
	return fmt.Sprintf("p50 %.2f ms, p99 %.2f ms, max %.2f ms", l.P50, l.P99, l.Max)
}
