package dialogue

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// script plays the gateway and the connection, with a clock of its own. Background work runs when frames are expected.
type script struct {
	*Dialogue
	t          *testing.T
	now        time.Time
	work       []func()
	admissions []*messages.Admission
	reminders  int

	cursor, end messages.Cursor
	failure     error
	wake        func()
	following   int
}

func play(t *testing.T, budgets Budgets) *script {
	s := &script{t: t, now: time.Unix(1e9, 0)}
	budgets = budgets.WithDefaults()
	s.Dialogue = New(Link{
		Context: t.Context(), Gateway: s, Account: func() *accounts.Account { return &accounts.Account{Name: "app"} }, Budgets: &budgets, Queue: NewQueue(budgets.Queue, func() {}),
		Go: func(f func()) { s.work = append(s.work, f) }, Remind: func() { s.reminders++ },
	}, frames.JSONProtocol, frames.JSON{}, s.now)
	s.Tick(s.now)
	s.expect("hello")
	return s
}

func (s *script) Admit(a *messages.Admission) { s.admissions = append(s.admissions, a) }

func (s *script) Recall(_ context.Context, _ *messages.Admission, d []messages.Decision) { clear(d) }

func (s *script) Follow(_ context.Context, _ messages.AccountName, after *messages.Cursor, wake func()) (Follower, error) {
	if s.cursor, s.wake = s.end, wake; after != nil {
		s.cursor = *after
	}
	if s.failure == nil {
		s.following++
	}
	return s, s.failure
}

func (s *script) Read(_ context.Context, limit int) (events []*messages.Event, _ error) {
	for s.cursor < s.end && len(events) < limit {
		s.cursor++
		events = append(events, &messages.Event{Cursor: s.cursor})
	}
	return events, s.failure
}

func (s *script) Cursor() messages.Cursor { return s.cursor }
func (s *script) Close()                  { s.following-- }

func (s *script) say(message string) { s.Hear([]byte(message), s.now) }

func (s *script) submit(id, more string) {
	s.say(`{"type":"submit","id":"` + id + `","payload":{` + more + `"from":"Shop","to":"+99912345678","text":"hello"}}`)
}

func (s *script) accept(n int) {
	s.admissions[n].Answer(make([]messages.Decision, len(s.admissions[n].Requests)))
}

func (s *script) pass(d time.Duration) time.Duration {
	s.now = s.now.Add(d)
	return s.Tick(s.now).Sub(s.now)
}

func (s *script) settle() {
	for ; len(s.work) > 0; s.work = s.work[1:] {
		s.work[0]()
	}
}

func (s *script) expect(want string) {
	s.t.Helper()
	s.settle()
	var got []string
	closure := s.link.Queue.Drain(func(burst []frames.Server) {
		for _, f := range burst {
			got = append(got, describe(f))
		}
	})
	if closure != nil {
		got = append(got, fmt.Sprint("close ", closure.Code))
	}
	equal(s.t, strings.Join(got, ", "), want)
}

