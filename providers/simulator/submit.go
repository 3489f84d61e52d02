package simulator

import (
	"cmp"
	"strconv"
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
		c.latency.add(func() {
			c.counters.Backlog--
			c.answer(s, v)
		})
	})
}

func (c *Carrier) admit(s *Submit, malformed error) bool {
	switch {
	case s.session.dropped:
	case !s.session.transmits():
		c.refuse(s, data.ESME_RINVBNDSTS)
	case malformed != nil:
		c.refuse(s, smpp.StatusOf(malformed))
	case c.counters.Backlog >= c.options.Backlog:
		c.refuse(s, data.ESME_RTHROTTLED)
	default:
		c.counters.Submits++
		s.N, s.SystemID = c.counters.Submits, s.session.systemID
		s.id, s.Planned = strconv.FormatInt(c.firstID+int64(s.N), 16), c.options.plan(s.N, c.random)
		return true
	}
	return false
}

func (c *Carrier) answer(s *Submit, v Verdict) {
	s.id = cmp.Or(v.ID, s.id)
	switch {
	case v.Drop:
		c.drop(s.session)
	case v.NoAnswer:
	case v.Status != data.ESME_ROK:
		c.refuse(s, v.Status)
	default:
		c.take(s, v)
	}
}

func (c *Carrier) refuse(s *Submit, status smpp.Status) {
	c.counters.Refused++
	s.session.conn.Respond(s.request, status)
}

func (c *Carrier) take(s *Submit, v Verdict) {
	c.counters.Accepted++
	state := cmp.Or(v.State, messages.Delivered)
	reports := !v.NoReceipt && s.wantsReceipt(state)
	if reports && v.ReceiptFirst {
		c.offer(c.newReceipt(s, state, v.Code))
	}
	s.session.conn.Accept(s.request, s.id)
	if reports && !v.ReceiptFirst {
		r := c.newReceipt(s, state, v.Code)
		c.receiptDelay.add(func() { c.offer(r) })
	}
}
