package smppserver

import (
	"sync"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors/receiptreturn"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

// window is the receipts and inbound messages that a bind was sent and has not answered. It is the bind's receiptreturn.Receiver.
type window struct {
	conn *smpp.Conn
	size int

	mu      sync.Mutex
	dialect dialect
	offers  map[smpp.Sequence]offer
	octets  int                    // of the offers, which may all be unwritten
	attach  func() (detach func()) // nil on a link that takes no receipts
	detach  func()                 // nil while not attached
	closed  bool

	// The latest answer shows how far the client has come.
	reached   smpp.Sequence
	reachedAt time.Time
}

type offer struct {
	notice *messages.Notice
	done   receiptreturn.Done
	sent   time.Time
	octets int
	parts  *int // for a notice in several PDUs: how many are unacknowledged, or less than one once it is done
}

// end reports a notice's first failure, or its last acknowledgement.
func (o *offer) end(result receiptreturn.Result) {
	if o.parts != nil {
		left := *o.parts - 1
		if *o.parts = left; left < 0 || left > 0 && result == receiptreturn.Acknowledged {
			return
		}
		*o.parts = 0
	}
	o.done(o.notice, result)
}

// roomForOffers is the octets of unanswered deliver_sm at which a window is full, however few they are.
func roomForOffers(size int) int { return 1<<20 + size*roomPerReceipt }

func newWindow(conn *smpp.Conn, size int) *window {
	return &window{conn: conn, size: size, offers: map[smpp.Sequence]offer{}}
}

// open starts taking receipts, unless the window is closed already.
func (w *window) open(d dialect, attach func() (detach func())) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dialect, w.attach = d, attach
	w.setAttached(true)
}

// close takes no more receipts. Those that were sent can still be answered.
func (w *window) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	w.setAttached(false)
}

// setAttached needs mu.
func (w *window) setAttached(wanted bool) {
	switch {
	case wanted && w.detach == nil && w.attach != nil && !w.closed:
		w.detach = w.attach()
	case !wanted && w.detach != nil:
		w.detach()
		w.detach = nil
	}
}

func (w *window) Window() int { return w.size }

func (w *window) Offer(n *messages.Notice, done receiptreturn.Done) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.detach == nil || len(w.offers) >= w.size || w.octets >= roomForOffers(w.size) {
		return false
	}
	var body [roomPerReceipt]byte
	o := offer{notice: n, done: done, sent: time.Now()}
	if n.Event.Type != messages.InboundEvent {
		receipt := w.dialect.receipt(n)
		w.send(o, receipt.Append(body[:0]))
		return true
	}
	parts := w.dialect.inbound(n)
	o.parts = new(len(parts))
	for _, content := range parts {
		m := smpp.ShortMessage{From: fitted(n.Event.From), To: fitted(n.Event.To), Content: content}
		w.send(o, m.Append(body[:0]))
	}
	return true
}

// send needs mu.
func (w *window) send(o offer, body []byte) {
	o.octets = len(body)
	w.octets += o.octets
	w.offers[w.conn.Request(data.DELIVER_SM, body)] = o
}

// answered ignores an answer that is late, or for anything but a deliver_sm.
func (w *window) answered(h smpp.Header, now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, sent := w.offers[h.Seq]; !sent {
		return
	}
	w.reached, w.reachedAt = h.Seq, now
	if h.Command == data.DELIVER_SM_RESP && h.Status == data.ESME_ROK {
		w.end(h.Seq, receiptreturn.Acknowledged)
	} else {
		w.end(h.Seq, receiptreturn.Refused)
	}
}

// expire gives back the receipts sent before the cutoff, and returns how many are left.
//
// It spares those that a slow client is still working towards, since repeats would only put it further behind.
// A bind that let any expire takes none until the next call, so that the account's other binds get them.
func (w *window) expire(cutoff time.Time) (left int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	before := len(w.offers)
	for seq, o := range w.offers {
		if approaching := seq > w.reached && w.reachedAt.After(cutoff); o.sent.Before(cutoff) && !approaching {
			w.end(seq, receiptreturn.Lost)
		}
	}
	w.setAttached(len(w.offers) == before)
	return len(w.offers)
}

// loseAll gives back what a closed window still holds.
func (w *window) loseAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for seq := range w.offers {
		w.end(seq, receiptreturn.Lost)
	}
}

// end needs mu.
func (w *window) end(seq smpp.Sequence, result receiptreturn.Result) {
	o := w.offers[seq]
	delete(w.offers, seq)
	w.octets -= o.octets
	o.end(result)
}
