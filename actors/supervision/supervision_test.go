package supervision

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/baton/baton/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// runner runs the functions that it is sent.
type runner struct{}

func (runner) Start(*Context) {}

func (runner) Receive(ctx *Context, mail Mail) { mail.(func(*Context))(ctx) }

func newRunner(name string) *Ref {
	return NewRef(Spec{Name: name, Kind: "runner", Core: true, New: func() Actor { return runner{} }})
}

func inTree(t *testing.T, test func(t *testing.T, tree *Tree, child *Ref)) {
	synctest.Test(t, func(t *testing.T) {
		child := newRunner("child")
		tree := Start(Group("", "root", child), nil, zerolog.Nop())
		defer tree.Stop()
		synctest.Wait()
		test(t, tree, child)
	})
}

// failAndTime returns how long the actor took to come back.
func failAndTime(child *Ref) time.Duration {
	began, back := time.Now(), make(chan struct{})
	child.Send(func(*Context) { panic("boom") })
	child.Send(func(*Context) { close(back) })
	<-back
	return time.Since(began)
}

func TestRestartsBackOffToACapAndNeverGiveUp(t *testing.T) {
	inTree(t, func(t *testing.T, tree *Tree, child *Ref) {
		for i, ms := range []time.Duration{50, 100, 200, 400, 800, 1600, 3200, 5000, 5000, 5000, 5000, 5000, 5000} {
			if got := failAndTime(child); got != ms*time.Millisecond {
				t.Fatalf("failure %d: back after %v, want %d ms", i+1, got, ms)
			}
		}
		node := tree.Snapshot().Children[0]
		if node.Path != "/child" || node.Restarts != 13 || node.LastFailure != "boom" || node.State != Running {
			t.Errorf("tree shows %+v", node)
		}
		time.Sleep(Settled)
		if got := failAndTime(child); got != firstBackoff {
			t.Errorf("after a settled run: back after %v", got)
		}
	})
}

func TestTroubleNeedsFiveFailuresAndEndsAfterASettledRun(t *testing.T) {
	inTree(t, func(t *testing.T, _ *Tree, child *Ref) {
		trouble := func() string { r := child.Record(); return r.Trouble(time.Now()) }
		for range 4 {
			failAndTime(child)
		}
		if trouble() != "" {
			t.Fatal("in trouble after four failures")
		}
		failAndTime(child)
		time.Sleep(Settled - time.Millisecond)
		if trouble() != "keeps failing" {
			t.Fatalf("trouble is %q after five failures", trouble())
		}
		if time.Sleep(time.Millisecond); trouble() != "" {
			t.Fatal("still in trouble after a settled run")
		}
	})
}

func TestAnActorThatStopsUnaskedIsReportedAndBroughtBack(t *testing.T) {
	inTree(t, func(t *testing.T, tree *Tree, child *Ref) {
		child.Send(func(ctx *Context) { ctx.Quit() })
		time.Sleep(time.Second)
		if r := child.Record(); r.Trouble(time.Now()) != "terminated" || r.State != Running || child.Generation() != 2 {
			t.Errorf("record %+v, generation %d", r, child.Generation())
		}
		if why := tree.Snapshot().LastFailure; !strings.Contains(why, "/child terminated") {
			t.Errorf("the parent's failure is %q", why)
		}
	})
}

func TestAFormerLifeIsNotHeardAndItsGoroutinesEnd(t *testing.T) {
	inTree(t, func(t *testing.T, tree *Tree, child *Ref) {
		var former *Context
		ended := false
		stale := func(*Context) { t.Error("mail from a former life was delivered") }
		child.Send(func(ctx *Context) {
			former = ctx
			ctx.Go(func() { <-ctx.Done(); ended = true })
			ctx.NewAlarm(stale).After(time.Second)
		})
		if !tree.Restart("/child") || tree.Restart("/nobody") {
			t.Fatal("Restart did not go by the path")
		}
		synctest.Wait()
		former.Tell(stale)
		former.Fail(errors.New("stale"))
		time.Sleep(2 * time.Second)
		if !ended || child.Record().Restarts != 1 {
			t.Errorf("goroutine ended: %v; restarts: %d", ended, child.Record().Restarts)
		}
	})
}

func TestAGoroutinesPanicFailsItsActor(t *testing.T) {
	inTree(t, func(t *testing.T, _ *Tree, child *Ref) {
		child.Send(func(ctx *Context) { ctx.Go(func() { panic("aside") }) })
		time.Sleep(time.Second)
		if r := child.Record(); r.LastFailure != "aside" || r.State != Running {
			t.Errorf("record %+v", r)
		}
	})
}

func TestOnlyAMessageThatCrashesTwiceIsSetAside(t *testing.T) {
	inTree(t, func(t *testing.T, _ *Tree, child *Ref) {
		good, bad := messages.SourceID{1}, messages.SourceID{2}
		var handled []bool
		for range 3 {
			child.Send(func(ctx *Context) {
				handled = append(handled, ctx.Handle(good, func() {}))
				handled = append(handled, ctx.Handle(bad, func() { panic("poison") }))
			})
		}
		time.Sleep(time.Second)
		synctest.Wait()
		if len(handled) != 4 || !handled[0] || !handled[1] || !handled[2] || handled[3] {
			t.Errorf("handled %v, want true for each turn of the good message, then false", handled)
		}
	})
}

func TestStopDoesNotWaitForABackOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		child := newRunner("child")
		tree := Start(Group("", "root", child), nil, zerolog.Nop())
		child.Send(func(*Context) { panic("boom") })
		synctest.Wait()
		began := time.Now()
		if tree.Stop(); time.Since(began) != 0 || child.Generation() != 1 {
			t.Errorf("stopped after %v, at generation %d", time.Since(began), child.Generation())
		}
	})
}
