//go:build unix

package test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/baton/baton/actors/observer"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

func finalsAmong(seen []observer.Transition) (n int) {
	for _, t := range seen {
		if t.Final() {
			n++
		}
	}
	return n
}

func TestAnObserverSeesOnlyWhatHasCommitted(t *testing.T) {
	w := newWorld(t)
	equal(t, "actors for no observers", w.start().actor("/observers").Path, "")
	w.stop()
	var seen tally[observer.Transition]
	w.config.Observers = map[string]observer.Observer{"audit": seen.add}
	w.start()
	var early tally[uint64]
	w.store.inject(func(_ context.Context, b *persistence.Batch, commit func() error) error {
		if len(b.Units) > 0 && len(early.all()) < 3 {
			early.add(uint64(len(seen.all())))
			return errDisk
		}
		return commit()
	})
	request := *w.request(1, tomorrow)
	submit := func() messages.SourceID {
		return must(w.Submit(t.Context(), []*messages.Request{new(request)}, "key"))[0].ID
	}
	id := submit()
	equal(t, "a repeat, whose unit drops out", submit(), id)
	equal(t, "cancelling", w.Cancel(t.Context(), id), nil)
	seen.await(t, 2)
	w.stop()
	var story string
	for _, step := range seen.all() {
		story += fmt.Sprintln(step.ID == id, step.Admitted, step.Lane, step.Stage, step.State)
	}
	equal(t, "seen while the store failed", slices.Max(early.all()), 0)
	equal(t, "seen", story, "true true default pending queued\ntrue false default finished cancelled\n")
}

func TestObserversThatPanicOrNeverReturnHarmNobody(t *testing.T) {
	w := newWorld(t)
	var sound, stuck tally[observer.Transition]
	free := make(chan struct{})
	defer close(free)
	w.config.Observers = map[string]observer.Observer{
		"exits":  func(observer.Transition) { runtime.Goexit() },
		"panics": func(observer.Transition) { panic("a bug") },
		"sound":  sound.add,
		"stuck":  func(t observer.Transition) { stuck.add(t); <-free },
	}
	w.hook.expect(t, "delivered", w.start().sendMany(0, 50)...)
	total := int64(len(sound.until(t, "the final states", func(seen []observer.Transition) bool { return finalsAmong(seen) == 50 })))
	stuck.await(t, 1)
	w.restart("/observers/stuck")
	eventually(t, "the counts", func() bool {
		return slices.Equal(w.Observers()[1:], []observer.Status{{Name: "panics", Panics: total}, {Name: "sound"}, {Name: "stuck", Waiting: total}})
	})
	eventually(t, "a restart", func() bool { return w.actor("/observers/exits").Restarts > 0 })
	equal(t, "problems", len(w.Problems()), 0)
	w.stop()
	equal(t, "calls of the stuck one", len(stuck.all()), 1)
}
