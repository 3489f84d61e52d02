//go:build unix

package test

import (
	"context"
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"
	"github.com/rs/zerolog"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/embedded"
	"github.com/baton/baton/persistence/postgres"
	"github.com/baton/baton/persistence/postgres/pgtest"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/providers/smppclient"
)

// credit is what a worker with one bind has granted, and so what nothing can overtake.
const credit = 2 * window

func unreported(r *messages.Request) { r.Return = messages.Return{} }

func tomorrow(r *messages.Request) { r.SendAt = messages.At(time.Now().Add(24 * time.Hour)) }

func atPriority(p messages.Priority) func(*messages.Request) {
	return func(r *messages.Request) { r.Priority = p }
}

func ofAccount(name messages.AccountName) func(*messages.Request) {
	return func(r *messages.Request) { r.Account = name }
}

func onLane(name messages.LaneName) func(*messages.Request) {
	return func(r *messages.Request) { r.Lane = name }
}

// withhold makes the carrier answer nothing until release, so that the gateway's credit is used up and its queues fill.
func (c *carrier) withhold() (release func()) {
	before := len(c.submits.all())
	c.always(simulator.Verdict{NoAnswer: true})
	return func() {
		c.mu.Lock()
		unanswered := c.submits.all()[before:]
		c.verdict = nil
		c.mu.Unlock()
		for _, s := range unanswered {
			c.Answer(s, simulator.Verdict{})
		}
	}
}

// turnOf waits for the submit to a number, and returns how many came before it.
func (c *carrier) turnOf(t *testing.T, to int) (turn int) {
	t.Helper()
	c.submits.until(t, "a submit to "+number(to), func(submits []*simulator.Submit) bool {
		turn = slices.IndexFunc(submits, func(s *simulator.Submit) bool { return s.To.Value == number(to) })
		return turn >= 0
	})
	return turn
}

// occupy uses up the carrier's credit with messages to numbers from 900,000 on.
func (w *world) occupy() (release func()) {
	w.t.Helper()
	release = w.carrier.withhold()
	last := w.sendMany(900_000, credit, unreported)[credit-1]
	eventually(w.t, "the credit to be used", func() bool { return w.message(last).Stage == messages.Routed })
	return release
}

func TestHigherPrioritiesGoFirst(t *testing.T) {
	w := newWorld(t).start()
	release := w.occupy()
	for p := range messages.MaxPriority + 1 {
		w.sendMany(int(messages.MaxPriority-p)*10, 10, unreported, atPriority(p))
	}
	release()
	for i := range 40 {
		equal(t, "turn", w.carrier.turnOf(t, i), credit+i)
	}
}

func TestAccountsTakeTurnsHoweverManyQueuesTheyHave(t *testing.T) {
	w := newWorld(t)
	w.withBackup().RefuseBinds(data.ESME_RSYSERR)
	direct := routing.Rule{ToPrefix: []string{number(100)[:9]}, Route: messages.Route{Providers: []messages.ProviderName{"carrier"}, Strategy: messages.Failover}}
	w.config.Routes = slices.Insert(w.config.Routes, 0, direct)
	release := w.start().occupy()
	w.sendMany(0, 200, unreported)
	w.sendMany(1000, 50, unreported, ofAccount("other"))
	release()
	first := w.carrier.turnOf(t, 1000)
	for i := range 50 {
		equal(t, "the other account's turn", w.carrier.turnOf(t, 1000+i), first+2*i)
	}
	if first > credit+1 || w.carrier.turnOf(t, 100) > credit+3 {
		t.Errorf("the other account began at %d, and the first one's second queue at %d", first, w.carrier.turnOf(t, 100))
	}
}

func TestACodeOvertakesItsOwnAccountsCampaign(t *testing.T) {
	w := newWorld(t).start()
	release := w.occupy()
	w.sendMany(0, 5000, unreported) // more than a queue keeps in memory
	w.send(5000, atPriority(3))
	release()
	equal(t, "the code's turn", w.carrier.turnOf(t, 5000), credit)
}

