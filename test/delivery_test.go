//go:build unix

package test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/retention"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/providers/smppclient"
)

func threeParts(r *messages.Request) { r.Content = messages.TextContent(strings.Repeat("x", 400)) }

func TestAMessageGoesAllTheWay(t *testing.T) {
	w := newWorld(t).start()
	id := w.send(1)
	c := w.hook.finals(t, id)[0]
	equal(t, "history", w.history(id), "queued sent delivered")
	equal(t, "text kept", len(w.message(id).Content.Data), 0)
	equal(t, "error code", c.ErrorCode, "")

	events := must(w.Events(t.Context(), "app", 0, 10))
	equal(t, "events", len(events), 1)
	equal(t, "the callback is the stream's event", c.EventID+" "+c.Cursor, events[0].ID.String()+" "+events[0].Cursor.String())
	w.awaitEmpty()
}

func TestEachCommitIsALedgerBlockWithoutNumbersOrText(t *testing.T) {
	w := newWorld(t).start()
	ids := w.sendMany(0, 50)
	w.hook.expect(t, "delivered", ids...)
	var last persistence.Block
	var entries []byte
	for _, block := range must(w.store.Ledger(t.Context(), w.config.Node, 0, 10_000)) {
		equal(t, "hash", block.Hash, last.Next(block.At, block.Entries).Hash)
		last, entries = block, append(entries, block.Entries...)
	}
	for i, id := range ids {
		if n := strings.Count(string(entries), string(id[:])); n < 2 || strings.Contains(string(entries), number(i)) {
			t.Fatalf("message %d has %d entries, or its number is in one", i, n)
		}
	}
}

func TestABacklogLargerThanMemoryLeavesInOrder(t *testing.T) {
	w := newWorld(t)
	w.carrier.RefuseBinds(data.ESME_RSYSERR)
	w.start()
	const backlog = 10_000
	silent := func(r *messages.Request) { r.Return = messages.Return{} }
	w.sendMany(0, backlog, silent)
	w.stop()
	w.carrier.RefuseBinds(data.ESME_ROK)
	w.start()
	for i, s := range w.carrier.submits.await(t, backlog) {
		equal(t, "recipient", s.To.Value, number(i))
	}
	w.awaitEmpty()
	equal(t, "submits", len(w.carrier.submits.all()), backlog)
}

func TestUrgentMessagesAndOtherAccountsOvertakeACampaign(t *testing.T) {
	w := newWorld(t)
	w.carrier.RefuseBinds(data.ESME_RSYSERR)
	w.start()
	w.sendMany(0, 200)
	w.sendMany(1000, 200, func(r *messages.Request) { r.Priority = 3 })
	w.send(2000, func(r *messages.Request) { r.Account = "other" })
	w.carrier.RefuseBinds(data.ESME_ROK)
	submits := w.carrier.submits.await(t, 401)
	turn := func(to int) int {
		return slices.IndexFunc(submits, func(s *simulator.Submit) bool { return s.To.Value == number(to) })
	}
	if turn(1000) != 0 || turn(1199) > 230 || turn(0) > turn(1199) || turn(2000) > turn(2) {
		t.Errorf("urgent %d to %d, campaign from %d, other account %d", turn(1000), turn(1199), turn(0), turn(2000))
	}
}

func TestAFullGatewayRefusesAndRecovers(t *testing.T) {
	w := newWorld(t)
	w.config.Limits = gate.Limits{Pending: 5, PendingPerAccount: 3}
	w.carrier.RefuseBinds(data.ESME_RSYSERR)
	w.start()
	other := func(r *messages.Request) { r.Account = "other" }
	ids := w.sendMany(0, 3)
	equal(t, "the account's fourth", w.try(w.request(3)).Refusal.Code, messages.QueueFull)
	three := []*messages.Request{w.request(4, other), w.request(5, other), w.request(6, other)}
	equal(t, "the first of three that do not fit together", must(w.SubmitTogether(three))[0].Refusal.Code, messages.QueueFull)
	ids = append(ids, w.sendMany(4, 2, other)...)
	w.stop()
	equal(t, "the sixth, after a restart", w.start().try(w.request(6, other)).Refusal.Code, messages.QueueFull)

	w.carrier.RefuseBinds(data.ESME_ROK)
	w.hook.expect(t, "delivered", ids...)
	w.hook.expect(t, "delivered", w.sendMany(10, 3)...)
}

