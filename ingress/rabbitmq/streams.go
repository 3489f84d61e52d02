package rabbitmq

import (
	"errors"
	"slices"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/feed"
	"github.com/baton/baton/messages"
)

type stream struct {
	progress
	account  messages.AccountName
	follower *feed.Follower
	sent     []*messages.Event // in this round
}

// accounts has those that a reload has removed too, whose last messages may still finish.
func (r *Relay) accounts(saved actors.Bookmarks) []messages.AccountName {
	names := slices.Clone(r.config.Accounts)
	if len(names) == 0 {
		for _, account := range r.gateway.Accounts().All() {
			names = append(names, account.Name)
		}
		for name := range saved {
			names = append(names, messages.AccountName(name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *shift) followAll() error {
	followed := make(map[messages.AccountName]bool, len(s.streams))
	for _, st := range s.streams {
		followed[st.account] = true
	}
	for _, account := range s.accounts(s.saved) {
		if !followed[account] {
			st := &stream{account: account}
			if err := s.follow(st, s.saved[string(account)]); err != nil {
				return err
			}
			s.streams = append(s.streams, st)
		}
	}
	s.show()
	return nil
}

func (s *shift) follow(st *stream, after messages.Cursor) error {
	follower, err := s.gateway.Follow(s, st.account, &after, s.nudge)
	if errors.Is(err, actors.ErrCursorGone) && after != 0 {
		return s.restart(st)
	} else if err == nil {
		st.follower, st.read = follower, follower.Cursor()
	}
	return err
}

// restart goes on from the oldest event that is kept.
func (s *shift) restart(st *stream) error {
	s.gaps.Add(1)
	s.life.Log.Error().Str("account", string(st.account)).
		Msg("the relay's place in a stream is gone: events passed retention.events before RabbitMQ took them, or the store was restored")
	return s.follow(st, 0)
}

func (s *shift) nudge() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *shift) read(st *stream, page int) ([]*messages.Event, error) {
	events, err := st.follower.Read(s, page)
	if errors.Is(err, actors.ErrCursorGone) {
		defer st.follower.Close()
		s.nudge()
		return nil, s.restart(st)
	}
	return events, err
}