func TestACodeOvertakesACampaignThatIsStillBeingSubmitted(t *testing.T) {
	const batches, code = 8, 800_000
	w := newWorld(t)
	w.config.Lanes = []gate.Lane{{Name: "codes", Priority: 3}}
	release := w.start().occupy()
	var answered tally[int]
	var admissions []*messages.Admission
	prepare := func(first, n int, changes ...func(*messages.Request)) {
		a := &messages.Admission{Answer: func([]messages.Decision) { answered.add(first) }}
		for i := range n {
			a.Requests = append(a.Requests, w.request(first+i, changes...))
		}
		admissions = append(admissions, a)
	}
	for batch := range batches {
		prepare(batch*1000, 1000, unreported)
	}
	prepare(code, 1, onLane("codes"))
	_, resume := w.store.stall(func(*persistence.Batch) bool { return true })
	for _, a := range admissions {
		w.Admit(a)
	}
	resume()
	order := answered.await(t, batches+1)
	if turn := slices.Index(order, code); turn > 3 || !slices.IsSorted(slices.Delete(slices.Clone(order), turn, turn+1)) {
		t.Errorf("admitted in the order %v", order)
	}
	release()
	equal(t, "the code's turn", w.carrier.turnOf(t, code), credit)
}

func TestScheduledMessagesLeaveByTheirTimeAndNeverEarly(t *testing.T) {
	w := newWorld(t).start()
	release := w.occupy()
	far, due := w.send(9, tomorrow), time.Now().Add(500*time.Millisecond).Truncate(time.Microsecond)
	requests := make([]*messages.Request, 3)
	for i := range requests {
		requests[i] = w.request(i, func(r *messages.Request) { r.SendAt = messages.At(due.Add(time.Duration(2-i) * time.Millisecond)) })
	}
	scheduled := w.message(must(w.Submit(t.Context(), requests, ""))[2].ID).Place.Queue.Kind() == messages.DeferredQueue
	release()
	for i, s := range w.carrier.submits.await(t, credit+3)[credit:] {
		if s.At.Before(due) || scheduled && s.To.Value != number(2-i) { // on a slow machine they may have come too late to be scheduled
			t.Errorf("submit %d went to %s, %v after the first was due", i, s.To.Value, s.At.Sub(due))
		}
	}
	equal(t, "tomorrow's", w.message(far).Stage, messages.Pending)
}

func TestAHugeBacklogExpiresUnsentAndWhatIsBehindItGoes(t *testing.T) {
	const backlog = 5000 // more than a queue keeps in memory, and than one sweep takes
	for _, carrier := range []string{"stalled", "back"} {
		t.Run(carrier, func(t *testing.T) {
			w := newWorld(t).start()
			release := w.occupy()
			ids := w.sendMany(0, backlog, unreported, func(r *messages.Request) { r.Validity = time.Millisecond })
			w.send(backlog)
			if carrier == "stalled" {
				w.awaitState(ids[backlog-1], messages.Expired)
			}
			release()
			equal(t, "the turn of the message behind", w.carrier.turnOf(t, backlog), credit)
			w.awaitEmpty()
			for _, id := range ids {
				equal(t, "history", w.history(id), "queued expired:validity_elapsed")
			}
		})
	}
}

func TestADeadProvidersBacklogIsNotInAnothersWay(t *testing.T) {
	w := newWorld(t)
	dead := w.withBackup()
	dead.RefuseBinds(data.ESME_RSYSERR)
	w.routeTo("carrier")
	toDead := routing.Rule{ToPrefix: []string{number(0)[:7]}, Route: messages.Route{Providers: []messages.ProviderName{"backup"}, Strategy: messages.Failover}}
	w.config.Routes = slices.Insert(w.config.Routes, 0, toDead)
	stuck := w.start().sendMany(0, 5000, unreported, atPriority(3))
	touched, _ := w.store.stall(changes(func(c persistence.Change) bool { return c.New.Priority == 3 }))
	w.sendMany(10_000, 200, unreported)
	for i := range 200 {
		equal(t, "turn", w.carrier.turnOf(t, 10_000+i), i)
	}
	equal(t, "commits spent on the backlog", len(touched.all()), 0)
	equal(t, "its first message", w.history(stuck[0]), "queued")
}

