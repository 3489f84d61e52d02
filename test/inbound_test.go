//go:build unix

package test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/baton/baton/actors/inbound"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/providers"
)

// handsets is a provider with one more link, on which a test can make messages arrive.
type handsets struct {
	providers.Provider
	arriving     chan messages.Inbound
	acknowledged tally[providers.Ticket]
}

func (w *world) withHandsets(rules ...inbound.Rule) *handsets {
	h := &handsets{Provider: w.config.Destinations[0].Provider, arriving: make(chan messages.Inbound)}
	w.config.Destinations[0].Provider, w.config.Inbound = h, rules
	return h
}

func (h *handsets) Links() int { return 2 }

func (h *handsets) Connect(ctx context.Context, index int) (providers.Link, error) {
	if index == 0 {
		return h.Provider.Connect(ctx, index)
	}
	return h, nil
}

func (*handsets) Window() int                 { return 0 }
func (*handsets) Submit(providers.Submission) {}

func (h *handsets) Acknowledge(tickets []providers.Ticket) { h.acknowledged.add(tickets[0]) }

func (h *handsets) Serve(ctx context.Context, report func(providers.Report)) error {
	for {
		select {
		case in := <-h.arriving:
			report(providers.Report{Inbound: []messages.Inbound{in}, Tickets: []providers.Ticket{1}})
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (h *handsets) text(to string, contents ...messages.Content) {
	for _, c := range contents {
		h.arriving <- messages.Inbound{From: messages.Address{Value: number(1), TON: 1, NPI: 1}, To: messages.Address{Value: to}, Content: c}
	}
}

func (w *world) awaitEvents(account messages.AccountName, n int) (events []messages.Event) {
	w.t.Helper()
	eventually(w.t, "events", func() bool {
		events = must(w.Events(w.t.Context(), account, 0, 1000))
		return len(events) >= n
	})
	return events
}

func TestAnInboundMessageIsStoredOnceBeforeItsAcknowledgement(t *testing.T) {
	w := newWorld(t)
	h := w.withHandsets(inbound.Rule{Account: "app", Return: messages.Return{Via: messages.ViaCallback, URL: w.hook.URL}})
	stalled, release := w.start().store.stall(func(b *persistence.Batch) bool { return len(b.Units[0].Claims) > 0 })
	h.text("55501", messages.TextContent("Γειά"))
	stalled.await(t, 1)
	w.restart("/dlr-batcher") // the worker offers it again, and the first commit goes through as well
	equal(t, "acknowledged", len(h.acknowledged.all()), 0)
	release()
	h.acknowledged.await(t, 1)

	body := string(w.hook.calls.await(t, 1)[0].body)
	for _, want := range []string{`"type":"inbound"`, `"from":"+99900000001"`, `"to":"55501"`, `"text":"Γειά"`} {
		equal(t, body+" has "+want, strings.Contains(body, want), true)
	}
	equal(t, "events", len(w.awaitEvents("app", 1)), 1)
}

func TestInboundPiecesAreJoinedWhateverTheirOrder(t *testing.T) {
	w := newWorld(t)
	w.config.GatherFor = 4 * time.Second
	h := w.withHandsets(
		inbound.Rule{Account: "app", Keywords: []string{"a😀b"}},
		inbound.Rule{Account: "other", Numbers: []string{"55502"}, Return: messages.Return{Via: messages.ViaSMPP}},
	)
	receiver := new(client)
	w.start().Attach("other", receiver)
	whole := text.EncodeUCS2("a😀b")
	one, two := pieceOf(1, 2), pieceOf(2, 2)
	one.Alphabet, one.Data, two.Alphabet, two.Data = text.UCS2, whole[:4], text.UCS2, whole[4:] // cut inside the pair
	h.text("55501", two, two, one)
	equal(t, "text", w.awaitEvents("app", 1)[0].Text, "a😀b")

	h.text("55502", pieceOf(3, 3), pieceOf(1, 3))
	partial := w.awaitEvents("other", 1)[0]
	equal(t, "what came of a message that lacks a piece", partial.Text, "part1part3")
	equal(t, "it says so", partial.Incomplete, true)
	over := receiver.notices.await(t, 2)
	equal(t, "over SMPP", string(over[0].Content.Data)+" "+string(over[1].Content.Data), "part1 part3")
	equal(t, "events of the first", len(w.awaitEvents("app", 1)), 1)
}

func TestAnInboundMessageForNobodyIsKept(t *testing.T) {
	w := newWorld(t)
	h := w.withHandsets(inbound.Rule{Account: "app", Numbers: []string{"55501"}})
	w.start()
	h.text("55599", messages.TextContent("anyone?"))
	equal(t, "text", w.awaitKept(messages.UnclaimedQueue, 1)[0].Event.Text, "anyone?")
}

func TestAServicesAnswerGoesBackAndItsErrorsDoNot(t *testing.T) {
	w := newWorld(t)
	var calls atomic.Int32
	service := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 1 {
			http.Error(answer, "a stack trace", http.StatusInternalServerError)
			return
		}
		_, _ = io.WriteString(answer, "Welcome, "+r.URL.Query().Get("name"))
	}))
	defer service.Close()
	h := w.withHandsets(inbound.Rule{Account: "app", Return: messages.Return{Via: messages.ViaGetURLReply, URL: service.URL + "?name=%r"}})
	w.start()
	h.text("55501", messages.TextContent("join A&B"))
	s := w.carrier.submits.await(t, 1)[0]
	equal(t, "reply", s.From.Value+" "+s.To.String()+" "+string(s.Content.Data), "55501 +99900000001 Welcome, A&B")
	w.awaitEmpty()
}

func TestARepeatedPieceDoesNotEnterTheNextMessage(t *testing.T) {
	w := newWorld(t)
	h := w.withHandsets(inbound.Rule{Account: "app"})
	w.start()
	h.text("55501", pieceOf(1, 2), pieceOf(2, 2))
	w.awaitEvents("app", 1)
	one, two := pieceOf(1, 2), pieceOf(2, 2)
	one.Data, two.Data = []byte("new "), []byte("words")
	for _, c := range []messages.Content{pieceOf(2, 2), one, two} {
		before := len(h.acknowledged.all())
		h.text("55501", c)
		h.acknowledged.await(t, before+1)
	}
	equal(t, "text", w.awaitEvents("app", 2)[1].Text, "new words")
}

func TestOnePanicOfTheStoreDropsNoInboundMessage(t *testing.T) {
	w := newWorld(t)
	h := w.withHandsets(inbound.Rule{Account: "app"})
	w.start()
	for n := 1; n <= 3; n++ {
		var panicked atomic.Bool
		w.store.fault.Store(new(fault(func(_ context.Context, b *persistence.Batch, commit func() error) error {
			if len(b.Units[0].Events) > 0 && !panicked.Swap(true) {
				panic("a passing fault")
			}
			return commit()
		})))
		h.text("55501", messages.TextContent("hello"))
		h.acknowledged.await(t, n)
		equal(t, "events", len(must(w.Events(t.Context(), "app", 0, 10))), n)
	}
}
