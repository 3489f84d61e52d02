//go:build unix

package test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

func (w *world) expectAll(state messages.State, ids ...messages.SourceID) {
	w.t.Helper()
	for _, m := range must(w.store.Messages(w.t.Context(), ids)) {
		equal(w.t, "state", m.State, state)
	}
}

func (w *world) cancelBacklog(account messages.AccountName, lane messages.LaneName) actors.Cancellation {
	return must(w.CancelBacklog(w.t.Context(), "ops", actors.Backlog{Account: account, Lane: lane}))
}

func TestABacklogIsCancelledByAccountOrLaneAndTheRestGoesNext(t *testing.T) {
	w := newWorld(t)
	w.config.Lanes = []gate.Lane{{Name: "ads"}}
	release := w.start().occupy()
	ads := slices.Concat(
		w.sendMany(0, 1200, unreported, onLane("ads")),
		w.sendMany(2000, 3, onLane("ads"), tomorrow),
		[]messages.SourceID{w.send(2100, onLane("ads"), piece(1, 2)), w.send(2200, onLane("ads"), piece(1, 2)), w.send(2200, onLane("ads"), piece(2, 2))},
	)
	w.send(3000)
	othersAds := w.sendMany(4000, 5, onLane("ads"), ofAccount("other"))
	others := w.sendMany(5000, 7, ofAccount("other"))

	equal(t, "an account in a lane", w.cancelBacklog("app", "ads"), actors.Cancellation{Cancelled: int64(len(ads))})
	w.expectAll(messages.Cancelled, ads...)
	w.hook.expect(t, "cancelled", ads[1200:]...)
	equal(t, "a lane", w.cancelBacklog("", "ads"), actors.Cancellation{Cancelled: int64(len(othersAds))})
	equal(t, "an account", w.cancelBacklog("other", ""), actors.Cancellation{Cancelled: int64(len(others))})

	release() // the queue's head in memory is still of cancelled messages
	equal(t, "the turn of what was spared", w.carrier.turnOf(t, 3000), credit)
	w.awaitEmpty()
	equal(t, "submits", len(w.carrier.submits.all()), credit+1)
}

func TestACancellationIsRecordedTakesSmallStepsAndSparesWhatComesLater(t *testing.T) {
	w := newWorld(t).start()
	w.occupy()
	w.sendMany(0, 1500, unreported)
	var actions tally[persistence.Action]
	var largest atomic.Int64
	var later tally[messages.Decision]
	var once sync.Once
	w.store.inject(func(_ context.Context, b *persistence.Batch, commit func() error) error {
		largest.Store(max(largest.Load(), int64(len(b.Units))))
		for _, u := range b.Units {
			for _, action := range u.Actions {
				actions.add(action)
				once.Do(func() {
					w.Admit(&messages.Admission{Requests: []*messages.Request{w.request(2000)}, Answer: func(d []messages.Decision) { later.add(d[0]) }})
				})
			}
		}
		return commit()
	})
	equal(t, "counts", w.cancelBacklog("app", ""), actors.Cancellation{Cancelled: 1500, TooLate: credit})
	spared := later.await(t, 1)[0].ID
	w.expectAll(messages.Queued, spared)
	if n := largest.Load(); n > 520 {
		t.Errorf("a commit of %d units", n)
	}

	equal(t, "cancelling one", w.CancelAs(t.Context(), "ops", spared), nil)
	equal(t, "again", codeOf(w.CancelAs(t.Context(), "ops", spared)), messages.TooLate)
	if got := actions.all(); !slices.Equal(got, []persistence.Action{
		{Verb: persistence.CancelBacklog, Subject: "app/*", Operator: "ops"},
		{Verb: persistence.CancelMessage, Subject: spared.String(), Operator: "ops"},
	}) {
		t.Errorf("the ledger was given %+v", got)
	}
}

func TestCancellingABacklogRacesSendingAndEachMessageGoesOneWay(t *testing.T) {
	w := newWorld(t).start()
	release := w.occupy()
	ids := w.sendMany(0, 2000, unreported)
	release()
	w.carrier.turnOf(t, 0)
	counts := w.cancelBacklog("app", "")
	w.awaitEmpty()
	sent, cancelled := map[string]bool{}, int64(0)
	for _, s := range w.carrier.submits.all() {
		sent[s.To.Value] = true
	}
	for i, m := range must(w.store.Messages(t.Context(), ids)) {
		if equal(t, "sent", sent[number(i)], m.State != messages.Cancelled); m.State == messages.Cancelled {
			cancelled++
		}
	}
	equal(t, "the count", counts.Cancelled, cancelled)
}

func TestAnyNodeCancelsEveryNodesBacklog(t *testing.T) {
	a, b, _ := pair(t)
	a.carrier.RefuseBinds(data.ESME_RSYSERR)
	ids := slices.Concat(a.start().sendMany(0, 600, unreported), b.start().sendMany(1000, 10, unreported, tomorrow))
	a.send(2000, ofAccount("other"))
	equal(t, "counts", b.cancelBacklog("app", ""), actors.Cancellation{Cancelled: int64(len(ids))})
	a.expectAll(messages.Cancelled, ids...)
	a.send(3000)
	a.carrier.RefuseBinds(data.ESME_ROK)
	a.awaitEmpty()
	equal(t, "submits", len(a.carrier.submits.all()), 2)
}
