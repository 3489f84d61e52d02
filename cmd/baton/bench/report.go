package bench

import (
	"fmt"
	"io"
	"strings"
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

	Seconds         float64 `json:"seconds"`           // from the start to the end of the last cycle
	CyclesPerSecond float64 `json:"cycles_per_second"` // a cycle is a message accepted, sent and, if that was asked, reported
	Provider        Latency `json:"provider"`          // until the carrier had the last part
	Receipt         Latency `json:"receipt"`
	Link            Link    `json:"link"`

	Gateway *Usage   `json:"gateway,omitempty"` // of a Child
	Backlog *Backlog `json:"backlog,omitempty"`
	Lookups *Lookups `json:"lookups,omitempty"`
	Rest    *Rest    `json:"rest,omitempty"`
	Samples []Sample `json:"samples,omitempty"`
}

// Link is the pace at the carrier, from the first submit to the answer to the last.
type Link struct {
	Submits   int     `json:"submits"`
	PerSecond float64 `json:"submits_per_second"`
	Share     float64 `json:"percent_of_limit,omitzero"` // the limit is all windows ÷ the round trip
}

func (s submits) link(p *Plan) Link {
	l := Link{Submits: s.count, PerSecond: perSecond(s.count, s.last-s.first+p.RoundTrip)}
	if p.RoundTrip > 0 {
		l.Share = 100 * l.PerSecond / perSecond(p.Providers*p.CarrierWindow, p.RoundTrip)
	}
	return l
}

func (t *tally) report(p *Plan) Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := Report{Ingress: p.Ingress, Planned: len(t.records), Strays: t.strays, FirstRefusal: t.firstRefusal, Link: t.submits.link(p)}
	var all cycles
	for i := range t.records {
		m := &t.records[i]
		r.count(m, t.ended(m) != 0)
		all.add(m, t.ended(m))
	}
	r.Seconds, r.CyclesPerSecond = all.last.Seconds(), perSecond(all.count, all.last)
	r.Provider, r.Receipt = all.sent.latency(), all.reported.latency()
	return r
}

func (r *Report) count(m *record, ended bool) {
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
	add(&r.LostReceipts, m.answer == accepted && m.sent != 0 && !ended)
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
	if r.Lookups != nil {
		note(r.Lookups.Failed, "look-ups failed")
	}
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
	fmt.Fprintf(w, "  carrier: %v\n", r.Link)
	if r.Idle > 0 {
		fmt.Fprintf(w, "  idle connections %d, dropped %d\n", r.Idle, r.IdleDropped)
	}
	printIfAny(w, "gateway", r.Gateway)
	printIfAny(w, "backlog", r.Backlog)
	printIfAny(w, "look-ups", r.Lookups)
	printIfAny(w, "at rest", r.Rest)
	printSamples(w, r.Samples)
	if r.FirstRefusal != "" {
		fmt.Fprintf(w, "  first refusal: %q\n", r.FirstRefusal)
	}
}

func printIfAny[T fmt.Stringer](w io.Writer, name string, section *T) {
	if section != nil {
		fmt.Fprintf(w, "  %s: %v\n", name, *section)
	}
}

func (l Link) String() string {
	s := fmt.Sprintf("%d submits, %.1f a second", l.Submits, l.PerSecond)
	if l.Share > 0 {
		s += fmt.Sprintf(", %.1f%% of window ÷ round trip", l.Share)
	}
	return s
}
