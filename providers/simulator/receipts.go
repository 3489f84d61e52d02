package simulator

import (
	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

// Intermediate is when an ENROUTE receipt is sent, asked for or not. The zero value is never.
type Intermediate string

// The places of an intermediate receipt.
const (
	BeforeFinal Intermediate = "before"
	AfterFinal  Intermediate = "after"
)

// Reports says which submits get the receipt that they ask for. The zero value is all of them.
type Reports string

// A message of one part is its own first and last.
const (
	FirstPart Reports = "first-part"
	LastPart  Reports = "last-part"
	Never     Reports = "never"
)

func (r Reports) covers(c *messages.Content) bool {
	switch r {
	case FirstPart:
		number, _ := partOf(c)
		return number == 1
	case LastPart:
		number, total := partOf(c)
		return number == total
	}
	return r != Never
}

// report hands over a submit's receipt, and those that the options put around it.
func (c *Carrier) report(s *Submit, state messages.State, code string, offer func(*delivery)) {
	o := &c.options
	if o.StrayReceipts {
		stray := c.newReceipt(s, messages.Failed, "001")
		stray.receipt.ID = "stray-" + stray.receipt.ID
		offer(stray)
	}
	if o.Intermediate == BeforeFinal {
		offer(c.newReceipt(s, messages.Sent, ""))
	}
	for range 1 + o.RepeatReceipts {
		offer(c.newReceipt(s, state, code))
	}
	if o.Intermediate == AfterFinal {
		offer(c.newReceipt(s, messages.Sent, ""))
	}
}

func (c *Carrier) newReceipt(s *Submit, state messages.State, code string) *delivery {
	c.counters.Backlog++
	return &delivery{origin: s.session, receipt: smpp.DeliveryReceipt{
		ID: c.options.IDs.inReceipt(s.id), From: s.From, To: s.To, Submitted: messages.At(s.At),
		State: state, Code: code, Intermediate: state == messages.Sent,
	}}
}

func (c *Carrier) offerLater(d *delivery) { c.receiptDelay.add(func() { c.offer(d) }) }

// appendReceipt writes the body in the carrier's dialect, and says what command it is for.
func (o *Options) appendReceipt(b []byte, r *smpp.DeliveryReceipt) (smpp.Command, []byte) {
	switch {
	case len(o.Dialect) == 0 && !o.Version33:
		return data.DELIVER_SM, r.Append(b)
	case o.Dialect.has(InDataSM):
		return data.DATA_SM, o.Dialect.message(r).Append(b)
	}
	return data.DELIVER_SM, o.Dialect.message(r).Append(b)
}
