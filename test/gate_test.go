//go:build unix

package test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/inbound"
	"github.com/baton/baton/actors/meter"
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/actors/optout"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/providers/simulator"
)

const partPrice messages.Money = 45_000

func (w *world) prepaid() *world {
	w.config.Accounts[0].Prepaid, w.config.Accounts[0].Prices = true, numbering.NewDestinations(map[string]messages.Money{"default": partPrice})
	return w
}

func (w *world) buy(parts int) {
	must(w.TopUp(w.t.Context(), "admin", "app", partPrice.Times(parts), ""))
}

func (w *world) partsInCredit() int { return int(must(w.Balance(w.t.Context(), "app")) / partPrice) }

func (w *world) holdProvider(paused bool) *world {
	w.t.Helper()
	equal(w.t, "pausing", w.PauseProvider(w.t.Context(), "admin", "carrier", paused), nil)
	eventually(w.t, "the tree to show it", func() bool { return (w.actor("/providers/carrier").State == "paused") == paused })
	return w
}

// code is empty if the request was admitted.
func (w *world) code(to int, changes ...func(*messages.Request)) messages.RefusalCode {
	if refusal := w.try(w.request(to, changes...)).Refusal; refusal != nil {
		return refusal.Code
	}
	return ""
}

func saying(words string) func(*messages.Request) {
	return func(r *messages.Request) { r.Content = messages.TextContent(words) }
}

func replacing(key string) func(*messages.Request) {
	return func(r *messages.Request) { r.ReplaceKey = key }
}

// race submits n messages through each node at once, and counts the answers.
func race(n int, change func(*messages.Request), nodes ...*world) map[messages.RefusalCode]int {
	var answers tally[messages.RefusalCode]
	var clients sync.WaitGroup
	for _, w := range nodes {
		for range 4 {
			clients.Go(func() {
				for range n / 4 {
					answers.add(w.code(1, change))
				}
			})
		}
	}
	clients.Wait()
	counts := map[messages.RefusalCode]int{}
	for _, code := range answers.all() {
		counts[code]++
	}
	return counts
}

func TestPausesSurviveARestart(t *testing.T) {
	w := newWorld(t)
	w.config.Lanes = []gate.Lane{{Name: "otp", Paused: true}}
	otp := func(r *messages.Request) { r.Lane = "otp" }
	w.start().holdProvider(true)
	equal(t, "paused by the file", w.code(1, otp), messages.LanePaused)
	equal(t, "pausing", errors.Join(w.PauseLane(t.Context(), "admin", "otp", false), w.PauseLane(t.Context(), "admin", "default", true)), nil)
	w.stop()

	w.start().carrier.awaitBound(t, 1)
	equal(t, "paused by the operator", w.code(1), messages.LanePaused)
	id := w.send(1, otp)
	eventually(t, "the tree to show it", func() bool { return w.actor("/providers/carrier").State == "paused" })
	equal(t, "the stage", w.message(id).Stage, messages.Pending)
	w.holdProvider(false).hook.expect(t, "delivered", id)
}

func TestAPauseHoldsOnEveryNode(t *testing.T) {
	a, b, _ := pair(t)
	b.start()
	equal(t, "pausing", a.start().PauseLane(t.Context(), "admin", "default", true), nil)
	eventually(t, "the other node", func() bool { return b.code(1) == messages.LanePaused })
}