var benchBacklog = flag.Int("backlog", 10_000, "the messages that BenchmarkUrgentBehindABacklog keeps waiting")

// BenchmarkUrgentBehindABacklog sends priority-3 messages, one at a time, past their own account's backlog to a carrier
// that takes 1,000 a second. It reports how many submits reached the carrier between the call and the message, and the
// time beyond what the first of them took, up to the worker's credit.
//
//	go test ./test -run - -bench UrgentBehind -benchtime 100x -backlog 1000000
func BenchmarkUrgentBehindABacklog(b *testing.B) {
	b.Run("embedded", func(b *testing.B) {
		benchUrgent(b, actors.Config{Store: must(embedded.Open(b.TempDir(), zerolog.Nop()))})
	})
	b.Run("postgres", func(b *testing.B) {
		store := must(postgres.Open(b.Context(), pgtest.URL(b), zerolog.Nop()))
		benchUrgent(b, actors.Config{Store: store, Membership: store})
	})
}

func benchUrgent(b *testing.B, config actors.Config) {
	defer config.Store.Close()
	var arrivals tally[time.Time]
	codes := make(chan int, 1)
	carrier := simulator.Start(listen(), simulator.Options{OnSubmit: func(s *simulator.Submit) simulator.Verdict {
		if arrivals.add(s.At); s.From.Value == "Code" {
			codes <- len(arrivals.all()) - 1
		}
		return simulator.Verdict{}
	}})
	defer carrier.Close()
	config.Accounts = []accounts.Account{{Name: "app"}}
	config.Routes = []routing.Rule{{Route: messages.Route{Providers: []messages.ProviderName{"carrier"}, Strategy: messages.Failover}}}
	config.Destinations = []worker.Destination{{Name: "carrier", TPS: 1000, Provider: smppclient.New(smppclient.Config{Address: carrier.Addr(), SystemID: "gw", Window: window})}}
	g := actors.New(config)
	g.Start()
	defer g.Shutdown(0, 0)

	submitted := 0
	submit := func(from string, priority messages.Priority, n int) {
		submitCampaign(b, g, messages.Request{Account: "app", From: must(messages.ParseSender(from)), Priority: priority}, submitted, n)
		submitted += n
	}
	var ahead, beyond []float64
	for b.Loop() {
		b.StopTimer()
		for submitted-len(arrivals.all()) < *benchBacklog+credit {
			submit("Shop", 0, 1000)
		}
		b.StartTimer()
		called, first := time.Now(), len(arrivals.all())
		submit("Code", messages.MaxPriority, 1)
		turn := <-codes
		at := append([]time.Time{called}, arrivals.all()[first:turn+1]...)
		ahead = append(ahead, float64(turn-first))
		beyond = append(beyond, at[len(at)-1].Sub(at[min(turn-first, credit)]).Seconds()*1000)
	}
	for unit, values := range map[string][]float64{"submits-ahead": ahead, "ms-beyond-credit": beyond} {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], "median-"+unit)
		b.ReportMetric(values[len(values)-1], "max-"+unit)
	}
}

func submitCampaign(b *testing.B, g *actors.Gateway, r messages.Request, first, n int) {
	requests := make([]*messages.Request, n)
	for i := range requests {
		r.To, r.Content = must(messages.ParseRecipient(number(first+i))), messages.TextContent("Everything is half price today")
		requests[i] = new(r)
	}
	for _, d := range must(g.Submit(context.Background(), requests, "")) {
		if d.Refusal != nil {
			b.Fatal(d.Refusal)
		}
	}
}