func describe(f frames.Server) string {
	words := strings.TrimSpace(string(f.Type) + " " + f.ID)
	switch {
	case f.Problem != nil:
		words += " " + string(f.Problem.Code)
	case f.Event != nil:
		words += " " + f.Event.Cursor.String()
	case f.Position != nil:
		words += " " + f.Position.Cursor.String()
	}
	return words
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestWhatArrivesTogetherIsAdmittedTogetherAndInOrder(t *testing.T) {
	s := play(t, Budgets{})
	s.submit("a", "")
	s.submit("b", "")
	s.submit("c", `"idempotency_key":"k",`)
	s.submit("d", "")
	equal(t, len(s.admissions), 0)
	s.Flush()
	equal(t, len(s.admissions), 3)
	s.accept(0)
	s.accept(2)
	s.admissions[1].Answer(messages.RefuseAll(1, errLeaving)) // and its key is then found
	s.expect("accepted a, accepted b, accepted d, accepted c")
}

func TestALateAnswerIsNeverGivenToAReusedID(t *testing.T) {
	s := play(t, Budgets{Heartbeat: time.Hour})
	s.submit("a", "")
	s.Flush()
	equal(t, s.reminders, 1)
	s.submit("a", "")
	equal(t, s.pass(time.Second), 14*time.Second)
	s.expect("error a id_in_use")
	s.pass(14 * time.Second)
	s.submit("a", "")
	s.expect("refused a timed_out, refused a id_in_use")
	s.accept(0)
	s.submit("a", "")
	s.Flush()
	s.expect("")
	s.accept(1)
	s.expect("accepted a")
}

func TestSubmitsBeyondTheBudgetAreRefused(t *testing.T) {
	s := play(t, Budgets{InFlight: 2})
	for _, id := range []string{"a", "b", "c", ""} {
		s.submit(id, "")
	}
	s.submit("d", `"colour":1,`)
	s.Flush()
	s.accept(0)
	s.expect("refused c too_many_in_flight, error invalid, refused d invalid, accepted a, accepted b")
	for _, id := range []string{"e", "f"} {
		s.Handle(&frames.Client{Type: frames.Submit, ID: id, Size: inFlightBytes, Request: new(messages.Request)}, s.now)
	}
	s.expect("refused f too_many_in_flight")
}

func TestLeavingAnswersWhatIsInFlightFirst(t *testing.T) {
	s := play(t, Budgets{})
	for _, id := range []string{"a", "b"} {
		s.submit(id, "")
		s.Flush()
	}
	s.Leave(&frames.Closure{Code: frames.GoingAway})
	s.submit("c", "")
	s.say("not JSON")
	s.accept(0)
	s.expect("refused c unavailable, accepted a")
	s.Hurry()
	s.expect("refused b timed_out, close 1001")
}

func TestASlowReaderLosesStatisticsAndNoEvent(t *testing.T) {
	s := play(t, Budgets{Queue: 6})
	s.end = 7
	s.say(`{"type":"subscribe","id":"s","payload":{"after":"1"}}`)
	s.settle()
	s.say(`{"type":"watch"}`)
	s.say(`{"type":"ping","id":"p"}`)
	equal(t, s.link.Queue.Status(), QueueStatus{Depth: 4, Limit: 6, Peak: 4, Written: 1, Dropped: 1, Overflows: 1, Paused: true})
	s.expect("subscribed s 1, event 2, event 3, pong p")
	s.expect("event 4, event 5, event 6")
	s.expect("event 7, caught_up s 7")
	s.end++
	s.wake()
	s.expect("event 8")
	s.end++
	s.wake()
	s.say(`{"type":"unsubscribe","id":"u"}`)
	s.expect("unsubscribed u")
	equal(t, s.following, 0)
}

func TestAClientThatDoesNotReadIsNotRead(t *testing.T) {
	s := play(t, Budgets{Queue: 1})
	s.say(`{"type":"ping","id":"1"}`)
	heard := make(chan struct{})
	go func() {
		defer close(heard)
		s.say(`{"type":"ping","id":"2"}`)
	}()
	for s.link.Queue.Status().Overflows == 0 {
		runtime.Gosched()
	}
	s.expect("pong 1")
	<-heard
	s.expect("pong 2")
}

func TestAStreamThatCannotGoOnSaysSo(t *testing.T) {
	for failure, want := range map[error]string{actors.ErrCursorGone: "error s cursor_gone", errors.New("no store"): "close 1013"} {
		s := play(t, Budgets{})
		s.failure = failure
		s.say(`{"type":"subscribe","id":"s"}`)
		s.expect(want)

		s = play(t, Budgets{})
		s.say(`{"type":"subscribe","id":"s"}`)
		s.expect("subscribed s 0, caught_up s 0")
		s.failure = failure
		s.wake()
		s.expect(want)
		equal(t, s.following, 0)
	}
}

func TestHeartbeatsAndStatisticsKeepTime(t *testing.T) {
	s := play(t, Budgets{})
	s.say(`{"type":"watch","id":"w"}`)
	equal(t, s.pass(time.Second), time.Second)
	s.say(`{"type":"unwatch"}`)
	equal(t, s.pass(time.Second), 13*time.Second)
	s.expect("stats w, stats w")
	s.pass(13 * time.Second)
	s.expect("heartbeat")
}