func TestCreditIsRefundedOnlyIfNothingWasSent(t *testing.T) {
	w := newWorld(t).prepaid()
	w.config.Costs = map[messages.ProviderName]*numbering.Destinations[messages.Money]{"carrier": numbering.NewDestinations(map[string]messages.Money{"999": 7})}
	w.carrier.decide(func(s *simulator.Submit) (v simulator.Verdict) {
		if s.To.Value == number(2) || s.To.Value == number(3) && s.Content.Piece.Index == 2 {
			v.Status = data.ESME_RINVDSTADR
		}
		return v
	})
	long := saying(strings.Repeat("a", 200))
	equal(t, "with no credit", w.start().code(1), messages.NoCredit)
	w.buy(10)
	for _, c := range []struct {
		what, state string
		to, left    int
	}{{"sent", "delivered", 1, 8}, {"refused", "rejected", 2, 8}, {"half sent", "failed", 3, 6}} {
		id := w.send(c.to, long)
		w.hook.expect(t, c.state, id)
		m := w.message(id)
		equal(t, c.what, [4]any{w.partsInCredit(), m.Price, m.Cost, m.Refunded}, [4]any{c.left, partPrice, messages.Money(7), c.state == "rejected"})
	}

	w.holdProvider(true)
	cancelled, expired := w.send(1), w.send(1, func(r *messages.Request) { r.Validity = time.Millisecond })
	equal(t, "cancelling", w.Cancel(t.Context(), cancelled), nil)
	w.hook.expect(t, "expired", expired)
	equal(t, "after both refunds", w.partsInCredit(), 6)

	w.holdProvider(false)
	pieces := []messages.SourceID{w.send(3, piece(1, 2)), w.send(3, piece(2, 2))}
	w.hook.finals(t, pieces...)
	equal(t, "the piece that was refused is refunded", [3]any{w.partsInCredit(), w.message(pieces[0]).Billable(), w.message(pieces[1]).Billable()}, [3]any{5, 1, 0})
}

func TestARefusalUsesNothingUp(t *testing.T) {
	w := newWorld(t).prepaid()
	w.config.Accounts[0].Limits = meter.Limits{Rate: meter.Rate{Count: 3, Per: time.Hour}, DailyQuota: 3}
	w.start().buy(2)
	three := []*messages.Request{w.request(1), w.request(2), w.request(3)}
	equal(t, "three together", must(w.SubmitTogether(three))[0].Refusal.Code, messages.NoCredit)
	first := must(w.Submit(t.Context(), three[:1], "once"))[0]
	equal(t, "a repeat", must(w.Submit(t.Context(), three[:1], "once"))[0].ID, first.ID)
	equal(t, "the rest", [2]messages.RefusalCode{w.code(2), w.code(3)}, [2]messages.RefusalCode{"", messages.NoCredit})
	w.buy(5)
	equal(t, "after a top-up", [2]messages.RefusalCode{w.code(3), w.code(4)}, [2]messages.RefusalCode{"", messages.RateLimited})
}

func TestAQuotaSurvivesARestart(t *testing.T) {
	w := newWorld(t)
	w.config.Accounts[0].Limits.DailyQuota = 1
	day := time.Now().UTC().YearDay()
	w.start().send(1)
	w.stop()
	if code := w.start().code(2); day == time.Now().UTC().YearDay() {
		equal(t, "the second", code, messages.RateLimited)
	}
}

func TestTwoNodesShareCreditAndRates(t *testing.T) {
	a, b, _ := pair(t)
	for _, w := range []*world{a, b} {
		w.config.Lanes = []gate.Lane{{Name: "otp", Limits: meter.Limits{PerRecipient: meter.Rate{Count: 30, Per: 30 * 24 * time.Hour}}}}
		w.prepaid().start()
	}
	a.buy(80)
	limited := race(40, func(r *messages.Request) { r.Lane = "otp" }, a, b)
	equal(t, "within the rate", [2]int{limited[""], limited[messages.RateLimited]}, [2]int{30, 50})
	paid := race(40, saying("hello"), a, b)
	equal(t, "within the credit", [3]int{paid[""], paid[messages.NoCredit], b.partsInCredit()}, [3]int{50, 30, 0})
}

func TestTheLastWriteWins(t *testing.T) {
	w := newWorld(t).prepaid()
	w.start().holdProvider(true).buy(3)
	code := replacing("code")
	others := []messages.SourceID{w.send(1, saying("plain")), w.send(2, saying("elsewhere"), code)}
	others = append(others, w.send(1, saying("theirs"), code, func(r *messages.Request) { r.Account = "other" }))
	var batch []*messages.Request
	for _, words := range strings.Fields("one two three last") {
		batch = append(batch, w.request(1, saying(words), code))
	}
	decided := must(w.Submit(t.Context(), batch, "")) // on the credit for one
	for i, d := range decided[:3] {
		m := w.message(d.ID)
		equal(t, "an earlier one", [2]any{m.State, m.SupersededBy}, [2]any{messages.Superseded, decided[i+1].ID})
	}
	w.holdProvider(false).hook.expect(t, "delivered", append(others, decided[3].ID)...)
	w.buy(1)
	w.hook.expect(t, "delivered", w.send(1, saying("after"), code), decided[3].ID)
	equal(t, "sent", strings.Join(slices.Sorted(strings.FieldsSeq(w.carrier.texts())), " "), "after elsewhere last plain theirs")
}

