package rabbitmq

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/supervision"
)

const (
	shiftTerm   = 8 * time.Second // after which another node takes over from one that has died
	renewEvery  = 2 * time.Second
	musterEvery = 2 * time.Second
	standbyFor  = time.Second
	saveEvery   = 200 * time.Millisecond
)

var errRelieved = errors.New("another node publishes")

// shift is a time during which this node publishes.
type shift struct {
	*actor
	context.Context // ends when the node is relieved, or is to stop

	broker  *broker
	wake    chan struct{}
	streams []*stream
	first   int // in the next round
	saved   actors.Bookmarks

	musterAt, saveAt time.Time
}

// takeShift returns errRelieved if it is, or has become, another node's.
func (a *actor) takeShift(b *broker) (err error) {
	if err := a.renew(a.working); err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(a.working)
	s, renewing := &shift{actor: a, Context: ctx, broker: b, wake: make(chan struct{}, 1)}, make(chan struct{})
	a.life.Go(func() { // apart from the publishing, which waits for as long as the broker's alarm lasts
		defer close(renewing)
		for supervision.Sleep(ctx, renewEvery) {
			if err := a.renew(ctx); err != nil {
				end(err)
			}
		}
	})
	for s.saved, err = a.gateway.Bookmarks(ctx, shelf); err == nil; {
		err = cmp.Or(s.step(time.Now()), ctx.Err())
	}
	end(err)
	<-renewing
	s.handOver()
	return context.Cause(ctx)
}

func (a *actor) renew(ctx context.Context) error {
	ours, err := a.gateway.Tend(ctx, shelf, shiftTerm)
	if err == nil && !ours {
		return errRelieved
	}
	return err
}

func (s *shift) handOver() {
	for _, st := range s.streams {
		st.follower.Close()
	}
	if !errors.Is(context.Cause(s), errRelieved) { // or the other node's bookmarks would go back
		s.save()
		_, _ = s.gateway.Tend(s.life, shelf, 0) // or else the term runs out
	}
}

func (s *shift) step(now time.Time) error {
	if !now.Before(s.musterAt) { // a reload may have brought accounts
		s.musterAt = now.Add(musterEvery)
		if err := s.followAll(); err != nil {
			return err
		}
	}
	if !now.Before(s.saveAt) {
		s.save()
	}
	switch round, err := s.gather(now); {
	case err != nil:
		return err
	case len(round) > 0:
		return s.publish(round)
	}
	return s.broker.wait(s, s.wake, s.idleFor(now))
}

// idleFor is short only while a bookmark or a retry waits.
func (s *shift) idleFor(now time.Time) time.Duration {
	if s.stalled() || slices.ContainsFunc(s.streams, s.unsaved) {
		return saveEvery
	}
	return s.musterAt.Sub(now)
}

func (s *shift) unsaved(st *stream) bool { return st.bookmark() != s.saved[string(st.account)] }

// save can fail without harm: the next one makes up for it, and until then a restart repeats more events.
func (s *shift) save() {
	moved := actors.Bookmarks{}
	for _, st := range s.streams {
		if s.unsaved(st) {
			moved[string(st.account)] = st.bookmark()
		}
	}
	if s.gateway.SaveBookmarks(s.life, shelf, moved) == nil {
		maps.Copy(s.saved, moved)
	}
	s.saveAt = time.Now().Add(saveEvery)
}
