package commitment

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Gather makes a new piece wait for the others of its long message.
func (d *Draft) Gather() {
	var place messages.Place
	if !d.Inbound() {
		q := messages.Queue{Kind: messages.GatheringQueue, Node: d.terms.Node, Account: d.Account}
		place = messages.Place{Queue: q.Name(), Due: d.now}
	}
	d.move(messages.Gathering, place, d.now.Add(d.terms.GatherFor))
}

// Set is the pieces of one long message.
type Set struct {
	Pieces  []*messages.Message // in order
	Repeats []*messages.Message // inbound pieces that the carrier sent again
	Echo    bool                // every piece has been delivered before
}

// Complete reports whether no piece is missing.
func (s *Set) Complete() bool { return len(s.Pieces) == int(s.Pieces[0].Content.Piece.Of) }

// Sets finds, among pieces with one GatherKey, the long messages that are complete or have waited long enough.
// A reference can come round again, so of two pieces with one number the older goes first. But an echo,
// which equals a piece of a message delivered lately, goes last, and completes a new message only after the wait.
func Sets(pieces []*messages.Message, echoes map[messages.SourceID]bool, now messages.Instant) (sets []Set) {
	echo := func(m *messages.Message) bool { return echoes[m.ID] }
	fresh := func(m *messages.Message) bool { return !echo(m) }
	byAge := slices.SortedFunc(slices.Values(pieces), func(a, b *messages.Message) int { return a.ID.Compare(b.ID) })
	rest := append(slices.DeleteFunc(slices.Clone(byAge), echo), slices.DeleteFunc(byAge, fresh)...)
	for len(rest) > 0 {
		var s Set
		rest = slices.DeleteFunc(rest, s.take)
		s.Echo = !slices.ContainsFunc(s.Pieces, fresh)
		ready := s.Complete() && (s.Echo || !slices.ContainsFunc(s.Pieces, echo))
		if !ready && !slices.ContainsFunc(s.Pieces, func(m *messages.Message) bool { return m.Deadline <= now && (s.Echo || fresh(m)) }) {
			return append(sets, overdueAmong(slices.Concat(s.Repeats, rest), echo, now)...)
		}
		slices.SortFunc(s.Pieces, func(a, b *messages.Message) int { return cmp.Compare(a.Content.Piece.Index, b.Content.Piece.Index) })
		sets = append(sets, s)
	}
	return sets
}

// overdueAmong lets go of what cannot wait for a younger set, so that no deadline stays unanswered.
func overdueAmong(pieces []*messages.Message, echo func(*messages.Message) bool, now messages.Instant) (sets []Set) {
	for _, m := range pieces {
		if m.Deadline <= now {
			sets = append(sets, Set{Pieces: []*messages.Message{m}, Echo: echo(m)})
		}
	}
	return sets
}

func (s *Set) take(m *messages.Message) bool {
	switch i := slices.IndexFunc(s.Pieces, func(p *messages.Message) bool { return p.Content.Piece.Index == m.Content.Piece.Index }); {
	case i < 0:
		s.Pieces = append(s.Pieces, m)
	case m.Inbound() && bytes.Equal(m.Content.Data, s.Pieces[i].Content.Data):
		s.Repeats = append(s.Repeats, m)
	default:
		return false
	}
	return true
}

// Join queues a client's pieces as one selection. The first leads, and carries the others until all finish together.
func (t *Terms) Join(s Set, now messages.Instant) persistence.Unit {
	leader := t.Edit(s.Pieces[0], now)
	for _, piece := range s.Pieces[1:] {
		rider := t.Edit(piece, now)
		rider.Leader = leader.ID
		rider.move(messages.Riding, messages.Place{}, 0)
		leader.Riders = append(leader.Riders, rider.Message)
		leader.absorb(&rider)
	}
	leader.Segments = len(s.Pieces)
	leader.Enqueue(0)
	return leader.Unit()
}

// Consume finishes inbound pieces, whose text has gone into an event.
func (t *Terms) Consume(s Set, now messages.Instant) (changes []persistence.Change) {
	for _, piece := range slices.Concat(s.Pieces, s.Repeats) {
		d := t.Edit(piece, now)
		d.enter(messages.Delivered, 0)
		d.move(messages.Finished, messages.Place{}, 0)
		d.Request = &messages.Request{From: piece.From, To: piece.To}
		changes = append(changes, d.Unit().Changes...)
	}
	return changes
}

// byPiece reports whether each piece is a part of its own, which the carrier will report on.
func (d *Draft) byPiece() bool {
	return len(d.Riders) > 0 && len(d.Parts) == len(d.Riders)+1 && !d.terms.Provider(d.Provider).OneReceipt
}

func (d *Draft) draftRider(rider *messages.Message) *Draft {
	r := d.terms.Edit(rider, d.now)
	r.Follow(d.Message)
	return &r
}

// finishRiders ends every piece but the leader, whose own outcome it returns. The one given is that of the whole.
func (d *Draft) finishRiders(state messages.State, reason messages.Reason) (messages.State, messages.Reason) {
	byPiece, parts, reached := d.byPiece(), d.Parts, d.reached
	outcome := func(piece *Draft, i int) (messages.State, messages.Reason) {
		if piece.reached = reached; !byPiece {
			return state, reason
		}
		if piece.Parts = parts[i : i+1]; parts[i].State == 0 {
			piece.Parts, piece.reached = nil, false
			return state, reason
		}
		if piece.Code = parts[i].Code; parts[i].State == messages.Sent {
			return state, reason
		}
		return fate(parts[i]), 0
	}
	for i, rider := range d.Riders {
		r := d.draftRider(rider)
		r.finish(outcome(r, i+1))
		d.absorb(r)
	}
	d.Riders, d.Segments = nil, 1
	return outcome(d, 0)
}
