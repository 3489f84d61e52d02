package actors

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/billing"
	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/erasure"
	"github.com/baton/baton/actors/search"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// A page is all that an erasure holds in memory, and all that a commit may have to wait for.
const (
	erasePage     = 256
	eraseBillPage = 64
)

// Erasure counts what was done about a number.
type Erasure struct {
	Cancelled int64 `json:"cancelled"`    // messages that were waiting, and pieces from the handset
	Messages  int64 `json:"messages"`     // finished ones
	Events    int64 `json:"events"`       // in the accounts' streams
	Notices   int64 `json:"notices"`      // removed
	BillRows  int64 `json:"billing_rows"` // each holds one or more of its records
	Remaining int64 `json:"remaining"`    // still under way, and so left for another erasure
}

// Erase removes what the store holds on a phone number, but for its opt-outs. It reads the whole store beside the journal.
// After an error, which is a *messages.Refusal, what was erased stays so, and the call may be repeated.
func (g *Gateway) Erase(ctx context.Context, by Operator, number string) (Erasure, error) {
	var all []accounts.Account
	for _, account := range g.accounts.All() {
		all = append(all, *account)
	}
	subject, err := erasure.NewSubject(number, all)
	if err != nil {
		return Erasure{}, &messages.Refusal{Code: messages.Invalid, Field: "number", Detail: err.Error()}
	}
	e := eraser{Subject: subject, g: g, store: g.config.Store}
	_, err = g.act(ctx, by, persistence.Action{Verb: persistence.Erase}, persistence.Unit{})
	// Live messages go first, since one that finishes meanwhile leaves its traces in all the rest.
	for _, step := range []func(context.Context) error{e.live, e.notices, e.archive, e.postings, e.streams, e.bills} {
		if err == nil {
			err = step(ctx)
		}
	}
	if err != nil {
		g.config.Log.Warn().Err(err).Msg("an erasure stopped short")
		return e.Erasure, &messages.Refusal{Code: messages.Unavailable, Detail: "the store failed before everything was erased; try again"}
	}
	return e.Erasure, nil
}

type eraser struct {
	*erasure.Subject
	Erasure
	g     *Gateway
	store persistence.Store
}

// eachPage visits the number's messages on a shelf.
func (e *eraser) eachPage(ctx context.Context, shelf persistence.Shelf, visit func([]*messages.Message) error) error {
	for after := persistence.Bookmark(""); ; {
		page, last, err := e.store.Scan(ctx, shelf, after, erasePage)
		atEnd := len(page) < erasePage // waiting for an empty page would never end on a busy gateway
		if err == nil {
			if page = slices.DeleteFunc(page, func(m *messages.Message) bool { return !e.InMessage(m) }); len(page) > 0 {
				err = visit(page)
			}
		}
		if after = last; atEnd || err != nil {
			return err
		}
	}
}

func (e *eraser) live(ctx context.Context) error {
	c := canceller{g: e.g}
	defer func() { e.Cancelled = c.Cancelled }()
	return e.eachPage(ctx, persistence.Live, func(page []*messages.Message) error {
		traces := search.TracesOf(page)
		return errors.Join(e.cancel(ctx, &c, page), e.g.index().Forget(ctx, traces))
	})
}

func (e *eraser) cancel(ctx context.Context, c *canceller, page []*messages.Message) error {
	for range mostRaces {
		changed, err := c.commit(ctx, e.withdraw(page))
		if len(changed) == 0 || err != nil {
			return err
		}
		if page, err = c.load(ctx, changed); err != nil {
			return err
		}
		// Pieces that were joined meanwhile each stand for their leader.
		slices.SortFunc(page, func(a, b *messages.Message) int { return a.ID.Compare(b.ID) })
		page = slices.CompactFunc(page, func(a, b *messages.Message) bool { return a.ID == b.ID })
	}
	e.Remaining += int64(len(page))
	return nil
}

// withdraw leaves alone what a carrier may have: its receipt is matched by the number, and would bring the number back.
func (e *eraser) withdraw(page []*messages.Message) (units []persistence.Unit) {
	now := messages.At(time.Now())
	for _, m := range page {
		switch {
		case m.Final() || m.Stage == messages.Riding: // the archive's turn comes, and a leader decides for its riders
		case m.Inbound():
			units = append(units, persistence.Unit{Changes: e.g.terms.Consume(commitment.Set{Pieces: []*messages.Message{m}}, now)})
		case m.Untouched():
			d := e.g.terms.Edit(m, now)
			d.Cancel()
			units = append(units, d.Unit())
		default:
			e.Remaining += int64(1 + len(m.Riders))
		}
	}
	for i := range units {
		e.ScrubUnit(&units[i])
	}
	return units
}

