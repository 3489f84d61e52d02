package bench

import (
	"context"
	"errors"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/test/stage"
)

func TestMain(m *testing.M) {
	// fasthttp's idle-worker sweeper ends only after its current sleep.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.(*workerPool).Start.func2"))
}

var ingresses = []Ingress{SendSMS, JSON, Batch, SMPP, WebSocket}

func newBench(t *testing.T, p Plan) (*Bench, config.Config) {
	t.Helper()
	b, err := New(p)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b, config.Config{
		DataDir: t.TempDir(), HTTP: config.HTTP{Listen: anyLoopback}, SMPP: config.SMPPServer{Listen: anyLoopback},
		Callbacks: config.Callbacks{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}},
		Accounts:  []config.Account{{Name: "app", Password: "p&% w"}},
		Providers: []config.Provider{{Name: "carrier", SMPP: &config.SMPPClient{Address: []string{b.Carrier.Addr()}, SystemID: "gw", Window: 100}}},
		Routes:    []config.Route{{Providers: []messages.ProviderName{"carrier"}}},
	}
}

func start(t *testing.T, c config.Config, filters ...gate.Filter) (*app.App, Target) {
	t.Helper()
	a, err := app.Start(c, app.Options{Filters: filters})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Shutdown() })
	return a, Target{HTTP: []string{a.HTTP}, SMPP: []string{a.SMPP}, Account: "app", Password: "p&% w"}
}

// counts clears what differs from run to run.
func counts(r Report) Report {
	r.Seconds, r.CyclesPerSecond, r.Provider, r.Receipt, r.FirstRefusal = 0, 0, Latency{}, Latency{}, ""
	r.Link = Link{}
	return r
}

func eachIngress(t *testing.T, test func(*testing.T, Ingress)) {
	for _, ingress := range ingresses {
		t.Run(string(ingress), func(t *testing.T) {
			t.Parallel()
			test(t, ingress)
		})
	}
}

