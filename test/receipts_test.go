//go:build unix

package test

import (
	"strconv"
	"testing"
	"time"

	"github.com/baton/baton/actors/batcher"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/providers/smppclient"
)

func (w *world) awaitKept(kind messages.QueueKind, n int) (kept []*messages.Notice) {
	w.t.Helper()
	eventually(w.t, "the "+string(kind), func() bool {
		kept, _, _ = w.Kept(w.t.Context(), kind, messages.Position{}, 1000)
		return len(kept) >= n
	})
	return kept
}

// Small ids convert into each other, and with one recipient nothing else tells the messages apart.
func TestSmallIdsToOneNumberAreNeverMixedUp(t *testing.T) {
	w := newWorld(t).start()
	w.carrier.decide(func(s *simulator.Submit) simulator.Verdict {
		state := []messages.State{messages.Delivered, messages.Failed, messages.Expired}[s.N%3]
		return simulator.Verdict{ID: strconv.Itoa(s.N), State: state, ReceiptFirst: s.N%2 == 0}
	})
	ids := w.sendMany(0, 300, func(r *messages.Request) { r.To.Value = number(1) })
	for i, c := range w.hook.finals(t, ids...) {
		equal(t, "the state of message "+strconv.Itoa(i+1), c.State, []string{"delivered", "failed", "expired"}[(i+1)%3])
	}
}

func TestAnUnmatchedReceiptIsKeptWithItsReasonAndPassedOn(t *testing.T) {
	w := newWorld(t)
	w.config.Matching = map[messages.ProviderName]batcher.Matching{"carrier": {UnmatchedTo: "other"}}
	oldGateway := new(client)
	w.start().Attach("other", oldGateway)
	id := w.send(1)
	w.hook.expect(t, "delivered", id)
	w.carrier.SendReceipt(w.carrier.submits.all()[0], messages.Failed, "001")

	kept, passed := w.awaitKept(messages.UnmatchedQueue, 1)[0], oldGateway.notices.await(t, 1)[0]
	equal(t, "reason", kept.Mismatch, messages.NoSuchID)
	equal(t, "what was passed on", passed.Receipt, kept.Receipt)
	equal(t, "its id", passed.Receipt.CarrierID, w.message(id).Parts[0].CarrierID)
	equal(t, "the message's state", w.message(id).State, messages.Delivered)
	equal(t, "its own receipt is kept", w.message(id).Receipt != "", true)
}

func TestALateAnswerStillCounts(t *testing.T) {
	w := newWorld(t)
	w.config.Destinations[0].Provider = smppclient.New(smppclient.Config{Address: w.carrier.Addr(), ResponseTimeout: 2 * time.Second})
	w.carrier.always(simulator.Verdict{NoAnswer: true})
	id := w.start().send(1)
	w.carrier.Answer(w.carrier.submits.await(t, 2)[0], simulator.Verdict{})
	w.hook.expect(t, "delivered", id)
}
