package actors

import (
	"context"
	"time"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/coordinator"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// mostRaces is how often an amendment is tried on a message that keeps changing under it.
const mostRaces = 3

var (
	errNotFound = &messages.Refusal{Code: messages.NotFound, Detail: "there is no message with this id"}
	errTooLate  = &messages.Refusal{Code: messages.TooLate, Detail: "the message has been passed to a carrier, or has finished"}
	errPiece    = &messages.Refusal{Code: messages.TooLate, Detail: "a part of a long message cannot be replaced"}
)

// Find returns an account's message by the id that the client was given: a UUID or a short id.
// The error is a *messages.Refusal: NotFound or Unavailable.
func (g *Gateway) Find(ctx context.Context, account messages.AccountName, given string) (*messages.Message, error) {
	id, err := messages.ParseSourceID(given)
	if err != nil {
		claim, err := g.claim(ctx, coordinator.ShortIDKey(account, given))
		if err != nil {
			return nil, err
		}
		copy(id[:], claim)
	}
	switch m, err := g.Message(ctx, id); {
	case err != nil:
		return nil, errNoStore
	case m == nil || m.Account != account:
		return nil, errNotFound
	default:
		return m, nil
	}
}

// Cancel withdraws a message of which nothing has been sent, with the other pieces of its long message once they are joined.
// The error is a *messages.Refusal: NotFound, TooLate or Unavailable.
func (g *Gateway) Cancel(ctx context.Context, id messages.SourceID) error {
	return g.amend(ctx, id, func(d *commitment.Draft) *messages.Refusal {
		d.Cancel()
		return nil
	})
}

// Replace changes a copy of a message's request, if nothing of it has been sent. The copy must pass the gate.
// The error is a *messages.Refusal.
func (g *Gateway) Replace(ctx context.Context, id messages.SourceID, change func(*messages.Request)) error {
	return g.amend(ctx, id, func(d *commitment.Draft) *messages.Refusal {
		r := *d.Request
		if change(&r); d.Content.Piece.Valid() || r.Content.Piece.Valid() {
			return errPiece
		}
		a, refusal := g.gate.Load().Amend(&r, d.Priced, messages.At(time.Now()))
		if refusal == nil {
			d.Replace(&r, a.Segments, a.Parts)
		}
		return refusal
	})
}

// amend races the message's selection, and the version precondition lets only one of them win.
func (g *Gateway) amend(ctx context.Context, id messages.SourceID, step func(*commitment.Draft) *messages.Refusal) error {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	for range mostRaces {
		m, err := g.stored(ctx, id)
		if m != nil && m.Stage == messages.Riding {
			m, err = g.stored(ctx, m.Leader)
		}
		if err != nil {
			return errNoStore
		} else if m == nil {
			return errNotFound
		}
		d := g.terms.Edit(m, messages.At(time.Now()))
		if !d.Untouched() {
			return errTooLate
		}
		if refusal := step(&d); refusal != nil {
			return refusal
		}
		if applied, err := g.commit(ctx, persistence.ByClient, d.Unit()); applied || err != nil {
			return err
		}
	}
	return errTooLate
}
