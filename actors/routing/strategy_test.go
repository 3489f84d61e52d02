package routing_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/messages"
)

func route(strategy messages.Strategy, providers ...messages.ProviderName) messages.Route {
	return messages.Route{Providers: providers, Strategy: strategy}
}

// orderOf spells a plan, such as "bac".
func orderOf(r *routing.Router, q *routing.Query) string {
	plan, verdict := r.Plan(q)
	if verdict != routing.Routed {
		return string(verdict)
	}
	var order strings.Builder
	for _, name := range plan.Route.Providers {
		order.WriteString(string(name))
	}
	return order.String()
}

func ordersOf(r *routing.Router, q *routing.Query, n int) map[string]int {
	counts := map[string]int{}
	for range n {
		counts[orderOf(r, q)]++
	}
	return counts
}

func TestWeightedSharesAreExactAndSoAreTheSecondChoices(t *testing.T) {
	r := router(routing.Rule{Route: route(messages.Weighted, "d", "a", "b", "c"), Weights: map[messages.ProviderName]int{"a": 3, "b": 2, "c": 1}})
	var firsts string
	for range 6 {
		firsts += orderOf(r, query("9991"))[:1]
	}
	equal(t, firsts, "abacba")
	equal(t, ordersOf(r, query("9991"), 360), map[string]int{"abcd": 120, "acbd": 60, "bacd": 90, "bcad": 30, "cabd": 36, "cbad": 24})
}

func TestALongMessageTakesOneTurn(t *testing.T) {
	r, q := router(routing.Rule{Route: route(messages.Weighted, "a", "b")}), query("9991")
	var leaders []string
	for range 2 {
		q.Content.Piece = messages.Piece{Index: 1, Of: 2}
		leaders = append(leaders, orderOf(r, q))
		q.Content.Piece.Index = 2
		r.Plan(q)
	}
	equal(t, leaders, []string{"ab", "ba"})
}

func TestCheapestPutsThoseWithNoCostLast(t *testing.T) {
	r := routing.NewRouter(routing.Config{
		Rules: []routing.Rule{{Route: route(messages.Cheapest, "a", "b", "c")}},
		Costs: map[messages.ProviderName]*numbering.Destinations[messages.Money]{
			"b": numbering.NewDestinations(map[string]messages.Money{"default": 5}),
			"c": numbering.NewDestinations(map[string]messages.Money{"9991": 0, "9992": 5}),
		},
	})
	equal(t, []string{orderOf(r, query("9991")), orderOf(r, query("9992")), orderOf(r, query("9993"))}, []string{"cba", "bca", "bac"})
}

// study feeds a router's Trust from real transitions.
type study struct {
	*routing.Router
	*routing.Query
	trust *routing.Trust
}

type step func(*commitment.Draft)

func newStudy(route messages.Route) *study {
	trust := routing.NewTrust()
	return &study{routing.NewRouter(routing.Config{Rules: []routing.Rule{{Route: route}}, Trust: trust}), query("9991"), trust}
}

// live takes a message through a provider, with a gap before each step.
func (s *study) live(provider messages.ProviderName, gap time.Duration, steps ...step) {
	terms := new(commitment.Terms)
	d := terms.Open(messages.SourceID{}, s.Request, route(messages.Failover, provider, "other"), 1, s.Now)
	d.RouteTo(provider, 1)
	for _, step := range steps {
		old := d.Message
		s.Now = s.Now.Add(gap)
		d = terms.Edit(old, s.Now)
		step(&d)
		s.trust.Observe(old, d.Message, s.Now)
	}
}

func (s *study) repeat(n int, provider messages.ProviderName, gap time.Duration, steps ...step) {
	for range n {
		s.live(provider, gap, steps...)
	}
}

func (s *study) orders(n int) map[string]int { return ordersOf(s.Router, s.Query, n) }

func answer(v messages.Verdict) step {
	return func(d *commitment.Draft) {
		d.Answer(&messages.Answer{Message: d.Message, Verdict: v, Of: 1, Code: "0x45"})
	}
}

func receipt(state messages.State) step {
	return func(d *commitment.Draft) { d.Report(0, &messages.Receipt{State: state}) }
}

var taken, delegated, delivered = answer(messages.Taken), answer(messages.Delegate), receipt(messages.Delivered)

