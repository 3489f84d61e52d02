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
	receiptWindow = 1000 // unacknowledged on one link
	maxTries      = 100
	retryAfter    = time.Second // when a receipt was refused
)

// receipt is kept until it is acknowledged.
type receipt struct {
	smpp.DeliveryReceipt
	origin *session // which is preferred, while it lasts
	tries  int
}

// account is what the binds of one system_id share. It exists while it has receivers or receipts.
type account struct {
	receivers []*session
	due       []*receipt // waiting for a receiver with room
}

func (c *Carrier) account(systemID string) *account {
	if c.accounts[systemID] == nil {
		c.accounts[systemID] = new(account)
	}
	return c.accounts[systemID]
}

func (c *Carrier) newReceipt(s *Submit, state messages.State, code string) *receipt {
	c.counters.Backlog++
	return &receipt{origin: s.session, DeliveryReceipt: smpp.DeliveryReceipt{
		ID: s.id, From: s.From, To: s.To, Submitted: messages.At(s.At),
		State: state, Code: code, Intermediate: state == messages.Sent,
	}}
}

// offer sends a receipt, or keeps it for the next receiver that has room.
func (c *Carrier) offer(r *receipt) {
	if r.tries == maxTries {
		c.counters.Abandoned++
		c.counters.Backlog--
		return
	}
	r.Done = cmp.Or(r.Done, messages.At(time.Now()))
	wrongLink := func(s *session) bool { return c.options.SiblingReceipts && s == r.origin }
	if r.origin.hasRoom() && !wrongLink(r.origin) {
		c.send(r.origin, r)
		return
	}
	a := c.account(r.origin.systemID)
	if i := slices.IndexFunc(a.receivers, func(s *session) bool { return s.hasRoom() && !wrongLink(s) }); i >= 0 {
		c.send(a.receivers[i], r)
	} else if r.origin.hasRoom() {
		c.send(r.origin, r)
	} else {
		a.due = append(a.due, r)
	}
}

func (s *session) hasRoom() bool { return s.receives() && !s.dropped && len(s.unacked) < receiptWindow }

func (c *Carrier) send(s *session, r *receipt) {
	var room [256]byte
	r.tries++
	c.counters.Receipts++
	s.unacked[s.conn.Request(data.DELIVER_SM, r.Append(room[:0]))] = r
}

func (c *Carrier) sendDue(s *session) {
	for a := c.account(s.systemID); len(a.due) > 0 && s.hasRoom(); {
		c.send(s, pop(&a.due))
	}
}

func (c *Carrier) onReceiptAnswer(s *session, h smpp.Header) {
	r := s.unacked[h.Seq]
	if r == nil {
		return
	}
	delete(s.unacked, h.Seq)
	if h.Command == data.DELIVER_SM_RESP && h.Status == data.ESME_ROK {
		c.counters.Acknowledged++
		c.counters.Backlog--
	} else {
		c.retryDelay.add(func() { c.offer(r) })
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
	for _, seq := range slices.Sorted(maps.Keys(s.unacked)) {
		c.offer(s.unacked[seq])
	}
	s.unacked = nil
	if len(a.receivers)+len(a.due) == 0 {
		delete(c.accounts, s.systemID)
	}
}
