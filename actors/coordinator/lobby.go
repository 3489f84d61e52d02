package coordinator

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/messages"
)

// Admission can outrun the carriers' answers and receipts, whose windows hold them to so many for each commit.
// The backlog that follows doubles the cost of every message, and so feeds itself. So while those come in
// numbers, admission gets a small share of each commit. At other times it gets a large one, so that a campaign
// waits here, where it can be overtaken, and not in the journal, where it cannot.
const (
	quietShare     = 2048
	admissionShare = 192
	rushOf         = 64 // answers and receipts in one commit
	rushLasts      = 100 * time.Millisecond
	longestRest    = 10 * time.Millisecond
)

// lobby holds the admissions that have not been through the gate, by start-time fair queueing: each flow keeps
// its order, and the flows take turns. So a lone message goes before all but one of a campaign's batches.
type lobby struct {
	waiting  []*visit
	starts   []int        // of each that waits, rising; this clock counts requests
	clock    int          // the start of the last to leave, but always moving, or newcomers could starve the rest
	ends     map[flow]int // where each flow's next admission starts, unless the clock is past it
	requests int
	rushEnds time.Time
	restEnds time.Time
}

// flow is requests whose order is kept.
type flow struct {
	account  messages.AccountName
	lane     messages.LaneName
	priority messages.Priority
}

// flowsOf yields each flow that an admission is part of, at least once.
func flowsOf(v *visit) iter.Seq[flow] {
	return func(yield func(flow) bool) {
		var last flow
		for _, r := range v.Requests {
			f := flow{r.Account, r.Lane, r.Priority}
			if f != last && !yield(f) {
				return
			}
			last = f
		}
	}
}

func (l *lobby) enter(v *visit) {
	if l.ends == nil {
		l.ends = map[flow]int{}
	}
	if v.urgent() {
		l.restEnds = time.Time{}
	}
	start := l.clock
	for f := range flowsOf(v) {
		start = max(start, l.ends[f])
	}
	for f := range flowsOf(v) {
		l.ends[f] = start + len(v.Requests)
	}
	i, _ := slices.BinarySearch(l.starts, start+1)
	l.waiting, l.starts = slices.Insert(l.waiting, i, v), slices.Insert(l.starts, i, start)
	l.requests += len(v.Requests)
}

func (l *lobby) observe(advanced int, now time.Time) {
	if advanced >= rushOf {
		l.rushEnds = now.Add(rushLasts)
	}
}

// overflowed notes that a commit had to queue some of its messages. Even a small share would keep that queue
// from ever emptying, so during a rush admission sits out as long as the commit took, unless something urgent waits.
func (l *lobby) overflowed(queued int, took time.Duration, now time.Time) {
	if queued >= rushOf && now.Before(l.rushEnds) && !slices.ContainsFunc(l.waiting, (*visit).urgent) {
		l.restEnds = now.Add(min(took, longestRest))
	}
}

// next returns the admissions whose turn it is, given how many messages await their first commit. They stay until leave.
func (l *lobby) next(admitting int, now time.Time) (turn []*visit, requests int) {
	n, share := 0, quietShare
	if now.Before(l.rushEnds) {
		share = admissionShare
	}
	if now.Before(l.restEnds) {
		share = 0
	}
	for ; n < len(l.waiting) && admitting+requests < share; n++ {
		requests += len(l.waiting[n].Requests)
	}
	return l.waiting[:n], requests
}

func (l *lobby) leave(n int) {
	for i, a := range l.waiting[:n] {
		l.requests, l.clock = l.requests-len(a.Requests), max(l.clock+1, l.starts[i])
	}
	l.waiting, l.starts = slices.Delete(l.waiting, 0, n), slices.Delete(l.starts, 0, n)
	switch {
	case len(l.waiting) == 0:
		clear(l.ends)
	case len(l.ends) > 4*l.requests: // few of them can have anything waiting
		maps.DeleteFunc(l.ends, func(_ flow, end int) bool { return end <= l.clock })
	}
}

func (l *lobby) refuse(why *messages.Refusal) {
	waiting := l.waiting
	*l = lobby{rushEnds: l.rushEnds}
	for _, a := range waiting {
		a.refuse(why)
	}
}
