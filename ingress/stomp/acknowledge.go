package stomp

import (
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/messages"
)

// settle takes an ACK or a NACK. One for a delivery that is settled already, or whose subscription or connection has ended, changes nothing.
func (s *subscriptions) settle(f *Frame, receipt string) error {
	stamp, number, _ := strings.Cut(f.Get("id"), "-")
	id, err := strconv.ParseUint(number, 10, 64)
	if err != nil {
		return invalid("id", "must be the ack header of a MESSAGE")
	}
	s.mu.Lock()
	for _, sub := range s.all {
		if stamp == s.stamp && sub.settle(ackID(id), sub.mode == cumulative, f.Command == Nack && f.Get("requeue") != "false") {
			sub.moved = true
		}
	}
	if receipt != "" {
		s.receipts = append(s.receipts, receipt)
		select {
		case s.urgent <- struct{}{}:
		default:
		}
	}
	owed := len(s.receipts)
	s.mu.Unlock()
	if s.feeding.Wake(); owed >= s.link.Budgets.Queue/2 {
		return s.save(nil) // the client waits, so that the receipts are bounded
	}
	s.saving.Wake()
	return nil
}

// saveAndRest keeps a steady consumer from causing one commit after another.
func (s *subscriptions) saveAndRest() {
	_ = s.save(nil) // the next acknowledgement tries again
	select {
	case <-s.urgent:
	case <-time.After(saveEvery):
	case <-s.link.Context.Done():
	}
}

// save writes the bookmarks that have moved, and these too, and then gives the receipts that waited for that.
func (s *subscriptions) save(these actors.Bookmarks) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	moved, receipts := s.takeMoves()
	places := actors.Bookmarks{}
	for sub, floor := range moved {
		places[sub.bookmark] = floor
	}
	maps.Copy(places, these)
	err := s.library.SaveBookmarks(s.link.Context, s.shelf, places)
	if err != nil {
		s.unsaved(moved)
	}
	for _, receipt := range receipts {
		if err != nil {
			s.fail(err, receipt)
			break
		}
		s.confirm(receipt)
	}
	return err
}

func (s *subscriptions) takeMoves() (moved map[*subscription]messages.Cursor, receipts []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	moved = map[*subscription]messages.Cursor{}
	for _, sub := range s.all {
		if sub.moved {
			moved[sub], sub.moved = sub.floor(), false
		}
	}
	receipts, s.receipts = s.receipts, nil
	return moved, receipts
}

func (s *subscriptions) unsaved(moved map[*subscription]messages.Cursor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for sub := range moved {
		sub.moved = true
	}
}
