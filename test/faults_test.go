//go:build unix

package test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/providers"
	"github.com/baton/baton/providers/simulator"
)

var (
	anyBatch = func(*persistence.Batch) bool { return true }
	handoffs = changes(func(c persistence.Change) bool { return c.New.PartlySent() })
	finals   = changes(func(c persistence.Change) bool { return c.New.Final() })
)

func (w *world) awaitProblem(words string) {
	w.t.Helper()
	eventually(w.t, "readiness to say "+words, func() bool { return strings.Contains(strings.Join(w.Problems(), ";"), words) })
}

// restart fails an actor and waits for its next life.
func (w *world) restart(path string) {
	w.t.Helper()
	var before int
	eventually(w.t, path, func() bool {
		before = w.actor(path).Restarts
		return w.Restart(path)
	})
	eventually(w.t, path+" to restart", func() bool {
		node := w.actor(path)
		return node.Restarts > before && node.State == "running"
	})
}

func TestNothingIsAcknowledgedOrSentBeforeItsCommit(t *testing.T) {
	w := newWorld(t).start()
	w.hook.expect(t, "delivered", w.send(0))
	w.awaitEmpty()

	stalled, release := w.store.stall(anyBatch)
	var answered tally[messages.Decision]
	w.Admit(&messages.Admission{Requests: []*messages.Request{w.request(1)}, Answer: func(d []messages.Decision) { answered.add(d[0]) }})
	stalled.await(t, 1)
	w.awaitProblem("store: not answering")
	equal(t, "answers and submits", len(answered.all())+len(w.carrier.submits.all())-1, 0)
	equal(t, "a request meanwhile", w.try(w.request(2)).Refusal.Code, messages.Unavailable)

	finishing, finish := w.store.stall(finals)
	release()
	finishing.await(t, 1)
	w.awaitProblem("store: not answering")
	equal(t, "receipts acknowledged", w.carrier.Counters().Acknowledged, 1)
	equal(t, "callbacks", len(w.hook.calls.all()), 1)
	finish()
	w.hook.expect(t, "delivered", answered.await(t, 1)[0].ID)
	w.carrier.await(t, func(c simulator.Counters) bool { return c.Acknowledged == 2 })
}

func TestAFailedHandoffIsRetriedWithoutResending(t *testing.T) {
	for _, victim := range []string{"/journal", "/dlr-batcher", "/coordinator"} {
		t.Run(victim[1:], func(t *testing.T) {
			w := newWorld(t).start()
			w.store.inject(func(_ context.Context, b *persistence.Batch, commit func() error) error {
				if handoffs(b) {
					return errDisk
				}
				return commit()
			})
			ids := w.sendMany(0, 100)
			w.awaitProblem(errDisk.Error())
			equal(t, "a request meanwhile", w.try(w.request(100)).Refusal.Code, messages.Unavailable)
			w.restart(victim)
			if sent := len(w.carrier.submits.all()); sent > 2*window {
				t.Errorf("%d were sent with no answer committed", sent)
			}
			w.store.mend()
			w.hook.expect(t, "delivered", ids...)
			w.awaitReady()
			equal(t, "submits", len(w.carrier.submits.all()), len(ids))
		})
	}
}

func TestACommitWhoseAnswerIsLostAppliesOnce(t *testing.T) {
	w := newWorld(t).start()
	var last atomic.Uint64
	w.store.inject(func(_ context.Context, b *persistence.Batch, commit func() error) error {
		if err := commit(); err != nil || last.Swap(b.Block.Number) == b.Block.Number {
			return err
		}
		return errDisk
	})
	ids := w.sendMany(0, 100)
	w.hook.expect(t, "delivered", ids...)
	w.awaitEmpty()
	equal(t, "submits", len(w.carrier.submits.all()), len(ids))
	equal(t, "callbacks", len(w.hook.calls.all()), len(ids))
	equal(t, "events", len(must(w.Events(t.Context(), "app", 0, 1000))), len(ids))
}

func TestANearlyFullStoreRefusesNewMessagesAndFinishesTheOld(t *testing.T) {
	w := newWorld(t).start()
	w.carrier.always(simulator.Verdict{NoAnswer: true})
	id := w.send(1)
	w.store.full.Store(true)
	w.awaitProblem("nearly full")
	equal(t, "refusal", w.try(w.request(2)).Refusal.Code, messages.Unavailable)
	w.carrier.Answer(w.carrier.submits.await(t, 1)[0], simulator.Verdict{})
	w.hook.expect(t, "delivered", id)
	w.store.full.Store(false)
	w.awaitReady()
	w.send(2)
}