func TestTwoNodesLeaveOneLastWrite(t *testing.T) {
	a, b, _ := pair(t)
	b.start()
	a.start().holdProvider(true)
	eventually(t, "the other node", func() bool { return b.actor("/providers/carrier").State == "paused" })
	admitted := race(20, replacing("code"), a, b)[""]
	a.holdProvider(false)
	states := map[string]int{}
	for _, e := range a.awaitEvents("app", admitted) {
		states[e.State.String()]++
	}
	equal(t, "delivered and superseded", [2]int{states["delivered"], states["superseded"]}, [2]int{1, admitted - 1})
}

func TestASelectionThatCommitsFirstIsNotSuperseded(t *testing.T) {
	w := newWorld(t)
	old := w.start().holdProvider(true).send(1, replacing("code"))
	selecting, release := w.store.stall(func(b *persistence.Batch) bool {
		return slices.ContainsFunc(b.Units, func(u persistence.Unit) bool { return len(u.Changes) > 0 && u.Changes[0].New.Stage == messages.Routed })
	})
	ctx, cancel := context.WithCancel(t.Context())
	var resumed sync.WaitGroup
	resumed.Go(func() { _ = w.PauseProvider(ctx, "admin", "carrier", false) })
	selecting.await(t, 1)
	answer := make(chan []messages.Decision, 1)
	w.Admit(&messages.Admission{Requests: []*messages.Request{w.request(1, replacing("code"))}, Answer: func(d []messages.Decision) { answer <- d }})
	eventually(t, "the admission to have seen it waiting", func() bool { return w.actor("/coordinator").Holding == 2 })
	release()
	w.hook.expect(t, "delivered", old, (<-answer)[0].ID)
	cancel()
	resumed.Wait()
}

func TestStopRepliesOptOut(t *testing.T) {
	w := newWorld(t)
	words := &optout.Words{Stop: optout.DefaultStop, Start: optout.DefaultStart}
	h := w.withHandsets(inbound.Rule{Account: "app", Keywords: []string{"JOIN"}, OptOut: words}, inbound.Rule{Account: "other"})
	w.config.Accounts[0].OptOut, w.config.Lanes = words, []gate.Lane{{Name: "codes", IgnoresOptOut: true}}
	w.start()
	for i, c := range []struct {
		reply string
		want  messages.RefusalCode
	}{{"stop by later", ""}, {" Stop. ", messages.OptedOut}, {"why?", messages.OptedOut}, {"start", ""}, {"Opt-out", messages.OptedOut}} {
		h.text("55501", messages.TextContent(c.reply))
		h.acknowledged.await(t, i+1)
		equal(t, "after "+c.reply, w.code(1), c.want)
	}
	w.stop()
	equal(t, "spelt otherwise", w.start().code(1, func(r *messages.Request) { r.To.Value = "00" + number(1) }), messages.OptedOut)
	w.send(2)
	w.send(1, func(r *messages.Request) { r.Lane = "codes" })
	w.send(1, func(r *messages.Request) { r.Account = "other" })
}

func TestAMessageThatNeedsNoReadDoesNotOvertakeOneThatDoes(t *testing.T) {
	w, answer := newWorld(t), make(chan []messages.Decision, 1)
	w.start().holdProvider(true)
	batch := []*messages.Request{w.request(1, saying("first"), replacing("code")), w.request(1, saying("second"))}
	w.Admit(&messages.Admission{Requests: batch, Answer: func(d []messages.Decision) { answer <- d }})
	decided := <-answer
	w.holdProvider(false).hook.expect(t, "delivered", decided[0].ID, decided[1].ID)
	equal(t, "the order", w.carrier.texts(), "first second")
}
