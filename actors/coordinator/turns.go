package coordinator

import (
	"slices"

	"github.com/baton/baton/messages"
)

// After this many picks in a row, a priority leaves one to those below it, so that a flood of urgent messages starves nobody.
const longestRun = 15

// turns orders the queues that one provider serves: by priority, then account by account, then each account's queues in turn.
// An account's share thus does not grow with its routes, or with the nodes that it has submitted to.
type turns [messages.MaxPriority + 1]level

type level struct {
	ring[*share]
	shares map[messages.AccountName]*share
	run    int // picks since it last yielded, or had nothing ready
}

// share is one account's queues at one priority.
type share = ring[*queue]

func (t *turns) join(q *queue) {
	l := &t[q.Priority]
	if l.shares == nil {
		l.shares = map[messages.AccountName]*share{}
	}
	if l.shares[q.Account] == nil {
		l.shares[q.Account] = new(share)
		l.join(l.shares[q.Account])
	}
	l.shares[q.Account].join(q)
}

func (t *turns) leave(q *queue) {
	l := &t[q.Priority]
	s := l.shares[q.Account]
	if s.leave(q); len(s.members) == 0 {
		l.leave(s)
		delete(l.shares, q.Account)
	}
}

// next returns the ready queue whose turn it is, or nil.
func (t *turns) next(ready func(*queue) bool) *queue { return nextAmong(t[:], ready) }

// nextAmong never yields before the first message of a run, so a lone urgent one is always next.
func nextAmong(levels []level, ready func(*queue) bool) (q *queue) {
	if len(levels) == 0 {
		return nil
	}
	top, below := &levels[len(levels)-1], levels[:len(levels)-1]
	if top.run == longestRun {
		if top.run, q = 0, nextAmong(below, ready); q != nil {
			return q
		}
	}
	if top.next(func(s *share) bool { q = s.next(ready); return q != nil }) != nil {
		top.run++
		return q
	}
	top.run = 0
	return nextAmong(below, ready)
}

// ring takes its members in turn.
type ring[T comparable] struct {
	members []T
	turn    int
}

func (r *ring[T]) join(member T) { r.members = append(r.members, member) }

func (r *ring[T]) leave(member T) {
	i := slices.Index(r.members, member)
	if r.members = slices.Delete(r.members, i, i+1); i < r.turn {
		r.turn--
	}
}

// next returns the first member in turn that is ready, or the zero T.
func (r *ring[T]) next(ready func(T) bool) (none T) {
	for range r.members {
		r.turn %= len(r.members)
		member := r.members[r.turn]
		if r.turn++; ready(member) {
			return member
		}
	}
	return none
}