// notices takes the queues in the order that a receipt passes through them, so that none slips behind it.
func (e *eraser) notices(ctx context.Context) error {
	for _, parked := range []bool{true, false} {
		depths, err := e.store.Depths(ctx)
		for queue := range depths {
			if kind := queue.Kind(); err == nil && !kind.HoldsMessages() && parked == (kind == messages.ParkedQueue) {
				err = e.outbox(ctx, queue)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// outbox removes notices. Were it to scrub them, a courier's retry would write back the copy that it holds.
// A retry only moves a notice further down its queue, so reading a page again loses none.
func (e *eraser) outbox(ctx context.Context, queue messages.QueueName) error {
	for after, races := (messages.Position{}), 0; ; {
		page, err := e.store.Notices(ctx, queue, after, erasePage)
		if len(page) == 0 || err != nil {
			return err
		}
		last, atEnd, applied := page[len(page)-1].Position(), len(page) < erasePage, true
		if page = slices.DeleteFunc(page, func(n *messages.Notice) bool { return !e.InNotice(n) }); len(page) > 0 {
			applied, err = e.g.commit(ctx, persistence.ByOperator, persistence.Unit{Settled: page})
		}
		switch races++; {
		case err != nil:
			return err
		case applied:
			e.Notices += int64(len(page))
		case races < mostRaces:
			continue
		default:
			e.Remaining += int64(len(page))
		}
		if after, races = last, 0; atEnd && len(page) == 0 {
			return nil
		}
	}
}

func (e *eraser) archive(ctx context.Context) error {
	return e.eachPage(ctx, persistence.Archived, func(page []*messages.Message) error {
		ids := make([]messages.SourceID, len(page))
		for i, m := range page {
			ids[i] = m.ID
		}
		e.Messages += int64(len(ids))
		if err := e.store.RewriteArchived(ctx, ids, e.ScrubMessage); err != nil {
			return err
		}
		return e.g.index().Forget(ctx, search.TracesOf(page))
	})
}

// postings removes what the index still has of the number, as of messages that retention has removed.
func (e *eraser) postings(ctx context.Context) error {
	q := search.NewQuery(e.Digits, nil)
	return e.g.index().Forget(ctx, q.Traces())
}

func (e *eraser) streams(ctx context.Context) error {
	accounts, err := e.store.Streams(ctx)
	for i := 0; i < len(accounts) && err == nil; i++ {
		err = e.stream(ctx, accounts[i])
	}
	return err
}

func (e *eraser) stream(ctx context.Context, account messages.AccountName) error {
	for after := messages.Cursor(0); ; {
		page, err := e.store.Events(ctx, account, after, erasePage)
		if errors.Is(err, persistence.ErrCursorGone) { // retention has overtaken the scan
			page, err = e.store.Events(ctx, account, 0, erasePage)
		}
		if len(page) == 0 || err != nil {
			return err
		}
		after = page[len(page)-1].Cursor
		atEnd := len(page) < erasePage
		if page = slices.DeleteFunc(page, func(event messages.Event) bool { return !e.InEvent(&event) }); len(page) > 0 {
			e.Events += int64(len(page))
			err = e.store.RewriteEvents(ctx, account, page[0].Cursor, page[len(page)-1].Cursor, e.ScrubEvent)
		}
		if atEnd || err != nil {
			return err
		}
	}
}

// bills also clears the hash of no number, which is what the messages that it cancelled were billed under.
func (e *eraser) bills(ctx context.Context) error {
	hash, err := e.g.recipientHash(ctx, e.Digits)
	blank, blankErr := e.g.recipientHash(ctx, "")
	if err = errors.Join(err, blankErr); err != nil {
		return err
	}
	return e.editBills(ctx, func(row []byte) []byte {
		row, _ = billing.Forget(row, hash)
		row, _ = billing.Forget(row, blank)
		return row
	})
}

func (e *eraser) editBills(ctx context.Context, edit func([]byte) []byte) error {
	for span := persistence.Under(persistence.Bills); ; {
		page, err := e.store.Rows(ctx, span, eraseBillPage)
		var keys []persistence.RowKey
		for _, row := range page {
			if !bytes.Equal(edit(row.Value), row.Value) {
				keys = append(keys, row.Key)
			}
		}
		if e.BillRows += int64(len(keys)); len(keys) > 0 && err == nil {
			err = e.store.RewriteRows(ctx, keys, edit)
		}
		if len(page) < eraseBillPage || err != nil {
			return err
		}
		span = span.After(page[len(page)-1].Key)
	}
}
