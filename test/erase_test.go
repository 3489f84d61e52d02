//go:build unix

package test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/billing"
	"github.com/baton/baton/actors/inbound"
	"github.com/baton/baton/actors/optout"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/postgres/pgtest"
	"github.com/baton/baton/providers/simulator"
)

func onBothStores(t *testing.T, run func(*testing.T, *world)) {
	t.Parallel()
	for name, store := range map[string]func(*testing.T) string{
		"embedded": func(*testing.T) string { return "embedded" },
		"postgres": func(t *testing.T) string { return pgtest.URL(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, newNode(t, "one", store(t), newCarrier(t), newHook(t, nil)))
		})
	}
}

// records spells everything that the store can be asked for, but its rows, by kind.
func (w *world) records() map[string][]string {
	const all = 10_000
	ctx, found := w.t.Context(), map[string][]string{}
	for kind, shelf := range map[string]persistence.Shelf{"live": persistence.Live, "archived": persistence.Archived} {
		page, _, err := w.store.Scan(ctx, shelf, "", all)
		for _, m := range must(page, err) {
			found[kind] = append(found[kind], string(m.AppendRecord(nil)))
		}
	}
	for _, account := range must(w.store.Streams(ctx)) {
		for _, e := range must(w.store.Events(ctx, account, 0, all)) {
			found["event"] = append(found["event"], fmt.Sprint(e.Cursor, string(messages.AppendEvent(nil, &e))))
		}
	}
	for queue := range must(w.store.Depths(ctx)) {
		for _, n := range must(w.store.Notices(ctx, queue, messages.Position{}, all)) {
			found[string(queue.Kind())] = append(found[string(queue.Kind())], string(n.AppendRecord(nil)))
		}
	}
	return found
}

// traces returns, in order, the records that hold some text.
func (w *world) traces(of string) (traces []string) {
	for kind, records := range w.records() {
		for _, record := range records {
			if strings.Contains(record, of) {
				traces = append(traces, kind+" "+record)
			}
		}
	}
	slices.Sort(traces)
	return traces
}

func kindsOf(traces []string) string {
	var kinds []string
	for _, trace := range traces {
		kind, _, _ := strings.Cut(trace, " ")
		kinds = append(kinds, kind)
	}
	return strings.Join(slices.Compact(kinds), " ")
}

func (w *world) timesBilled(to int) (n int) {
	hash := must(w.HashRecipient(w.t.Context(), messages.Address{Value: number(to)}))
	for _, row := range must(w.store.Rows(w.t.Context(), persistence.Under(persistence.Bills), 10_000)) {
		n += bytes.Count(row.Value, hash[:])
	}
	return n
}

func (w *world) erase(to int) actors.Erasure {
	return must(w.Erase(w.t.Context(), "admin", "+"+number(to)))
}

// leaveTraces puts a number into every kind of record, with the word "private" and the number in what is written.
// It returns the messages that wait.
func (w *world) leaveTraces(h *handsets, i int) []messages.SourceID {
	words := messages.TextContent("private " + number(i))
	private := func(r *messages.Request) { r.Content, r.Reference = words, string(words.Data) }
	later := func(r *messages.Request) { r.SendAt = messages.At(time.Now().Add(time.Hour)) }
	overSMPP := func(r *messages.Request) { r.Return = messages.Return{Via: messages.ViaSMPP, On: messages.OnFinal} }
	asSender := func(r *messages.Request) { r.Account, r.From = "other", messages.Address{Value: "00" + number(i)} }

	first := len(w.carrier.submits.all())
	w.awaitState(w.send(i, private, overSMPP), messages.Delivered)
	w.carrier.SendReceipt(w.carrier.submits.await(w.t, first+1)[first], messages.Failed, "001")
	w.awaitState(w.send(9, private, overSMPP, asSender), messages.Delivered)
	waiting := []messages.SourceID{w.send(i, private, later), w.send(i, later, piece(1, 2)), w.send(i, later, piece(2, 2)), w.send(i, later, piece(1, 3))}
	eventually(w.t, "the pieces to be joined", func() bool { return w.message(waiting[2]).Stage == messages.Riding })

	from := messages.Address{Value: number(i), TON: messages.TONInternational}
	h.arriving <- messages.Inbound{From: from, To: messages.Address{Value: "100"}, Content: pieceOf(1, 2)}
	h.arriving <- messages.Inbound{From: from, To: messages.Address{Value: "100"}, Content: words}
	h.arriving <- messages.Inbound{From: from, To: messages.Address{Value: "200"}, Content: words}
	eventually(w.t, "every kind of record", func() bool {
		return kindsOf(w.traces(number(i))) == "archived deliver event live unclaimed unmatched"
	})
	return waiting
}

