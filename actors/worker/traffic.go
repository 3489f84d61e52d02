package worker

import (
	"sync"
	"time"

	"github.com/baton/baton/providers"
)

const (
	markEvery = 10 * time.Second
	mostMarks = 32 // a little over five minutes of them
)

// Counts are of parts.
type Counts struct{ Sent, Failed, Inbound, Receipts int64 }

// Minus gives the counts between two readings.
func (c Counts) Minus(o Counts) Counts {
	return Counts{c.Sent - o.Sent, c.Failed - o.Failed, c.Inbound - o.Inbound, c.Receipts - o.Receipts}
}

var outcomeNames = [...]string{
	providers.InDoubt: "in_doubt", providers.Accepted: "accepted", providers.Throttled: "throttled",
	providers.Retry: "retry", providers.Delegate: "delegate", providers.Reject: "reject",
}

// Traffic counts what this node has exchanged with one provider. It is safe for concurrent use.
type Traffic struct {
	mu      sync.Mutex
	online  time.Time
	counts  Counts
	submits [len(outcomeNames)]int64
	marks   []mark // oldest first
}

// mark is the counts just before some traffic.
type mark struct {
	at time.Time
	Counts
}

func (t *Traffic) count(r providers.Report, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := len(t.marks); n == 0 || now.Sub(t.marks[n-1].at) >= markEvery {
		t.marks = append(t.marks[max(0, n+1-mostMarks):], mark{now, t.counts})
	}
	for _, result := range r.Results {
		t.submits[min(result.Outcome, providers.Reject)]++
		switch result.Outcome {
		case providers.Accepted:
			t.counts.Sent++
		case providers.Reject, providers.Delegate:
			t.counts.Failed++
		}
	}
	t.counts.Inbound += int64(len(r.Inbound))
	t.counts.Receipts += int64(len(r.Receipts))
}

// abandoned counts the submits that a link left unanswered.
func (t *Traffic) abandoned(n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.submits[providers.InDoubt] += int64(n)
}

// Submits counts parts by the name of their outcome, from the start of the process.
func (t *Traffic) Submits() map[string]int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	byName := make(map[string]int64, len(outcomeNames))
	for outcome, name := range outcomeNames {
		byName[name] = t.submits[outcome]
	}
	return byName
}

func (t *Traffic) setOnline(online bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !online {
		t.online = time.Time{}
	} else if t.online.IsZero() {
		t.online = time.Now()
	}
}

// Online is since when there has been a link, or zero.
func (t *Traffic) Online() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.online
}

// Total counts from the start of the process.
func (t *Traffic) Total() Counts {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts
}

// Since counts from a time up to five minutes ago, to within 10 s.
func (t *Traffic) Since(from time.Time) Counts {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, m := range t.marks {
		if !m.at.Before(from) {
			return t.counts.Minus(m.Counts)
		}
	}
	return Counts{}
}
