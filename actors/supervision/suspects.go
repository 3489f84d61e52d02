package supervision

import (
	"sync"
	"sync/atomic"

	"github.com/baton/baton/messages"
)

const (
	strikesToConvict = 2
	mostSuspects     = 10_000
)

// suspects counts the crashes that each message has caused. It belongs to the tree, so it outlives any actor.
type suspects struct {
	any     atomic.Bool // spares a healthy gateway the lock
	mu      sync.Mutex
	strikes map[messages.SourceID]int
}

func (s *suspects) blame(id messages.SourceID) (convicted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.strikes == nil || len(s.strikes) >= mostSuspects {
		s.strikes = map[messages.SourceID]int{}
	}
	s.strikes[id]++
	s.any.Store(true)
	return s.strikes[id] >= strikesToConvict
}

func (s *suspects) convicted(id messages.SourceID) bool {
	if !s.any.Load() {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.strikes[id] >= strikesToConvict
}
