package worker

import (
	"slices"

	"github.com/google/uuid"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
)

// handoff is what has gone to the batcher, and what to do once that is on disk.
type handoff struct {
	messages.Handoff
	landed  int
	ended   []messages.AttemptID
	tickets []tickets
}

type tickets struct {
	link    *link
	tickets []providers.Ticket
}

func (w *worker) gatherDeliveries(r *reported) {
	for _, in := range r.Inbound {
		in.ID, in.Provider = messages.SourceID(uuid.Must(uuid.NewV7())), w.Name
		w.gathering.Inbound = append(w.gathering.Inbound, in)
	}
	for i := range r.Receipts {
		r.Receipts[i].Provider = w.Name
	}
	if h := &w.gathering; h.Receipts == nil {
		h.Receipts = r.Receipts
	} else {
		h.Receipts = append(h.Receipts, r.Receipts...)
	}
	w.gathering.tickets = append(w.gathering.tickets, tickets{r.link, r.Tickets})
}

func (w *worker) offer(ctx *supervision.Context) {
	if len(w.gathering.Answers)+len(w.gathering.tickets)+w.gathering.landed == 0 {
		return
	}
	h := w.gathering
	w.gathering = handoff{}
	w.lastHandoff++
	h.ID, h.Provider, h.Worker = w.lastHandoff, w.Name, ctx.Generation
	w.handoffs = append(w.handoffs, &h)
	w.repost()
}

// repost sends, in order, every handoff that the present batcher has not had. It ignores those meant for an earlier one.
func (w *worker) repost() {
	batcher := w.Batcher.Generation()
	for _, h := range w.handoffs {
		if h.Batcher != batcher {
			h.Batcher = batcher
			mail := h.Handoff
			w.Batcher.Send(&mail)
		}
	}
}

// handedOver acknowledges what the carrier brought and returns the credit, now that both are safe.
func (w *worker) handedOver(id messages.HandoffID) {
	i := slices.IndexFunc(w.handoffs, func(h *handoff) bool { return h.ID == id })
	if i < 0 {
		return
	}
	h := w.handoffs[i]
	w.handoffs = slices.Delete(w.handoffs, i, i+1)
	w.exposed -= h.landed
	for _, t := range h.tickets {
		t.link.Acknowledge(t.tickets)
	}
	for _, attempt := range h.ended {
		delete(w.holding, attempt)
	}
	if len(h.ended) > 0 {
		w.Coordinator.Send(&messages.Cleanup{Provider: w.Name, Worker: w.grant.Worker, Attempts: h.ended})
	}
}
