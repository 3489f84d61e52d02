//go:build unix

package test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/receiptreturn"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

func (w *world) finds(text string, want ...messages.SourceID) {
	w.t.Helper()
	found, _, err := w.Search(w.t.Context(), text)
	if !slices.EqualFunc(must(found, err), want, func(m *messages.Message, id messages.SourceID) bool { return m.ID == id }) {
		w.t.Fatalf("%q: found %d messages, want %v", text, len(found), want)
	}
}

func TestAMessageIsFoundFromItsAdmissionAndOnAnyNode(t *testing.T) {
	a, b, _ := pair(t)
	a.start()
	b.start()
	scheduled := a.send(1, func(r *messages.Request) { r.Reference, r.SendAt = "order-7", messages.At(time.Now().Add(time.Hour)) })
	b.finds("order-7", scheduled)
	sent := b.send(1, func(r *messages.Request) { r.IDFormat = messages.HexID })
	a.finds("+"+number(1), sent, scheduled)
	a.hook.expect(t, "delivered", sent)
	a.finds("00"+strings.ToUpper(a.message(sent).Parts[0].CarrierID), sent)
	a.finds(a.message(sent).ShortID, sent)
}

func TestAnErasureEmptiesTheSearchIndexOfTheNumber(t *testing.T) {
	onBothStores(t, func(t *testing.T, w *world) {
		referring := func(r *messages.Request) { r.Reference = "for " + r.To.Value }
		w.hook.expect(t, "delivered", w.start().send(1, referring))
		w.send(1, referring, func(r *messages.Request) { r.SendAt = messages.At(time.Now().Add(time.Hour)) })
		rows := func() int { return len(must(w.store.Rows(t.Context(), persistence.Under("tail/"), 100))) }
		equal(t, "rows of the two admissions and the carrier's answer", rows(), 3)
		must(w.Erase(t.Context(), "admin", number(1)))
		equal(t, "rows", rows(), 0)
	})
}

func (w *world) failing() []*actors.FailingHost { return must(w.FailingCallbacks(w.t.Context())) }

// backOff commits notices as they would stand after many failures.
func (w *world) backOff(node messages.NodeName, url string, n int, due messages.Instant) (ids []messages.SourceID) {
	queue := (&messages.Queue{Kind: messages.CallbackQueue, Node: node, Account: "app", Origin: url}).Name()
	unit := persistence.Unit{Adjustments: []persistence.Adjustment{{Counter: receiptreturn.LastRetry(queue), By: int64(due)}}}
	for i := range n {
		id := messages.SourceID{0: 1, 14: byte(i >> 8), 15: byte(i)}
		ids, unit.Notices = append(ids, id), append(unit.Notices, &messages.Notice{
			ID: messages.EventID(id), Place: messages.Place{Queue: queue, Due: due}, Created: messages.At(time.Now()), Tries: 12,
			Event: messages.Event{ID: messages.EventID(id), Account: "app", Message: id, State: messages.Delivered}, Via: messages.ViaCallback, URL: url,
		})
	}
	lease, tip, err := w.store.Acquire(w.t.Context(), node)
	batch := persistence.Batch{Lease: must(lease, err), Block: tip.Next(messages.At(time.Now()), tip.AppendLink(nil)), Units: []persistence.Unit{unit}}
	must(w.store.Commit(w.t.Context(), &batch))
	return ids
}

func TestAFailingHostIsListedAcrossARestartWithoutItsSecrets(t *testing.T) {
	onBothStores(t, func(t *testing.T, w *world) {
		var mended atomic.Bool
		broken := newHook(t, func(*http.Request) int {
			if mended.Load() {
				return http.StatusOK
			}
			return http.StatusServiceUnavailable
		})
		w.hook.expect(t, "delivered", w.start().send(1))
		id := w.send(2, callingBack(strings.Replace(broken.URL, "//", "//shop:hunter2@", 1)+"/hook?key=hunter2"))
		eventually(t, "the failure", func() bool { return len(w.failing()) == 1 && w.failing()[0].LastError == "the host answered 503" })
		w.stop()
		h := w.start().failing()[0]
		equal(t, "host", fmt.Sprint(h.CallbackHost, h.Waiting, h.Tries > 0, h.NextTry > h.Oldest), "{app "+broken.URL+"} 1 true true")
		mended.Store(true)
		broken.expect(t, "delivered", id)
		eventually(t, "an empty list", func() bool { return len(w.failing()) == 0 })
	})
}

func TestAReplayReachesTheNodeThatServesTheHost(t *testing.T) {
	a, b, _ := pair(t)
	ids := a.backOff("a", a.hook.URL, 600, messages.At(time.Now().Add(time.Hour)))
	a.start()
	b.start()
	courier := "/receipt-return/app@" + strings.Replace(a.hook.URL, "://", ":", 1)
	eventually(t, "the courier's first page", func() bool { return a.actor(courier).Holding > 0 })
	equal(t, "tries", b.failing()[0].Tries, 12)
	equal(t, "waiting", must(b.ReplayCallbacks(t.Context(), "admin", actors.CallbackHost{Account: "app", Origin: a.hook.URL})), 600)
	a.hook.expect(t, "delivered", ids...)
	a.awaitEmpty()
}

func TestAReplayLeavesTheCourierNoOldCopy(t *testing.T) {
	w := newWorld(t)
	ids := w.backOff("one", w.hook.URL, 3, messages.At(time.Now().Add(time.Hour)))
	courier := "/receipt-return/app@" + strings.Replace(w.hook.URL, "://", ":", 1)
	w.start()
	eventually(t, "the courier's first page", func() bool { return w.actor(courier).Holding == 3 })
	must(w.ReplayCallbacks(t.Context(), "admin", actors.CallbackHost{Account: "app", Origin: w.hook.URL}))
	w.hook.expect(t, "delivered", ids...)
	eventually(t, "an empty courier", func() bool { return w.actor(courier).Path != "" && w.actor(courier).Holding == 0 })
}