func TestOneIdempotencyKeyMakesOneMessage(t *testing.T) {
	w := newWorld(t).start()
	var ids tally[messages.SourceID]
	for range 20 {
		go func() { ids.add(must(w.Submit(t.Context(), []*messages.Request{w.request(1)}, "key"))[0].ID) }()
	}
	equal(t, "ids", len(slices.Compact(slices.Clone(ids.await(t, 20)))), 1)
	w.hook.expect(t, "delivered", ids.all()[0])
	w.awaitEmpty()
	equal(t, "submits", len(w.carrier.submits.all()), 1)
}

func TestAReceiptMayOvertakeItsAnswerAndARestart(t *testing.T) {
	w := newWorld(t).start()
	w.carrier.always(simulator.Verdict{NoAnswer: true})
	id := w.send(1)
	s := w.carrier.submits.await(t, 1)[0]
	w.carrier.SendReceipt(s, messages.Failed, "042")
	w.carrier.await(t, func(c simulator.Counters) bool { return c.Acknowledged == 1 })
	w.Restart("/dlr-batcher")
	w.carrier.Answer(s, simulator.Verdict{NoReceipt: true})
	c := w.hook.finals(t, id)[0]
	equal(t, "outcome", c.State+" "+c.ErrorCode, "failed 042")
	w.awaitEmpty()
}

func TestAReusedIdGoesByTheRecipient(t *testing.T) {
	w := newWorld(t).start()
	w.carrier.always(simulator.Verdict{ID: "7", NoReceipt: true})
	first := w.send(1)
	w.awaitState(first, messages.Sent)
	w.stop()
	second := w.start().send(2)
	w.awaitState(second, messages.Sent)
	w.carrier.SendReceipt(w.carrier.submits.all()[0], messages.Failed, "")
	w.hook.expect(t, "failed", first)
	equal(t, "the other message", w.message(second).State, messages.Sent)
}

func TestOnlyAThrottledPartIsSentAgain(t *testing.T) {
	w := newWorld(t).start()
	w.carrier.decide(func(s *simulator.Submit) (v simulator.Verdict) {
		if s.N == 2 {
			v.Status = data.ESME_RTHROTTLED
		}
		return v
	})
	id := w.send(1, threeParts)
	w.hook.expect(t, "delivered", id)
	submits := w.carrier.submits.all()
	equal(t, "submits", len(submits), 4)
	equal(t, "the header of the part sent again", string(submits[3].Content.UDH), string(submits[1].Content.UDH))
	equal(t, "history", w.history(id), "queued sent delivered")
}

func TestAPassingErrorIsRetriedThreeTimesAndThenDelegated(t *testing.T) {
	w := newWorld(t)
	backup := w.withBackup()
	backup.RefuseBinds(data.ESME_RSYSERR)
	w.carrier.always(simulator.Verdict{Status: data.ESME_RSYSERR})
	id := w.start().send(1)
	w.carrier.submits.await(t, 1)
	backup.RefuseBinds(data.ESME_ROK)
	w.hook.expect(t, "delivered", id)
	equal(t, "submits to the first provider", len(w.carrier.submits.all()), 4)
	attempts := w.message(id).Attempts
	equal(t, "attempts", len(attempts), 2)
	equal(t, "the first", attempts[0].Delegated && attempts[0].Code == "0x00000008", true)
}

func TestAnOutageDoesNotDrainTheQueue(t *testing.T) {
	w := newWorld(t).start()
	w.carrier.always(simulator.Verdict{Status: data.ESME_RSUBMITFAIL})
	ids := w.sendMany(0, 200)
	eventually(t, "the hold", func() bool { return w.actor("/providers/carrier").State == "held" })
	w.carrier.submits.await(t, len(w.carrier.submits.all())+1) // a probe, or the last of the window
	w.carrier.always(simulator.Verdict{})
	rejected := 0
	for _, c := range w.hook.finals(t, ids...) {
		if c.State != "delivered" {
			rejected++
		}
	}
	equal(t, "rejected", rejected, 20)
}

func TestASubmitInDoubtIsSentAgainTwice(t *testing.T) {
	w := newWorld(t)
	w.config.Destinations[0].Provider = smppclient.New(smppclient.Config{Address: w.carrier.Addr(), ResponseTimeout: 500 * time.Millisecond})
	w.carrier.always(simulator.Verdict{NoAnswer: true})
	id := w.start().send(1)
	w.hook.expect(t, "unknown", id)
	equal(t, "submits", len(w.carrier.submits.all()), 3)
	equal(t, "history", w.history(id), "queued queued:in_doubt queued:in_doubt unknown:in_doubt")
}

