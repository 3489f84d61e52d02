package coordinator

import (
	"slices"
	"time"

	"github.com/baton/baton/messages"
)

// Admission can outrun the carriers' answers and receipts, whose windows hold them to so many for each commit.
// The backlog that follows doubles the cost of every message, and so feeds itself. So while those come in
// numbers, admission gets a fixed share of each commit. With a slow or absent carrier it is not held back.
const (
	admissionShare = 192
	rushOf         = 64 // answers and receipts in one commit
	rushLasts      = 100 * time.Millisecond
)

// lobby holds the admissions that have not been through the gate, oldest first.
type lobby struct {
	waiting  []*messages.Admission
	requests int
	rushEnds time.Time
}

func (l *lobby) enter(a *messages.Admission) {
	l.waiting = append(l.waiting, a)
	l.requests += len(a.Requests)
}

func (l *lobby) observe(advanced int, now time.Time) {
	if advanced >= rushOf {
		l.rushEnds = now.Add(rushLasts)
	}
}

// next returns the admissions whose turn it is, given how many messages await their first commit. They stay until leave.
func (l *lobby) next(admitting int, now time.Time) (turn []*messages.Admission, requests int) {
	if !now.Before(l.rushEnds) {
		return l.waiting, l.requests
	}
	n := 0
	for ; n < len(l.waiting) && admitting+requests < admissionShare; n++ {
		requests += len(l.waiting[n].Requests)
	}
	return l.waiting[:n], requests
}

func (l *lobby) leave(n int) {
	for _, a := range l.waiting[:n] {
		l.requests -= len(a.Requests)
	}
	l.waiting = slices.Delete(l.waiting, 0, n)
}

func (l *lobby) refuse(why *messages.Refusal) {
	waiting := l.waiting
	l.waiting, l.requests = nil, 0
	for _, a := range waiting {
		a.Answer(messages.RefuseAll(len(a.Requests), why))
	}
}
