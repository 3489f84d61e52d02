package stomp

import (
	"strconv"

	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/messages"
)

func (s *subscriptions) feed() {
	for more := true; more; {
		var err error
		if more, err = s.feedEach(); err != nil {
			s.fail(lost(err), "")
		}
	}
}

// feedEach gives each subscription a page. They take turns to go first, since the first may fill the Queue.
func (s *subscriptions) feedEach() (more bool, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range s.all {
		room, sub := s.link.Queue.RoomForEvents(s.feeding.Wake), s.all[0]
		if room == 0 {
			return false, nil
		}
		s.all[copy(s.all, s.all[1:])] = sub
		sent, err := s.feedOne(sub, min(room, sub.room(), s.roomFor(sub)))
		if more = more || sent; err != nil {
			return false, err
		}
	}
	return more, nil
}

// roomFor is what the others' windows leave of the connection's budget.
func (s *subscriptions) roomFor(sub *subscription) int {
	room := mostPrefetch
	for _, other := range s.all {
		if room -= len(other.out); other != sub {
			room -= len(other.returned)
		}
	}
	return room
}

func (s *subscriptions) feedOne(sub *subscription, room int) (sent bool, err error) {
	events := sub.takeReturned(room)
	again := len(events) > 0
	if !again && room > 0 {
		events, err = sub.follower.Read(s.link.Context, room)
		sub.read = sub.follower.Cursor()
	}
	if len(events) > 0 {
		page := make([]frames.Server, len(events))
		for i, e := range events {
			page[i] = s.deliver(sub, e, again)
		}
		s.link.Queue.PushEach(len(page), func(i int) frames.Server { return page[i] })
	}
	return len(events) > 0, err
}

func (s *subscriptions) deliver(sub *subscription, e *messages.Event, again bool) frames.Server {
	var body [512]byte
	f := Frame{Command: Message, Body: e.AppendJSON(body[:0]), Headers: append(make([]Header, 0, 7),
		Header{"subscription", sub.id}, Header{"destination", sub.destination}, Header{"message-id", e.ID.String()},
		Header{"cursor", e.Cursor.String()}, Header{"type", e.Type.String()},
	)}
	if sub.mode != auto {
		s.delivered++
		sub.out = append(sub.out, delivery{s.delivered, new(*e)}) // a copy, since the event would keep its whole page in memory
		f.Headers = append(f.Headers, Header{"ack", s.stamp + "-" + strconv.FormatUint(uint64(s.delivered), 10)})
	}
	if again {
		f.Headers = append(f.Headers, Header{"redelivered", "true"})
	}
	return frames.Server{Spelt: f.Append(make([]byte, 0, len(f.Body)+256))}
}
