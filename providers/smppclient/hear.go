package smppclient

import (
	"errors"
	"slices"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/providers"
)

// hear takes in what one read brought.
func (s *session) hear(pdus []smpp.PDU) providers.Report {
	r := reportWithRoomFor(pdus)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.window.heard = true
	probeAnswered := false
	for _, p := range pdus {
		switch {
		case p.IsResponse() && p.Seq == s.window.probe && p.Seq != 0:
			probeAnswered = true
		case settlesSubmit(p.Command) || p.IsResponse() && p.Status != data.ESME_ROK && s.window.awaits(p.Seq):
			s.onAnswer(p, &r)
		case delivers(p.Command):
			s.onDelivery(p, &r)
		case p.Command == data.UNBIND_RESP && s.leaving:
			s.conn.Shutdown(nil)
		default:
			s.conn.Handle(p.Header)
		}
	}
	if probeAnswered {
		r.Results = s.window.endProbe(r.Results)
	}
	if s.forgotten && len(s.window.submits) == 0 {
		s.conn.Shutdown(errForgotten)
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

func (s *session) onAnswer(p smpp.PDU, r *providers.Report) {
	if token, found := s.window.settle(p.Seq); found {
		r.Results = append(r.Results, s.learnFrom(p.Header, s.config.result(token, p)))
		return
	}
	what := "the carrier answered a submit that is not awaited"
	if token, found := s.window.settleLate(p.Seq); found {
		what = "the carrier answered a submit late; raise response_timeout"
		if result := s.config.result(token, p); result.Outcome == providers.Accepted {
			r.Results = append(r.Results, result)
		}
	}
	s.log.Warn().Stringer("command", p.Command).Str("status", smpp.StatusCode(p.Status)).Uint32("sequence", uint32(p.Seq)).Msg(what)
}

// learnFrom heeds the refusals that are about the bind rather than the message.
func (s *session) learnFrom(h smpp.Header, result providers.Result) providers.Result {
	trial := s.tlvs == tlvsTried && h.Seq == s.trial
	unreadable := h.Status == data.ESME_RINVCMDLEN || h.Status == data.ESME_RINVOPTPARSTREAM
	switch {
	case trial && unreadable: // ours are well formed, so it cannot read any
		s.tlvs = tlvsRefused
		s.provider.noteVersion33()
	case trial && result.Outcome == providers.Accepted:
		s.tlvs = tlvsTaken
	case trial:
		s.tlvs = tlvsUnsure
	}
	s.forgotten = s.forgotten || h.Status == data.ESME_RINVBNDSTS
	_, chosen := s.config.Policy[uint32(h.Status)]
	if !chosen && (h.Status == data.ESME_RINVBNDSTS || unreadable && (s.tlvs == tlvsTried || s.tlvs == tlvsRefused)) {
		result.Outcome = providers.Retry
	}
	return result
}

// onDelivery refuses with ESME_RX_T_APPN whatever the carrier should keep and offer again.
func (s *session) onDelivery(p smpp.PDU, r *providers.Report) {
	if len(s.deliveries) >= maxUnacknowledged {
		s.log.Warn().Msg("a delivery was left with the carrier: too many are not yet stored")
		s.conn.Respond(p.Header, data.ESME_RX_T_APPN)
		return
	}
	if err := s.read(p, r); err != nil {
		s.log.Warn().Err(err).Stringer("command", p.Command).Msg("the carrier sent a malformed PDU")
		s.conn.Respond(p.Header, smpp.StatusOf(err))
		return
	}
	ticket := providers.Ticket(s.provider.tickets.Add(1))
	s.deliveries[ticket] = p.Header
	r.Tickets = append(r.Tickets, ticket)
}

func (s *session) read(p smpp.PDU, r *providers.Report) error {
	receipt, err := smpp.ParseReceipt(p)
	if err == nil {
		r.Receipts = append(r.Receipts, receipt)
	}
	if !errors.Is(err, smpp.ErrNotReceipt) {
		return err
	}
	inbound, err := smpp.ParseInbound(p, s.config.Charset)
	if err == nil {
		r.Inbound = append(r.Inbound, inbound)
	}
	return err
}
