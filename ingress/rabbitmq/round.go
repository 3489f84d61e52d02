package rabbitmq

import (
	"errors"
	"slices"
	"time"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
)

// The streams share a round, so that what a refusing broker leaves in memory does not grow with the accounts' backlogs.
const (
	leastPage = 16
	mostPage  = 1024
)

var (
	errNacked     = errors.New("the broker refuses events: a queue is full or failing")
	errUnroutable = errors.New("no queue is bound for some events: bind one, or set rabbitmq.unroutable to skip")
)

// gather takes a page from each stream in turn, for as long as the round has room.
func (s *shift) gather(now time.Time) (round []*stream, err error) {
	room := mostUnconfirmed
	for range s.streams {
		st, page := s.streams[s.first], min(max(mostUnconfirmed/len(s.streams), leastPage), mostPage)
		if room < max(page, len(st.refused)) {
			break
		}
		if s.first, st.sent = (s.first+1)%len(s.streams), st.due(now); len(st.refused) == 0 {
			st.sent, err = s.read(st, page)
		}
		if room -= len(st.sent); err != nil {
			return nil, err
		} else if len(st.sent) > 0 {
			round = append(round, st)
		}
	}
	return round, nil
}

func (s *shift) publish(round []*stream) error {
	var events []*messages.Event
	for _, st := range round {
		events = append(events, st.sent...)
	}
	s.life.Hold(len(events))
	verdicts, err := s.broker.publish(events)
	if s.life.Hold(0); err != nil {
		return err
	}
	s.count(verdicts)
	for _, st := range round {
		st.settle(st.sent, verdicts, time.Now())
		verdicts, st.sent = verdicts[len(st.sent):], nil
	}
	s.show()
	return nil
}

// count also takes for published what is to be skipped.
func (s *shift) count(verdicts []verdict) {
	var why error
	for i, v := range verdicts {
		switch {
		case v == taken:
			s.published.Add(1)
			continue
		case v == unroutable && s.config.SkipUnroutable:
			s.skipped.Add(1)
			verdicts[i] = taken
			continue
		case v == unroutable:
			why = errUnroutable
		default:
			why = errNacked
		}
		s.refused.Add(1)
	}
	if why != nil {
		if s.life.NoteFailure(why); !s.stalled() {
			s.life.Log.Warn().Err(why).Msg("RabbitMQ does not take some events; they wait in the store")
		}
	}
}

func (s *shift) stalled() bool {
	return slices.ContainsFunc(s.streams, func(st *stream) bool { return len(st.refused) > 0 })
}

func (s *shift) show() {
	if s.stalled() {
		s.life.SetState(blocked)
	} else {
		s.life.SetState(supervision.Running)
	}
}