func TestEveryActorCanFailUnderLoad(t *testing.T) {
	for _, path := range []string{
		"/", "/readiness", "/journal", "/coordinator", "/dlr-batcher", "/retention", "/receipt-return", "courier",
		"/providers", "/providers/carrier", "/providers/carrier/bind-1",
	} {
		t.Run(path, func(t *testing.T) {
			w := newWorld(t).start()
			if path == "courier" {
				path = "/receipt-return/app@" + strings.Replace(w.hook.URL, "://", ":", 1)
			}
			const rounds, each = 3, 200
			var ids []messages.SourceID
			for round := range rounds {
				ids = append(ids, w.sendMany(round*each, each)...)
				w.carrier.submits.await(t, round*each+each/4)
				w.restart(path)
			}
			w.hook.expect(t, "delivered", ids...)
			w.checkRepeats(ids, rounds*2*window)
			equal(t, "events", len(must(w.Events(t.Context(), "app", 0, 1000))), len(ids))
		})
	}
}

// checkRepeats wants few submits twice, and each in its message's history. Message i went to number i.
func (w *world) checkRepeats(ids []messages.SourceID, most int) {
	w.t.Helper()
	sent := map[string]int{}
	for _, s := range w.carrier.submits.all() {
		sent[s.To.Value]++
	}
	for i, id := range ids {
		if history := w.history(id); sent[number(i)] > 1+strings.Count(history, "in_doubt") {
			w.t.Errorf("sent %d times, with the history %q", sent[number(i)], history)
		}
	}
	if repeats := len(w.carrier.submits.all()) - len(ids); repeats > most {
		w.t.Errorf("%d repeats, want at most %d", repeats, most)
	}
}

func TestOurOwnRestartsUseUpNoResends(t *testing.T) {
	w := newWorld(t).start()
	w.carrier.always(simulator.Verdict{NoAnswer: true})
	id := w.send(1)
	for i, path := range []string{"/providers/carrier", "/providers/carrier/bind-1", "/providers", "/"} {
		w.carrier.submits.await(t, i+1)
		w.Restart(path)
	}
	w.carrier.Answer(w.carrier.submits.await(t, 5)[4], simulator.Verdict{})
	w.hook.expect(t, "delivered", id)
}

func TestReadinessNamesACoreActorThatKeepsFailing(t *testing.T) {
	w := newWorld(t).start()
	for range 5 {
		w.restart("/providers/carrier")
	}
	equal(t, "problems from a provider's worker", len(w.Problems()), 0)
	for range 5 {
		w.restart("/dlr-batcher")
	}
	w.awaitProblem("/dlr-batcher keeps failing")
	w.awaitReady()
}

// fragile is a provider that panics on one recipient.
type fragile struct {
	providers.Provider
	poison string
}

func (f fragile) Split(m *messages.Message) []messages.Content {
	if m.To.Value == f.poison {
		panic("poison")
	}
	return f.Provider.Split(m)
}

func TestAMessageThatCrashesItsHolderIsSetAside(t *testing.T) {
	const poisoned = 7
	for name, poison := range map[string]func(*world){
		"worker": func(w *world) {
			w.config.Destinations[0].Provider = fragile{w.config.Destinations[0].Provider, number(poisoned)}
		},
		"journal": func(w *world) {
			crashes := changes(func(c persistence.Change) bool {
				return c.New.To.Value == number(poisoned) && c.New.PartlySent() && c.New.Reason != messages.SetAside
			})
			w.store.inject(func(_ context.Context, b *persistence.Batch, commit func() error) error {
				if crashes(b) {
					panic("poison")
				}
				return commit()
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			poison(w)
			ids := w.start().sendMany(0, 50)
			c := w.hook.finals(t, ids[poisoned])[0]
			equal(t, "the poisoned message", c.State+" "+c.Reason, "failed set_aside")
			w.hook.expect(t, "delivered", slices.Delete(ids, poisoned, poisoned+1)...)
		})
	}
}

func TestARequestThatCrashesTheGateIsRefusedAlone(t *testing.T) {
	w := newWorld(t)
	w.config.Filters = []gate.Filter{func(r *messages.Request) *messages.Refusal {
		if r.To.Value == number(1) {
			panic("poison")
		}
		return nil
	}}
	decisions := must(w.start().Submit(t.Context(), []*messages.Request{w.request(1), w.request(2)}, ""))
	equal(t, "refusal", decisions[0].Refusal.Code, messages.Invalid)
	w.hook.expect(t, "delivered", decisions[1].ID)
}

func TestADamagedRowStallsOnlyItsOwnQueue(t *testing.T) {
	w := newWorld(t)
	w.carrier.RefuseBinds(data.ESME_RSYSERR)
	stuck := w.start().send(1, func(r *messages.Request) { r.Account = "other" })
	w.stop()
	w.store.damaged.Store(new(messages.AccountName("other")))
	w.carrier.RefuseBinds(data.ESME_ROK)
	w.start().awaitLog("cannot be read")
	w.hook.expect(t, "delivered", w.send(2))
	w.store.damaged.Store(nil)
	w.hook.expect(t, "delivered", stuck)
}