func TestErasureLeavesNoTraceOfANumberAndSparesTheRest(t *testing.T) {
	onBothStores(t, func(t *testing.T, w *world) {
		w.config.KeepText, w.config.GatherFor, w.config.Accounts[0].OptOut = true, time.Hour, &optout.Words{}
		h := w.withHandsets(inbound.Rule{Account: "app", Numbers: []string{"100"}, Return: messages.Return{Via: messages.ViaSMPP}})
		w.start().hook.expect(t, "delivered", w.sendMany(100, 300)...) // more than a page
		waiting := w.leaveTraces(h, 1)
		w.leaveTraces(h, 2)
		must(0, w.SetOptOut(t.Context(), "admin", "app", []messages.Address{{Value: number(1)}}, true))
		spared, events, checkpoint := w.traces(number(2)), len(w.records()["event"]), must(w.Checkpoint(t.Context()))
		equal(t, "bills before", w.timesBilled(1), 1)

		equal(t, "counts", w.erase(1), actors.Erasure{Cancelled: 5, Messages: 2, Events: 3, Notices: 5, BillRows: 2})
		equal(t, "traces", kindsOf(w.traces(number(1))), "")
		equal(t, "bills", w.timesBilled(1), 0)
		equal(t, "the other number's records are as they were", slices.Equal(w.traces(number(2)), spared), true)
		equal(t, "its bills", w.timesBilled(2), 1)
		equal(t, "events", len(w.records()["event"]), events+len(waiting))
		equal(t, "opt-outs", must(w.OptOuts(t.Context(), "app", "", 10))[0].Digits, number(1))
		w.hook.expect(t, "cancelled", waiting...)
		for _, c := range w.hook.finals(t, waiting...) {
			equal(t, "the callback has the number", bytes.Contains(c.body, []byte(number(1))), false)
		}
		equal(t, "a second erasure", w.erase(1), actors.Erasure{})
		equal(t, "the log has the number", strings.Contains(strings.Join(w.logs.lines.all(), ""), number(1)), false)
		equal(t, "the ledger verifies", must(w.VerifyLedger(t.Context(), checkpoint)).OK, true)

		bills := 0
		for record, err := range w.Bills(t.Context(), billing.Filter{To: messages.At(time.Now().Add(time.Hour))}) {
			if slices.Contains(waiting, must(record, err).ID) {
				bills++
				equal(t, "a cancelled message's recipient", record.Recipient, billing.RecipientHash{})
			}
		}
		equal(t, "the cancelled messages have bills", bills > 0, true)
	})
}

func TestErasureLeavesWhatACarrierHasForTheNextOne(t *testing.T) {
	onBothStores(t, func(t *testing.T, w *world) {
		w.hook = newHook(t, func(*http.Request) int { return http.StatusInternalServerError })
		w.carrier.always(simulator.Verdict{NoReceipt: true})
		id := w.start().send(1)
		w.awaitState(id, messages.Sent)
		equal(t, "while it is under way", w.erase(1), actors.Erasure{Remaining: 1})

		w.carrier.SendReceipt(w.carrier.submits.await(t, 1)[0], messages.Delivered, "")
		w.awaitState(id, messages.Delivered)
		equal(t, "traces once it has arrived", kindsOf(w.traces(number(1))), "archived callback event")
		equal(t, "what remains then", w.erase(1).Remaining, 0)
		w.stop() // the courier commits what it still holds
		equal(t, "traces in the end", kindsOf(w.traces(number(1))), "")
	})
}
