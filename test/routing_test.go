//go:build unix

package test

import (
	"testing"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers/simulator"
)

// refusing is an answer that calls for another provider.
var refusing = simulator.Verdict{Status: data.ESME_RSUBMITFAIL}

func (c *carrier) count() int { return len(c.submits.all()) }

// routeBy gives the world a backup, and one rule over both providers.
func (w *world) routeBy(strategy messages.Strategy) (*routing.Rule, *carrier) {
	backup := w.withBackup()
	w.config.Routes[0].Route.Strategy = strategy
	return &w.config.Routes[0], backup
}

// startBound waits until the coordinator uses both providers, since one that is still binding loses its traffic to the other.
func (w *world) startBound() *world {
	const only = "only "
	for _, name := range []messages.ProviderName{"carrier", "backup"} {
		rule := routing.Rule{Labels: []string{only + string(name)}, Route: messages.Route{Providers: []messages.ProviderName{name}}}
		w.config.Routes = append([]routing.Rule{rule}, w.config.Routes...)
	}
	w.start()
	for _, rule := range w.config.Routes[:2] {
		// Its country is not the tests', so it leaves their scores alone. The number is from a range kept for fiction.
		w.hook.expect(w.t, "delivered", w.send(0, func(r *messages.Request) {
			r.Label, r.To = rule.Labels[0], numbering.International("447700900123")
		}))
	}
	return w
}

// shares sends n messages, and counts them by the provider that delivered.
func (w *world) shares(first, n int) map[messages.ProviderName]int {
	ids := w.sendMany(first, n)
	w.hook.expect(w.t, "delivered", ids...)
	counts := map[messages.ProviderName]int{}
	for _, id := range ids {
		counts[w.message(id).Provider]++
	}
	return counts
}

func (w *world) trustIn(provider messages.ProviderName) routing.Score {
	for _, s := range w.Trust() {
		if s.Provider == provider && s.Country == "" {
			return s
		}
	}
	return routing.Score{}
}

func (w *world) awaitFaults(provider messages.ProviderName, n uint64) {
	w.t.Helper()
	eventually(w.t, "the faults to count", func() bool { return w.trustIn(provider).Faults >= n })
}

func TestWeightedSharesHoldAndADeadProvidersShareSpreads(t *testing.T) {
	w := newWorld(t)
	rule, _ := w.routeBy(messages.Weighted)
	dead := newCarrier(t)
	dead.RefuseBinds(data.ESME_RSYSERR)
	w.config.Destinations = append(w.config.Destinations, dead.destination("dead"))
	rule.Route.Providers = append(rule.Route.Providers, "dead")
	rule.Weights = map[messages.ProviderName]int{"carrier": 3, "backup": 1, "dead": 4}
	shares := w.startBound().shares(0, 80)
	equal(t, "the carrier's", shares["carrier"], 60)
	equal(t, "the backup's", shares["backup"], 20)
}

func TestCheapestGoesByDestinationAndRecordsTheCost(t *testing.T) {
	w := newWorld(t)
	w.routeBy(messages.Cheapest)
	w.config.Costs = map[messages.ProviderName]*numbering.Destinations[messages.Money]{
		"carrier": numbering.NewDestinations(map[string]messages.Money{numbering.Default: 20}),
		"backup":  numbering.NewDestinations(map[string]messages.Money{number(1): 10, number(2): 30}),
	}
	ids := w.startBound().sendMany(1, 3)
	w.hook.expect(t, "delivered", ids...)
	for i, provider := range []messages.ProviderName{"backup", "carrier", "carrier"} {
		equal(t, "provider", w.message(ids[i]).Provider, provider)
		equal(t, "cost", w.message(ids[i]).Cost, []messages.Money{10, 20, 20}[i])
	}
}

func TestBestLeavesAProviderThatRefuses(t *testing.T) {
	w := newWorld(t)
	w.routeBy(messages.Best)
	w.startBound().carrier.always(refusing)
	equal(t, "delegated", w.shares(0, 15)["backup"], 15)
	w.awaitFaults("carrier", 15)
	equal(t, "the backup's", w.shares(100, 50)["backup"], 50)
	equal(t, "submits: the first, those refused, and one to explore", w.carrier.count(), 1+15+1)
}

