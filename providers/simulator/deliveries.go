package simulator

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

const (
	deliveryWindow = 1000        // unacknowledged on one link
	maxTries       = 100         // of a receipt
	retryAfter     = time.Second // when a delivery was refused
)

// delivery is a receipt or an inbound PDU. It is kept until it is acknowledged.
type delivery struct {
	receipt smpp.DeliveryReceipt
	origin  *session // of a receipt's submit; it is preferred, while it lasts
	inbound []byte   // the body, if this is no receipt
	tries   int
	order   int // in which it was last sent; sequence numbers wrap
}

// account is what the binds of one system_id share. It exists while it has receivers or receipts.
type account struct {
	receivers []*session
	due       []*delivery // waiting for a receiver with room
}

func (c *Carrier) account(systemID string) *account {
	if c.accounts[systemID] == nil {
		c.accounts[systemID] = new(account)
	}
	return c.accounts[systemID]
}

// offer sends a delivery, or keeps it for the next receiver that has room.
func (c *Carrier) offer(d *delivery) {
	switch {
	case d.inbound != nil:
		c.offerInbound(d)
	case d.tries == maxTries:
		c.counters.Abandoned++
		c.counters.Backlog--
	default:
		c.offerReceipt(d)
	}
}

func (c *Carrier) offerInbound(d *delivery) {
	for s := range c.sessions {
		if s.hasRoom() {
			c.send(s, d)
			return
		}
	}
	c.inbound = append(c.inbound, d)
}

func (c *Carrier) offerReceipt(d *delivery) {
	d.receipt.Done = cmp.Or(d.receipt.Done, messages.At(time.Now()))
	wrongLink := func(s *session) bool { return c.options.SiblingReceipts && s == d.origin }
	if d.origin.hasRoom() && !wrongLink(d.origin) {
		c.send(d.origin, d)
		return
	}
	a := c.account(d.origin.systemID)
	if i := slices.IndexFunc(a.receivers, func(s *session) bool { return s.hasRoom() && !wrongLink(s) }); i >= 0 {
		c.send(a.receivers[i], d)
	} else if d.origin.hasRoom() {
		c.send(d.origin, d)
	} else {
		a.due = append(a.due, d)
	}
}

func (s *session) hasRoom() bool {
	return s.receives() && !s.dropped && !s.silent && len(s.unacked) < deliveryWindow
}

func (c *Carrier) send(s *session, d *delivery) {
	d.tries++
	d.order = c.counters.Receipts + c.counters.Inbound
	if d.inbound != nil {
		c.counters.Inbound++
		s.unacked[s.request(data.DELIVER_SM, d.inbound)] = d
		return
	}
	var room [256]byte
	c.counters.Receipts++
	s.unacked[s.request(c.options.appendReceipt(room[:0], &d.receipt))] = d
}

func (c *Carrier) sendDue(s *session) {
	for _, due := range [...]*[]*delivery{&c.account(s.systemID).due, &c.inbound} {
		for len(*due) > 0 && s.hasRoom() {
			c.send(s, pop(due))
		}
	}
}

func (c *Carrier) onDeliveryAnswer(s *session, h smpp.Header) {
	d := s.unacked[h.Seq]
	if d == nil {
		return
	}
	delete(s.unacked, h.Seq)
	switch {
	case h.Command == data.GENERIC_NACK || h.Status != data.ESME_ROK:
		c.retryDelay.add(func() { c.offer(d) })
	case d.inbound != nil:
		c.counters.InboundAcknowledged++
		c.counters.Backlog--
	default:
		c.counters.Acknowledged++
		c.counters.Backlog--
	}
	c.sendDue(s)
}

func (c *Carrier) addReceiver(s *session) {
	a := c.account(s.systemID)
	a.receivers = append(a.receivers, s)
	c.sendDue(s)
}

// removeReceiver offers again what the link had not acknowledged, in the order in which it was sent.
func (c *Carrier) removeReceiver(s *session) {
	a := c.account(s.systemID)
	a.receivers = slices.DeleteFunc(a.receivers, func(other *session) bool { return other == s })
	for _, d := range slices.SortedFunc(maps.Values(s.unacked), func(a, b *delivery) int { return a.order - b.order }) {
		c.offer(d)
	}
	s.unacked = nil
	if len(a.receivers)+len(a.due) == 0 {
		delete(c.accounts, s.systemID)
	}
}
