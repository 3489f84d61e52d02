package admin

import (
	"context"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/actors/telemetry"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/messages"
)

const (
	scrapesAtOnce = 4

	// creditWithin keeps a stalled store from failing the very scrape that would show it.
	creditWithin = time.Second

	million = 1e6 // microseconds in a second, and Money in a unit of currency
)

// Collector is a source of metrics.
type Collector = prometheus.Collector

func (a api) metrics() echo.HandlerFunc {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{a}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(a.Metrics...)
	return echo.WrapHandler(promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: scrapesAtOnce, ErrorHandling: promhttp.ContinueOnError}))
}

// collector reads the gateway's plain counters when it is scraped.
type collector struct{ api }

// Describe sends nothing, which makes the collector unchecked: it cannot be run before the gateway has started.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	s := scrape{api: c.api, out: out, Reading: c.gateway.Counters().Read(), backlog: c.gateway.Counters().Backlog()}
	for _, account := range c.gateway.Accounts().All() {
		if s.names = append(s.names, account.Name); account.Prepaid {
			s.prepaid = append(s.prepaid, account.Name)
		}
	}
	for _, part := range []func(){s.node, s.accounts, s.connections, s.credit, s.returns, s.lanes, s.providers, s.binds, s.trust, s.actors} {
		part()
	}
}

type scrape struct {
	api
	telemetry.Reading
	out            chan<- prometheus.Metric
	backlog        telemetry.Backlog
	names, prepaid []messages.AccountName
}

func (s *scrape) put(m metric, value float64, labels ...string) {
	s.out <- prometheus.MustNewConstMetric(m.desc, m.kind, value, labels...)
}

func (s *scrape) count(m metric, n int64, labels ...string) { s.put(m, float64(n), labels...) }

func (s *scrape) flag(m metric, set bool, labels ...string) {
	if set {
		s.put(m, 1, labels...)
	} else {
		s.put(m, 0, labels...)
	}
}

func (s *scrape) histogram(m metric, h *telemetry.Histogram, bounds []int64, perUnit float64, labels ...string) {
	buckets, count := make(map[float64]uint64, len(bounds)), uint64(0)
	for i, bound := range bounds {
		count += h.Buckets[i]
		buckets[float64(bound)/perUnit] = count
	}
	s.out <- prometheus.MustNewConstHistogram(m.desc, count+h.Buckets[len(bounds)], h.Sum/perUnit, buckets, labels...)
}

// finals leaves out the rare states until they happen, since they would be most of the series.
func (s *scrape) finals(m metric, f telemetry.Finals, name string) {
	for i, n := range f {
		if state := messages.State(i); n > 0 || state == messages.Delivered || state == messages.Failed {
			s.count(m, n, name, state.String())
		}
	}
}

func (s *scrape) node() {
	s.put(info, 1, s.Version, string(s.gateway.Name()))
	s.flag(ready, len(s.gateway.Problems()) == 0)
	for kind, rows := range s.backlog.Kinds {
		s.count(queueDepth, rows, string(kind))
	}
	s.histogram(commitSeconds, &s.Commits.Took, telemetry.CommitBounds, million)
	s.histogram(commitUnits, &s.Commits.Units, telemetry.UnitBounds, 1)
	s.count(commitConflicts, s.Commits.Dropped)
	for _, o := range s.gateway.Observers() {
		s.count(observerDropped, o.Dropped, o.Name)
	}
}

// accounts keeps the counts of one that a reload has removed, whose messages may still be finishing.
func (s *scrape) accounts() {
	for _, name := range s.names {
		include(s.Accounts, name)
	}
	for name, a := range s.Accounts {
		s.count(admitted, a.Admitted, string(name))
		s.count(admittedParts, a.Parts, string(name))
		s.count(inbound, a.Inbound, string(name))
		s.count(accountBacklog, s.backlog.Accounts[name], string(name))
		s.finals(finished, a.Finished, string(name))
	}
	for r, n := range s.Refusals {
		s.count(refused, n, string(r.Account), string(r.Step), string(r.Code))
	}
}

// include gives a name that has had no traffic its zeros, so that its first message shows as an increase.
func include[Name comparable, Counts any](counts map[Name]Counts, name Name) {
	if _, there := counts[name]; !there {
		counts[name] = *new(Counts)
	}
}

