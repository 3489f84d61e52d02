package rabbitmq

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/actors"
)

const (
	shiftTerm  = 8 * time.Second // after which another node takes over from one that has died
	renewEvery = 2 * time.Second
	standbyFor = time.Second
	saveEvery  = 200 * time.Millisecond
)

var errRelieved = errors.New("another node publishes")

// shift is a time during which this node publishes.
type shift struct {
	*actor
	broker  *broker
	wake    chan struct{}
	streams []*stream
	first   int // in the next round
	saved   actors.Bookmarks

	renewAt, saveAt time.Time
}

// takeShift returns errRelieved if it is, or has become, another node's.
func (a *actor) takeShift(b *broker) (err error) {
	s := &shift{actor: a, broker: b, wake: make(chan struct{}, 1)}
	if err := s.renew(); err != nil {
		return err
	}
	defer s.end()
	if s.saved, err = a.gateway.Bookmarks(a.working, shelf); err == nil {
		err = s.followAll()
	}
	for err == nil {
		err = s.step(time.Now())
	}
	return err
}

func (s *shift) renew() error {
	s.renewAt = time.Now().Add(renewEvery)
	ours, err := s.gateway.Tend(s.working, shelf, shiftTerm)
	if err == nil && !ours {
		return errRelieved
	}
	return err
}

func (s *shift) end() {
	s.save()
	for _, stream := range s.streams {
		stream.follower.Close()
	}
	_, _ = s.gateway.Tend(s.life, shelf, 0) // or else the term runs out
}

func (s *shift) step(now time.Time) error {
	if !now.Before(s.saveAt) {
		s.save()
	}
	if !now.Before(s.renewAt) {
		if err := s.renew(); err != nil {
			return err
		} else if err := s.followAll(); err != nil { // a reload may have brought accounts
			return err
		}
	}
	round, err := s.gather(now)
	if err == nil && len(round) > 0 {
		return errors.Join(s.publish(round), s.working.Err())
	} else if err != nil {
		return err
	}
	return s.broker.wait(s.working, s.wake, s.idleFor(now))
}

// idleFor is short only while a bookmark or a retry waits.
func (s *shift) idleFor(now time.Time) time.Duration {
	if slices.ContainsFunc(s.streams, func(st *stream) bool { return len(st.refused) > 0 || st.bookmark() != s.saved[string(st.account)] }) {
		return saveEvery
	}
	return s.renewAt.Sub(now)
}

// save can fail without harm: the next one makes up for it, and until then a restart repeats more events.
func (s *shift) save() {
	moved := actors.Bookmarks{}
	for _, st := range s.streams {
		if st.bookmark() != s.saved[string(st.account)] {
			moved[string(st.account)] = st.bookmark()
		}
	}
	if s.gateway.SaveBookmarks(s.life, shelf, moved) == nil {
		maps.Copy(s.saved, moved)
	}
	s.saveAt = time.Now().Add(saveEvery)
}