func TestDelegationDoesNotLoop(t *testing.T) {
	w := newWorld(t)
	_, backup := w.routeBy(messages.Weighted)
	w.startBound().carrier.always(refusing)
	backup.always(refusing)
	w.hook.expect(t, "rejected", w.sendMany(0, 4)...)
	w.awaitEmpty()
	equal(t, "submits to the carrier", w.carrier.count(), 1+4)
	equal(t, "submits to the backup", backup.count(), 1+4)
}

func TestAMessagePartlySentIsNotDelegated(t *testing.T) {
	w := newWorld(t)
	_, backup := w.routeBy(messages.Failover)
	w.startBound().carrier.decide(func(s *simulator.Submit) (v simulator.Verdict) {
		if s.N > 2 {
			return refusing
		}
		return v
	})
	id := w.send(1, threeParts)
	w.hook.expect(t, "failed", id)
	equal(t, "attempts", len(w.message(id).Attempts), 1)
	equal(t, "submits to the backup", backup.count(), 1)
}

func TestAnUntrustedProviderIsSkippedProbedAndRecovers(t *testing.T) {
	const minTrust = 0.89
	w := newWorld(t)
	w.routeBy(messages.Failover)
	w.config.Lanes = []gate.Lane{{Name: messages.DefaultLane, MinTrust: minTrust}}
	w.startBound().carrier.always(refusing)
	w.shares(0, 2)
	w.awaitFaults("carrier", 2)

	w.carrier.always(simulator.Verdict{})
	if probes := w.shares(100, 100)["carrier"]; probes < 1 || probes > 10 {
		t.Fatalf("%d of 100 messages went to the untrusted provider", probes)
	}
	eventually(t, "the probes to clear it", func() bool {
		w.hook.expect(t, "delivered", w.sendMany(200, 100)...)
		return w.trustIn("carrier").Trust >= minTrust
	})
	equal(t, "the carrier's", w.shares(300, 20)["carrier"], 20)
}

func TestALaneRefusesWhenItTrustsNoProvider(t *testing.T) {
	w := newWorld(t)
	w.config.Lanes = []gate.Lane{{Name: "otp", MinTrust: 0.99}}
	w.start().carrier.always(simulator.Verdict{Drop: true})
	w.send(1)
	w.awaitFaults("carrier", 1)
	otp := func(r *messages.Request) { r.Lane = "otp" }
	decisions := must(w.Submit(t.Context(), []*messages.Request{w.request(2, otp), w.request(3, otp)}, ""))
	if refusal := decisions[1].Refusal; refusal == nil || refusal.Code != messages.UntrustedRoute { // the first may be a probe
		t.Fatalf("got %v", refusal)
	}
	w.send(4)
}

func TestRewrittenAddressesReachTheWireAndReceiptsStillMatch(t *testing.T) {
	w := newWorld(t)
	w.config.Routes[0].Recipient = routing.WithZeros
	w.config.Routes[0].Sender = routing.SenderRewrite{
		Map: map[string]messages.Address{"bank": must(messages.ParseSender("MyBank"))},
		Set: []messages.Address{numbering.International("99955501"), numbering.International("99955502")},
	}
	bank := func(r *messages.Request) { r.From = must(messages.ParseSender("Bank")) }
	w.start().hook.expect(t, "delivered", w.send(1, bank))
	w.hook.expect(t, "delivered", w.send(2, piece(1, 2)), w.send(2, piece(2, 2)))
	submits := w.carrier.submits.all()
	equal(t, "the sender", submits[0].From, messages.Address{Value: "MyBank", TON: messages.TONAlphanumeric})
	equal(t, "the recipient", submits[0].To.Value, "00"+number(1))
	equal(t, "the pool", submits[1].From.String()[:8], "+9995550")
	equal(t, "the second piece's sender", submits[2].From, submits[1].From)
}

func TestTheLastProvidersRefusalCostsItTrustAndABadNumberDoesNot(t *testing.T) {
	w := newWorld(t)
	w.config.Lanes = []gate.Lane{{Name: messages.DefaultLane, MinTrust: 0.1}}
	w.carrier.always(simulator.Verdict{Status: data.ESME_RINVDSTADR})
	w.start().hook.expect(t, "rejected", w.send(1))
	w.carrier.always(refusing)
	w.hook.expect(t, "rejected", w.send(2))
	w.carrier.always(simulator.Verdict{})
	w.hook.expect(t, "delivered", w.send(3))
	equal(t, "faults", w.trustIn("carrier").Faults, 1)
}
