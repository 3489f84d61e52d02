package smppserver

import (
	"sync"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors/receiptreturn"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

// window is the receipts that a bind was sent and has not answered. It is the bind's receiptreturn.Receiver.
type window struct {
	conn *smpp.Conn
	size int

	mu     sync.Mutex
	offers map[smpp.Sequence]offer
	attach func() (detach func()) // nil on a link that takes no receipts
	detach func()                 // nil while not attached
	closed bool

	// The latest answer shows how far the client has come.
	reached   smpp.Sequence
	reachedAt time.Time
}

type offer struct {
	notice *messages.Notice
	done   receiptreturn.Done
	sent   time.Time
}

func newWindow(conn *smpp.Conn, size int) *window {
	return &window{conn: conn, size: size, offers: map[smpp.Sequence]offer{}}
}

// open starts taking receipts, unless the window is closed already.
func (w *window) open(attach func() (detach func())) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.attach = attach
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
	if w.detach == nil || len(w.offers) >= w.size {
		return false
	}
	var body [roomPerReceipt]byte
	receipt := smpp.ReceiptFor(n)
	w.offers[w.conn.Request(data.DELIVER_SM, receipt.Append(body[:0]))] = offer{n, done, time.Now()}
	return true
}

// answered ignores an answer that is late, or for anything but a receipt.
func (w *window) answered(h smpp.Header, now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	o, sent := w.offers[h.Seq]
	if !sent {
		return
	}
	delete(w.offers, h.Seq)
	w.reached, w.reachedAt = h.Seq, now
	if h.Command == data.DELIVER_SM_RESP && h.Status == data.ESME_ROK {
		o.done(o.notice, receiptreturn.Acknowledged)
	} else {
		o.done(o.notice, receiptreturn.Refused)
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
			w.lose(seq)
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
		w.lose(seq)
	}
}

// lose needs mu.
func (w *window) lose(seq smpp.Sequence) {
	o := w.offers[seq]
	delete(w.offers, seq)
	o.done(o.notice, receiptreturn.Lost)
}