func TestGiveUpNeverSendsTwice(t *testing.T) {
	w := newWorld(t)
	w.config.Destinations[0].GiveUp = true
	w.carrier.always(simulator.Verdict{Drop: true})
	w.hook.expect(t, "unknown", w.start().send(1))
	w.carrier.always(simulator.Verdict{NoAnswer: true})
	id := w.send(2)
	w.carrier.submits.await(t, 2)
	w.Restart("/providers/carrier")
	w.hook.expect(t, "unknown", id)
	equal(t, "submits", len(w.carrier.submits.all()), 2)
}

func TestEveryWaitEnds(t *testing.T) {
	w := newWorld(t)
	w.config.ReceiptGrace = time.Millisecond
	w.carrier.always(simulator.Verdict{NoReceipt: true})
	brief := func(r *messages.Request) { r.Validity = 5 * time.Second }
	w.start().carrier.await(t, func(c simulator.Counters) bool { return c.Bound == 1 })
	unreported := w.send(1, brief)
	w.awaitState(unreported, messages.Sent)
	w.carrier.RefuseBinds(data.ESME_RSYSERR)
	w.carrier.DropLinks()
	eventually(t, "the link to drop", func() bool { return w.actor("/providers/carrier/bind-1").State == "connecting" })
	w.send(2)
	unsent := w.send(3, brief)
	w.hook.finals(t, unreported, unsent)
	equal(t, "with no receipt", w.history(unreported), "queued sent unknown:no_receipt")
	equal(t, "behind another in the queue", w.history(unsent), "queued expired:validity_elapsed")
}

func TestAScheduledMessageWaitsAndHoldsUpNoOther(t *testing.T) {
	w := newWorld(t).start()
	at := time.Now().Add(time.Second)
	w.send(0, func(r *messages.Request) { r.SendAt = messages.At(at.Add(time.Hour)) })
	soon := w.send(1, func(r *messages.Request) { r.SendAt = messages.At(at) })
	w.hook.expect(t, "delivered", soon, w.send(2))
	for _, s := range w.carrier.submits.all() {
		if s.To.Value == number(0) || s.To.Value == number(1) && s.At.Before(at.Truncate(time.Microsecond)) {
			t.Errorf("%s was sent early", s.To.Value)
		}
	}
}

func TestAQueueOutlivesItsProvidersName(t *testing.T) {
	w := newWorld(t)
	w.carrier.RefuseBinds(data.ESME_RSYSERR)
	ids := w.start().sendMany(0, 30)
	w.stop()
	w.carrier.RefuseBinds(data.ESME_ROK)
	w.config.Destinations[0].Name = "renamed"
	w.routeTo("renamed")
	w.start().hook.expect(t, "delivered", ids...)
}

func TestRetentionRemovesOnlyWhatHasFinished(t *testing.T) {
	w := newWorld(t)
	w.config.KeepText = true
	live := w.start().send(0, func(r *messages.Request) { r.SendAt = messages.At(time.Now().Add(time.Hour)) })
	finished := w.send(1)
	w.hook.expect(t, "delivered", finished)
	equal(t, "text", string(w.message(finished).Content.Data), "Your code is 4821")
	w.stop()
	w.config.Retention = retention.Periods{Messages: time.Millisecond, Events: time.Millisecond}
	w.start()
	eventually(t, "the message to go", func() bool { return w.message(finished) == nil })
	eventually(t, "its event to go", func() bool { return len(must(w.Events(t.Context(), "app", 0, 10))) == 0 })
	equal(t, "the live message", w.message(live).State, messages.Queued)
}

func TestShutdownAwaitsAnswersAndReleasesTheRest(t *testing.T) {
	w := newWorld(t).start()
	w.carrier.always(simulator.Verdict{NoAnswer: true})
	ids := w.sendMany(0, 5*window)
	unanswered := w.carrier.submits.await(t, window)
	stopped := make(chan struct{})
	go func() {
		w.Shutdown(0, patience)
		close(stopped)
	}()
	eventually(t, "the unsent messages to be released", func() bool { return w.actor("/providers/carrier").Holding == window })
	equal(t, "a late request", w.try(w.request(99)).Refusal.Code, messages.Unavailable)
	equal(t, "readiness", w.Problems()[0], "shutting down")
	w.carrier.always(simulator.Verdict{})
	for _, s := range unanswered {
		w.carrier.Answer(s, simulator.Verdict{})
	}
	<-stopped
	equal(t, "unbinds", w.carrier.Counters().Unbinds, 1)

	w.start().hook.expect(t, "delivered", ids...)
	equal(t, "submits", len(w.carrier.submits.all()), len(ids))
	for _, id := range ids {
		equal(t, "history", w.history(id), "queued sent delivered")
	}
}
