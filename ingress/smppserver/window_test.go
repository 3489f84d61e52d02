package smppserver

import (
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"
	"go.uber.org/goleak"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/receiptreturn"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func openWindow(t testing.TB, size int) *window {
	ours, theirs := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, theirs) }()
	conn := smpp.NewConn(ours, smpp.Limits{Unwritten: 1 << 30})
	t.Cleanup(conn.Close)
	w := newWindow(conn, size)
	w.open(dialect{}, func() func() { return func() {} })
	return w
}

func acknowledgement(seq smpp.Sequence) smpp.Header {
	return smpp.Header{Command: data.DELIVER_SM_RESP, Seq: seq}
}

func TestSlowClientKeepsReceiptsThatItHasNotReached(t *testing.T) {
	w := openWindow(t, 10)
	var lost []uint32
	offer := func(number uint32) bool {
		return w.Offer(&messages.Notice{Tries: number}, func(n *messages.Notice, r receiptreturn.Result) {
			if r == receiptreturn.Lost {
				lost = append(lost, n.Tries)
			}
		})
	}
	expire := func(cutoff time.Time, want ...uint32) {
		t.Helper()
		if w.expire(cutoff); !slices.Equal(lost, want) {
			t.Fatalf("lost %v, want %v", lost, want)
		}
	}
	before := time.Now().Add(-time.Second)
	for number := range uint32(3) {
		offer(number + 1)
	}
	expire(before)

	w.answered(acknowledgement(2), before.Add(time.Hour))
	expire(before.Add(time.Minute), 1) // passed over
	if offer(4) {
		t.Error("a bind that just let a receipt expire took another")
	}
	expire(before.Add(2*time.Minute), 1)
	expire(before.Add(2*time.Hour), 1, 3) // the client has stopped answering
}

func BenchmarkReceipt(b *testing.B) {
	w, now, seq := openWindow(b, 1), time.Now(), smpp.Sequence(0)
	n := &messages.Notice{Event: messages.Event{State: messages.Delivered, To: messages.Address{Value: "99912345678"}}}
	b.ReportAllocs()
	for b.Loop() {
		if seq++; !w.Offer(n, func(*messages.Notice, receiptreturn.Result) {}) {
			b.Fatal("the window is full")
		}
		w.answered(acknowledgement(seq), now)
	}
}

func BenchmarkParseSubmit(b *testing.B) {
	m := smpp.ShortMessage{From: messages.Address{Value: "Shop"}, To: messages.Address{Value: "99912345678"}, RegisteredDelivery: 1}
	m.Content.Data = []byte("Your code is 4821")
	p := smpp.PDU{Header: smpp.Header{Command: data.SUBMIT_SM}, Body: m.Append(nil)}
	client := newBind(&accounts.Account{Name: "app"}, data.SMPP_V34)
	b.ReportAllocs()
	for b.Loop() {
		if _, status := client.parseSubmit(p, 1); status != data.ESME_ROK {
			b.Fatal(status)
		}
	}
}
