package stomp

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/ingress/dialogue"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages"
)

const (
	mostSubscriptions = 16  // on a connection
	mostBookmarks     = 100 // of an account

	saveEvery = 200 * time.Millisecond // unless a receipt waits
)

type subscription struct {
	terms
	window
	follower dialogue.Follower
	moved    bool // acknowledged since its bookmark was saved
}

// subscriptions are a connection's. Events are read only while both the Queue and a window have room for them.
type subscriptions struct {
	link            dialogue.Link
	library         Library
	shelf           actors.Shelf
	fail            func(err error, receipt string)
	feeding, saving dialogue.Chore
	urgent          chan struct{} // a receipt waits for the next save
	stamp           string        // begins each ack header, so that one from an earlier connection settles nothing here

	writing sync.Mutex // one save at a time, so that they commit in order; taken before mu

	mu        sync.Mutex // held from reading events until they are queued, so that none follows an UNSUBSCRIBE's receipt
	all       []*subscription
	delivered ackID
	receipts  []string // for acknowledgements, owed once those are on disk
}

func newSubscriptions(link dialogue.Link, library Library, fail func(error, string)) *subscriptions {
	s := &subscriptions{link: link, library: library, shelf: actors.Shelf("stomp/" + link.Account().Name), fail: fail}
	s.feeding = dialogue.Chore{Go: link.Go, Work: s.feed}
	s.saving = dialogue.Chore{Go: link.Go, Work: s.saveAndRest}
	s.urgent, s.stamp = make(chan struct{}, 1), rand.Text()[:8]
	return s
}

func (s *subscriptions) find(id string) (*subscription, int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.all, func(sub *subscription) bool { return sub.id == id }); i >= 0 {
		return s.all[i], len(s.all)
	}
	return nil, len(s.all)
}

func (s *subscriptions) add(f *Frame, receipt string) error {
	t, err := termsOf(f)
	switch other, open := s.find(t.id); {
	case err != nil:
		return err
	case other != nil:
		return invalid("id", "is that of another subscription")
	case open == mostSubscriptions:
		return invalid("", fmt.Sprintf("a connection may have %d subscriptions", mostSubscriptions))
	}
	follower, err := s.follow(t)
	if err != nil {
		return err
	}
	s.confirm(receipt, Header{"cursor", follower.Cursor().String()})
	s.mu.Lock()
	s.all = append(s.all, &subscription{terms: t, window: window{size: t.prefetch, read: follower.Cursor()}, follower: follower})
	s.mu.Unlock()
	s.feeding.Wake()
	return nil
}

// follow saves the start of an acknowledged subscription, so that it is kept even if no ACK ever comes.
func (s *subscriptions) follow(t terms) (_ dialogue.Follower, err error) {
	var kept actors.Bookmarks
	if t.mode != auto {
		if kept, err = s.library.Bookmarks(s.link.Context, s.shelf); err != nil {
			return nil, err
		}
	}
	place, known := kept[t.bookmark]
	if !known && len(kept) >= mostBookmarks {
		return nil, invalid("destination", fmt.Sprintf("the account has %d named subscriptions; end one by UNSUBSCRIBE with forget:true", mostBookmarks))
	} else if known && t.after == nil {
		t.after = &place
	}
	follower, err := s.link.Gateway.Follow(s.link.Context, s.link.Account().Name, t.after, s.feeding.Wake)
	if errors.Is(err, actors.ErrCursorGone) && t.orOldest {
		follower, err = s.link.Gateway.Follow(s.link.Context, s.link.Account().Name, new(messages.Cursor), s.feeding.Wake)
	}
	if err != nil {
		return nil, lost(err)
	}
	if t.mode != auto && follower.Cursor() != place {
		if err = s.save(actors.Bookmarks{t.bookmark: follower.Cursor()}); err != nil {
			follower.Close()
		}
	}
	return follower, err
}

func lost(err error) error {
	if errors.Is(err, actors.ErrCursorGone) {
		return dialogue.ErrCursorGone
	}
	return listener.StoreFailed(err)
}

func (s *subscriptions) confirm(receipt string, more ...Header) {
	if receipt != "" {
		s.link.Queue.Push(spelt(receiptFrame(receipt, more...)))
	}
}

func (s *subscriptions) remove(f *Frame, receipt string) error {
	sub, _ := s.find(f.Get("id"))
	if sub == nil {
		return invalid("id", "is not that of a subscription")
	}
	var forgotten actors.Bookmarks
	if sub.mode != auto && f.Get("forget") == "true" {
		forgotten = actors.Bookmarks{sub.bookmark: 0}
	}
	err := s.save(forgotten)
	if s.end(func(other *subscription) bool { return other == sub }); err == nil {
		s.confirm(receipt)
	}
	return err
}

// close ends them all. It may be repeated.
func (s *subscriptions) close() error {
	defer s.end(func(*subscription) bool { return true })
	return s.save(nil)
}

func (s *subscriptions) end(those func(*subscription) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = slices.DeleteFunc(s.all, func(sub *subscription) bool {
		if those(sub) {
			sub.follower.Close()
		}
		return those(sub)
	})
}
