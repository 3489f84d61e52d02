package simulator

import (
	"cmp"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

// Answer carries out a verdict now, on a submit that was left with NoAnswer.
// If its link has dropped, the answer is lost but the receipt is still sent.
func (c *Carrier) Answer(s *Submit, v Verdict) { c.locked(func() { c.answer(s, v) }) }

// SendReceipt reports on a submit now, under the id that it was or will be given, whether or not it asked.
// The state Sent makes an intermediate receipt.
func (c *Carrier) SendReceipt(s *Submit, state messages.State, code string) {
	c.locked(func() { c.offer(c.newReceipt(s, state, code)) })
}

// onSubmit calls the hook outside the lock, so that it may block its own link or call the carrier.
func (c *Carrier) onSubmit(from *session, p smpp.PDU) {
	m, err := smpp.ParseShortMessage(p)
	s, admitted := &Submit{ShortMessage: m, At: time.Now(), session: from, request: p.Header}, false
	c.locked(func() { admitted = c.admit(s, err) })
	if !admitted {
		return
	}
	v := s.Planned
	if c.options.OnSubmit != nil {
		v = c.options.OnSubmit(s)
	}
	c.locked(func() {
		c.counters.Backlog++
		s.id = cmp.Or(v.ID, s.id)
		answer := func() {
			c.counters.Backlog--
			c.answer(s, v)
		}
		if v.Late {
			c.lateness.add(func() { c.latency.add(answer) })
		} else {
			c.latency.add(answer)
		}
	})
}

func (c *Carrier) admit(s *Submit, malformed error) bool {
	switch {
	case s.session.dropped || s.session.silent:
	case !s.session.transmits():
		c.refuse(s, data.ESME_RINVBNDSTS)
	case malformed != nil:
		c.refuse(s, smpp.StatusOf(malformed))
	case c.options.Version33 && (s.Content.Payload || len(s.Content.TLVs) > 0):
		c.refuse(s, data.ESME_RINVCMDLEN)
	case c.counters.Backlog >= c.options.Backlog:
		c.refuse(s, data.ESME_RTHROTTLED)
	default:
		c.counters.Submits++
		s.N, s.SystemID = c.counters.Submits, s.session.systemID
		s.id, s.Planned = c.newID(s.N), c.options.plan(s, c.random)
		s.Planned.Status = cmp.Or(c.outage, c.meter.take(s.At, c.options.Rate), s.Planned.Status)
		return true
	}
	return false
}

func (c *Carrier) answer(s *Submit, v Verdict) {
	s.id = cmp.Or(v.ID, s.id)
	switch {
	case v.Drop:
		c.drop(s.session)
	case v.Silence:
		s.session.silent = true
	case v.NoAnswer:
	case v.Status != data.ESME_ROK:
		c.refuse(s, v.Status)
	default:
		c.take(s, v)
	}
}

func (c *Carrier) take(s *Submit, v Verdict) {
	c.counters.Accepted++
	state := cmp.Or(v.State, messages.Delivered)
	reports := !v.NoReceipt && s.wantsReceipt(state)
	if reports && v.ReceiptFirst {
		c.report(s, state, v.Code, c.offer)
	}
	if !s.session.silent {
		s.session.conn.Accept(s.request, s.id)
	}
	if reports && !v.ReceiptFirst {
		c.report(s, state, v.Code, c.offerLater)
	}
}