func TestOnlyAProvidersOwnFaultsCount(t *testing.T) {
	for name, c := range map[string]struct {
		steps  []step
		faults uint64
	}{
		"delegation":      {[]step{delegated, func(d *commitment.Draft) { d.RouteTo("other", 1) }}, 1},
		"temporary error": {[]step{answer(messages.Retry)}, 1},
		"in doubt":        {[]step{answer(messages.Resend)}, 1},
		"no receipt":      {[]step{taken, (*commitment.Draft).Lapse}, 1},
		"delivered":       {[]step{taken, delivered}, 0},
		"undeliverable":   {[]step{taken, receipt(messages.Failed)}, 0},
		"handset off":     {[]step{taken, receipt(messages.Expired)}, 0},
		"bad number":      {[]step{answer(messages.Reject)}, 0},
		"throttled":       {[]step{answer(messages.Defer), (*commitment.Draft).Lapse}, 0},
		"our restart":     {[]step{answer(messages.Recover)}, 0},
		"and giving up":   {[]step{answer(messages.GiveUp)}, 0},
	} {
		s := newStudy(route(messages.Failover, "a"))
		s.live("a", 100*time.Hour, c.steps...)
		equal(t, []any{name, s.Explain(s.Query).Providers[0].Faults}, []any{name, c.faults})
	}
}

func TestAnUntrustedProviderIsSkippedProbedAndCleared(t *testing.T) {
	s := newStudy(route(messages.Failover, "a", "b"))
	s.repeat(100, "a", 0, delegated)
	equal(t, s.orders(1), map[string]int{"ab": 1})
	s.MinTrust = 0.8
	equal(t, s.Explain(s.Query).Providers[1].Skipped, true)
	equal(t, s.orders(200), map[string]int{"b": 198, "ab": 2})
	s.Country = "GR"
	equal(t, s.orders(2), map[string]int{"ab": 2})
	s.Country = ""
	for range 14 {
		s.Now = s.Now.Add(5 * time.Second)
		equal(t, s.orders(3), map[string]int{"ab": 1, "b": 2})
		s.live("a", 0, taken, delivered)
	}
	equal(t, s.orders(3), map[string]int{"ab": 3})
}

func TestWithNobodyTrustedOnlyProbesPassUntilDistrustFades(t *testing.T) {
	s := newStudy(route(messages.Failover, "a"))
	s.repeat(100, "a", 0, delegated)
	s.MinTrust = 0.5
	equal(t, s.orders(100), map[string]int{"untrusted": 99, "a": 1})
	s.Content.Piece = messages.Piece{Index: 1, Of: 2}
	equal(t, s.orders(100), map[string]int{"untrusted": 100})
	s.Now = s.Now.Add(30 * time.Minute)
	equal(t, s.orders(100), map[string]int{"a": 100})
}

func TestBestFollowsAClearLeadAndExplores(t *testing.T) {
	s := newStudy(route(messages.Best, "a", "b", "c"))
	equal(t, s.Learns(), true)
	s.live("a", 3*time.Second, taken, delivered)
	s.live("b", 2*time.Second, taken, delivered)
	equal(t, s.orders(100), map[string]int{"abc": 98, "bac": 1, "cab": 1})
	s.repeat(20, "a", 9*time.Second, taken, delivered)
	equal(t, s.orders(10), map[string]int{"bac": 10})
	s.repeat(30, "b", time.Second, taken) // and no receipt
	equal(t, s.orders(10), map[string]int{"abc": 10})
	s.repeat(10, "a", time.Second, delegated)
	equal(t, s.orders(10), map[string]int{"cab": 10})
}

func TestPlansMayBeMadeWhileOutcomesArrive(t *testing.T) {
	s := newStudy(route(messages.Best, "a", "b"))
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			q := query("9991")
			q.MinTrust = 0.5
			ordersOf(s.Router, q, 200)
			s.Explain(q)
		})
	}
	s.repeat(200, "a", 0, delegated)
	group.Wait()
	equal(t, s.trust.Scores()[0].Faults, 200)
}

var strategies = []messages.Strategy{messages.Failover, messages.Weighted, messages.Cheapest, messages.Best}

func judged(strategy messages.Strategy) *study {
	s := newStudy(route(strategy, "a", "b", "c"))
	s.live("a", time.Second, delegated)
	s.live("b", time.Second, taken, delivered)
	s.MinTrust = 0.5
	return s
}

func TestAPlanAllocatesNothing(t *testing.T) {
	for _, strategy := range strategies {
		s := judged(strategy)
		s.orders(200)
		equal(t, []any{strategy, testing.AllocsPerRun(100, func() { s.Plan(s.Query) })}, []any{strategy, 0.0})
	}
}

func BenchmarkStrategiesWithTrust(b *testing.B) {
	for _, strategy := range strategies {
		b.Run(string(strategy), func(b *testing.B) {
			for s := judged(strategy); b.Loop(); {
				s.Plan(s.Query)
			}
		})
	}
}
