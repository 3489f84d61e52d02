// Package observer shows an embedding program what has committed, and keeps that program from harming the gateway.
package observer

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/persistence"
)

// QueueSize is how many transitions wait for one observer. Those that find its queue full are dropped.
const QueueSize = 32_768

// Observer is called with this node's transitions, one at a time and in the order of their commits.
// It may block or panic, which costs only itself.
type Observer func(Transition)

// Status counts what became of one observer's transitions since the gateway started.
type Status struct {
	Name    string `json:"name"`
	Waiting int64  `json:"waiting"` // with the one that it is being called with
	Dropped int64  `json:"dropped"`
	Panics  int64  `json:"panics"`
}

// feed is an observer with its queue, which outlives the restarts of its actor.
type feed struct {
	name    string
	observe Observer
	queue   chan persistence.Change
	turn    chan struct{} // held by the goroutine that calls the observer, even after its actor has given up on it

	waiting, dropped, panics atomic.Int64
}

// Set is a gateway's observers.
type Set struct {
	Actors []*supervision.Ref
	feeds  []*feed
}

// NewSet makes an actor for each observer, under its name.
func NewSet(observers map[string]Observer) *Set {
	s := new(Set)
	for _, name := range slices.Sorted(maps.Keys(observers)) {
		f := &feed{name: name, observe: observers[name], queue: make(chan persistence.Change, QueueSize), turn: make(chan struct{}, 1)}
		s.feeds = append(s.feeds, f)
		s.Actors = append(s.Actors, supervision.NewRef(supervision.Spec{Name: name, Kind: "observer", New: func() supervision.Actor {
			return &actor{feed: f}
		}}))
	}
	return s
}

// Committed queues a commit's transitions for every observer. It never blocks.
func (s *Set) Committed(batch *persistence.Batch, dropped []int) {
	for _, f := range s.feeds {
		for _, unit := range batch.Kept(dropped) {
			for _, change := range unit.Changes {
				if isTransition(change) {
					f.offer(change)
				}
			}
		}
	}
}

func (f *feed) offer(change persistence.Change) {
	f.waiting.Add(1)
	select {
	case f.queue <- change:
	default:
		f.waiting.Add(-1)
		f.dropped.Add(1)
	}
}

// Status lists the observers by name.
func (s *Set) Status() []Status {
	list := make([]Status, len(s.feeds))
	for i, f := range s.feeds {
		list[i] = Status{Name: f.name, Waiting: f.waiting.Load(), Dropped: f.dropped.Load(), Panics: f.panics.Load()}
	}
	return list
}