func TestEveryMessageIsAccountedFor(t *testing.T) {
	eachIngress(t, func(t *testing.T, ingress Ingress) {
		b, c := newBench(t, Plan{Ingress: ingress, Count: 200, Mixed: true, Connections: 3, BatchSize: 30})
		_, target := start(t, c, func(r *messages.Request) *messages.Refusal {
			if strings.HasSuffix(r.To.Value, "7") {
				return &messages.Refusal{Code: messages.QueueFull, Detail: "full"}
			}
			return nil
		})
		got, err := b.Run(t.Context(), target)
		want := Report{Ingress: ingress, Planned: 200, Accepted: 180, Refused: 20, Sent: 180, Receipts: 180}
		if err != nil || got.Err() != nil || !reflect.DeepEqual(counts(got), want) || got.FirstRefusal == "" {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestEachProtocolIsSpoken(t *testing.T) {
	for protocol := range dialects {
		b, c := newBench(t, Plan{Protocol: protocol, Count: 100, Mixed: true})
		c.WebSocket.Protocols = []config.Protocol{protocol}
		_, target := start(t, c)
		got, err := b.Run(t.Context(), target)
		if want := (Report{Ingress: WebSocket, Planned: 100, Accepted: 100, Sent: 100, Receipts: 100}); err != nil || !reflect.DeepEqual(counts(got), want) {
			t.Errorf("%s: got %+v, %v", protocol, got, err)
		}
	}
}

func TestAWrongPasswordEndsTheRun(t *testing.T) {
	eachIngress(t, func(t *testing.T, ingress Ingress) {
		b, c := newBench(t, Plan{Ingress: ingress, Count: 1000, Connections: 1})
		_, target := start(t, c)
		target.Password = "wrong"
		if got, err := b.Run(t.Context(), target); !errors.Is(err, errLogin) || got.NotOffered == 0 {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestMessagesThatNeverReachTheCarrierAreLost(t *testing.T) {
	t.Parallel()
	b, c := newBench(t, Plan{Count: 20, Patience: 3 * time.Second})
	c.Providers = append(c.Providers, config.Provider{Name: "elsewhere", Simulator: &config.Simulator{}})
	c.Routes[0].Providers = []messages.ProviderName{"elsewhere"}
	_, target := start(t, c)
	got, err := b.Run(t.Context(), target)
	if err != nil || got.Lost != 20 || got.CyclesPerSecond != 0 || got.Err() == nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestARunOutlastsARestart(t *testing.T) {
	eachIngress(t, func(t *testing.T, ingress Ingress) {
		b, c := newBench(t, Plan{Ingress: ingress, Rate: 400, Duration: 500 * time.Millisecond, Connections: 2})
		c.HTTP.Listen, c.SMPP.Listen = config.Listen(stage.StableAddress()), config.Listen(stage.StableAddress())
		var admitted atomic.Int32
		underWay := make(chan struct{})
		first, target := start(t, c, func(*messages.Request) *messages.Refusal {
			if admitted.Add(1) == 20 {
				close(underWay)
			}
			return nil
		})
		reports := make(chan Report)
		go func() {
			report, _ := b.Run(context.Background(), target)
			reports <- report
		}()
		<-underWay
		_ = first.Shutdown()
		start(t, c)
		if got := <-reports; got.Err() != nil || got.Planned != 200 || got.Accepted < 20 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestIdleConnectionsAreHeldAndTheirLossFailsTheRun(t *testing.T) {
	b, c := newBench(t, Plan{Count: 10, Idle: 20})
	c.Accounts = append(c.Accounts, config.Account{Name: "idle", Password: c.Accounts[0].Password})
	a, target := start(t, c)
	target.IdleAccount = "idle"
	if got, err := b.Run(t.Context(), target); err != nil || got.Err() != nil || got.Idle != 20 {
		t.Errorf("got %+v, %v", got, err)
	}

	var idle crowd
	if err := idle.gather(t.Context(), target, 3); err != nil {
		t.Fatal(err)
	}
	_ = a.Shutdown()
	idle.listening.Wait()
	if got := (Report{Accepted: 1, IdleDropped: int(idle.dropped.Load())}); got.IdleDropped != 3 || got.Err() == nil {
		t.Errorf("got %+v", got)
	}
}

func TestNothingIsSentBeforeAGatewayBinds(t *testing.T) {
	b, c := newBench(t, Plan{Count: 1, Patience: 50 * time.Millisecond})
	c.Providers[0] = config.Provider{Name: "carrier", Simulator: &config.Simulator{}}
	_, target := start(t, c)
	if got, err := b.Run(t.Context(), target); err == nil || !strings.Contains(err.Error(), b.Carrier.Addr()) || got.Planned != 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTallyTellsEachFaultApart(t *testing.T) {
	const long = 5 // the sample with three parts
	tally := newTally(newWorkload(Plan{Count: 10, Providers: 2}), false)
	tally.samples = slices.Repeat(tally.samples, 10)
	tally.samples[long] = newSample(strings.Repeat("a", 400), JSON)
	to := func(n int) string { return string(tally.appendRecipient(nil, n)) }
	send := func(n, part int) {
		s := tally.sample(n)
		tally.onPart(to(n), &messages.Content{DataCoding: s.content.DataCoding, UDH: s.parts[part].UDH, Data: s.parts[part].Data})
	}
	for n := range long + 1 {
		tally.onAnswer(n, accepted)
	}
	send(0, 0) // has no receipt
	send(1, 0)
	send(1, 0)
	tally.onReceipt(to(1), true)
	tally.onReceipt(to(1), true)
	tally.onPart(to(2), &messages.Content{Data: []byte("altered")})
	tally.onReceipt(to(2), true)
	send(3, 0)
	tally.onReceipt(to(3), false)
	send(long, 0) // lost, like 4, for want of a part
	send(long, 2)
	tally.onRefusal(7, "full")
	send(7, 0)
	tally.onAnswer(8, unanswered)
	tally.onReceipt(to(10), true)

	want := Report{
		Planned: 10, Accepted: 6, Refused: 1, Unanswered: 1, NotOffered: 2, Sent: 5, Receipts: 3,
		Lost: 2, LostReceipts: 1, SentTwice: 1, RepeatedReceipts: 1, Wrong: 3, Strays: 1,
	}
	if got := counts(tally.report(&Plan{})); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestLatencyCountsFromTheScheduleNotFromALateStart(t *testing.T) {
	p := Plan{Count: 100, Rate: 100}
	r := &run{Plan: p, tally: newTally(newWorkload(p), false)}
	r.tally.start = r.tally.start.Add(-time.Hour)
	if from, to := r.take(t.Context(), 1000); from != 0 || to != 100 {
		t.Fatalf("took %d to %d", from, to)
	}
	for n := range r.tally.records {
		m := &r.tally.records[n]
		m.answer, m.sent, m.reported = accepted, time.Second, 2*time.Second
	}
	got := r.tally.report(&p)
	if got.Provider != (Latency{500, 990, 1000}) || got.Receipt != (Latency{1500, 1990, 2000}) || got.CyclesPerSecond != 50 {
		t.Errorf("got %+v", got)
	}
}

func TestImpossiblePlansAreRefused(t *testing.T) {
	for _, p := range []Plan{
		{Ingress: "fax"}, {Count: -1}, {Count: MaxCount + 1}, {Rate: -1}, {Duration: time.Second}, {Rate: 1e12, Duration: time.Hour},
		{Count: 5, Rate: 5, Duration: time.Second}, {Connections: -1}, {BatchSize: 1001}, {Window: -1}, {Patience: -1}, {Idle: -1},
		{Providers: 1001}, {Accounts: -1}, {CallbackHosts: 5001}, {Ingress: SMPP, Accounts: 5, Connections: 4}, {RoundTrip: -1}, {Lookups: 1},
		{Ingress: SMPP, Backlog: true}, {Ingress: Inbound, HTTPProvider: true}, {Rate: 1, Duration: time.Hour, Every: time.Second},
	} {
		if _, err := p.withDefaults(); err == nil {
			t.Errorf("%+v passed", p)
		}
	}
}