func (s *scrape) connections() {
	for _, a := range s.gateway.Clients(s.names) {
		open := map[cluster.Via]int64{cluster.SMPP: 0, cluster.WebSocket: 0}
		for _, sighting := range a.Sightings {
			open[sighting.Via] += int64(sighting.Count)
		}
		for via, n := range open {
			s.count(connections, n, string(a.Account), string(via))
		}
	}
}

func (s *scrape) credit() {
	if len(s.prepaid) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), creditWithin)
	defer cancel()
	balances, _ := s.gateway.Balances(ctx, s.prepaid...) // none, when the store fails; baton_ready says so
	for i, balance := range balances {
		s.put(credit, float64(balance)/million, string(s.prepaid[i]))
	}
}

func (s *scrape) returns() {
	via := map[messages.QueueKind]string{messages.CallbackQueue: "http", messages.DeliverQueue: "smpp"}
	for way, r := range s.Returns {
		account := string(way.Account)
		s.count(callbacks, r.Acknowledged.Load(), account, via[way.Kind], "acknowledged")
		s.count(callbacks, r.Failed.Load(), account, via[way.Kind], "failed")
		s.count(callbacksExpired, r.Expired.Load(), account, via[way.Kind])
		include(s.backlog.Outbox, way)
	}
	for way, n := range s.backlog.Outbox {
		s.count(callbacksWaiting, n, string(way.Account), via[way.Kind])
	}
}

func (s *scrape) lanes() {
	for _, lane := range s.gateway.Lanes() {
		s.flag(lanePaused, lane.PausedNow, string(lane.Name))
		include(s.Lanes, lane.Name)
	}
	for name, lane := range s.Lanes {
		s.count(laneAdmitted, lane.Admitted, string(name))
		s.finals(laneFinished, lane.Finished, string(name))
	}
}

func (s *scrape) providers() {
	for _, post := range s.gateway.Providers() {
		include(s.Providers, post.Name)
		for outcome, n := range post.Traffic.Submits() {
			s.count(submits, n, string(post.Name), outcome)
		}
	}
	for name, p := range s.Providers {
		s.finals(providerFinished, p.Finished, string(name))
		s.histogram(toCarrier, &p.ToCarrier, telemetry.LatencyBounds, million, string(name))
		s.histogram(toReceipt, &p.ToReceipt, telemetry.LatencyBounds, million, string(name))
		s.count(unmatchedReceipts, p.Unmatched, string(name))
		s.count(unclaimedInbound, p.Unclaimed, string(name))
	}
}

func (s *scrape) binds() {
	for _, p := range s.describeProviders() {
		name, up, standby := string(p.Name), countIn(p.Binds, supervision.Running), countIn(p.Binds, worker.Standby)
		s.count(binds, int64(up), name, "up")
		s.count(binds, int64(standby), name, "standby")
		s.count(binds, int64(len(p.Binds)-up-standby), name, "down")
		s.flag(providerPaused, p.Paused, name)
		s.flag(providerHeld, p.State == worker.Held, name)
		s.count(providerBacklog, p.Queued, name)
		s.count(receipts, p.Receipts, name)
		s.count(providerInbound, p.Inbound, name)
	}
}

// trust has no country label, since clients choose the countries.
func (s *scrape) trust() {
	lowest := map[messages.ProviderName]float64{}
	for _, post := range s.gateway.Providers() {
		lowest[post.Name] = 1
	}
	for _, score := range s.gateway.Trust() {
		if least, configured := lowest[score.Provider]; configured {
			lowest[score.Provider] = min(least, score.Trust)
		}
	}
	for name, least := range lowest {
		s.put(trust, least, string(name))
	}
}

// actors go by kind, since a path may hold a client's address or a callback's host.
func (s *scrape) actors() {
	type sums struct{ live, mailbox, holding int }
	kinds, failures := map[supervision.Kind]sums{}, s.gateway.Failures()
	var visit func(supervision.Node)
	visit = func(n supervision.Node) {
		sum := kinds[n.Kind]
		kinds[n.Kind] = sums{sum.live + 1, sum.mailbox + n.Mailbox, sum.holding + n.Holding}
		for _, child := range n.Children {
			visit(child)
		}
	}
	visit(s.gateway.Tree())
	for kind := range failures {
		include(kinds, kind)
	}
	for kind, sum := range kinds {
		s.count(liveActors, int64(sum.live), string(kind))
		s.count(actorMailbox, int64(sum.mailbox), string(kind))
		s.count(actorHolding, int64(sum.holding), string(kind))
		s.count(actorRestarts, failures[kind], string(kind))
	}
}
