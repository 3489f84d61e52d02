package smppclient

import (
	"errors"
	"slices"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/providers"
)

// hear takes in what one read brought.
func (l *link) hear(pdus []smpp.PDU) providers.Report {
	r := reportWithRoomFor(pdus)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.window.heard = true
	probeAnswered := false
	for _, p := range pdus {
		switch {
		case p.IsResponse() && p.Seq == l.window.probe && p.Seq != 0:
			probeAnswered = true
		case settlesSubmit(p.Command):
			l.onAnswer(p, &r)
		case delivers(p.Command):
			l.onDelivery(p, &r)
		case p.Command == data.UNBIND_RESP && l.leaving:
			l.conn.Shutdown(nil)
		default:
			l.conn.Handle(p.Header)
		}
	}
	if probeAnswered {
		r.Results = l.window.endProbe(r.Results)
	}
	return r
}

func settlesSubmit(c smpp.Command) bool { return c == data.SUBMIT_SM_RESP || c == data.GENERIC_NACK }

func delivers(c smpp.Command) bool { return c == data.DELIVER_SM || c == data.DATA_SM }

func reportWithRoomFor(pdus []smpp.PDU) (r providers.Report) {
	answers, deliveries := 0, 0
	for _, p := range pdus {
		if settlesSubmit(p.Command) {
			answers++
		} else if delivers(p.Command) {
			deliveries++
		}
	}
	r.Results = slices.Grow(r.Results, answers)
	r.Receipts, r.Tickets = slices.Grow(r.Receipts, deliveries), slices.Grow(r.Tickets, deliveries)
	return r
}

func (l *link) onAnswer(p smpp.PDU, r *providers.Report) {
	if token, found := l.window.settle(p.Seq); found {
		r.Results = append(r.Results, l.config.result(token, p))
		return
	}
	l.log.Warn().Stringer("command", p.Command).Str("status", smpp.StatusCode(p.Status)).Uint32("sequence", uint32(p.Seq)).
		Msg("the carrier answered a submit that is not awaited; if it came late, raise response_timeout")
}

// onDelivery refuses with ESME_RX_T_APPN whatever the carrier should keep and offer again.
func (l *link) onDelivery(p smpp.PDU, r *providers.Report) {
	receipt, err := smpp.ParseReceipt(p)
	switch {
	case errors.Is(err, smpp.ErrNotReceipt):
		l.log.Warn().Msg("an inbound message was left with the carrier")
		l.conn.Respond(p.Header, data.ESME_RX_T_APPN)
	case err != nil:
		l.log.Warn().Err(err).Stringer("command", p.Command).Msg("the carrier sent a malformed PDU")
		l.conn.Respond(p.Header, smpp.StatusOf(err))
	case len(l.receipts) >= maxUnacknowledged:
		l.log.Warn().Msg("a receipt was left with the carrier: too many are not yet stored")
		l.conn.Respond(p.Header, data.ESME_RX_T_APPN)
	default:
		ticket := providers.Ticket(l.provider.tickets.Add(1))
		l.receipts[ticket] = p.Header
		r.Receipts, r.Tickets = append(r.Receipts, receipt), append(r.Tickets, ticket)
	}
}
