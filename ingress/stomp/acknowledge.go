package stomp

import (
	"maps"
	"strconv"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/messages"
)

// settle takes an ACK or a NACK. One for a delivery that is settled already, or whose subscription has ended, changes nothing.
func (s *subscriptions) settle(f *Frame, receipt string) error {
	id, err := strconv.ParseUint(f.Get("id"), 10, 64)
	s.mu.Lock()
	if err != nil || id == 0 || ackID(id) > s.delivered {
		s.mu.Unlock()
		return invalid("id", "must be the ack header of a MESSAGE")
	}
	for _, sub := range s.all {
		if sub.settle(ackID(id), sub.mode == cumulative, f.Command == Nack && f.Get("requeue") != "false") {
			sub.moved = true
		}
	}
	if receipt != "" {
		s.receipts = append(s.receipts, receipt)
	}
	owed := len(s.receipts)
	s.mu.Unlock()
	if s.feeding.Wake(); owed >= s.link.Budgets.Queue/2 {
		return s.save(nil) // the client waits, so that the receipts are bounded
	}
	s.saving.Wake()
	return nil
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
