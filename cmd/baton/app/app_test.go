package app_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"
	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/embedded"
	"github.com/baton/baton/providers"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/providers/smppclient"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const anyPort = "127.0.0.1:0"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func route(provider messages.ProviderName, prefixes ...string) config.Route {
	return config.Route{Match: config.Match{ToPrefix: prefixes}, Providers: []messages.ProviderName{provider}}
}

func simulated(t *testing.T) config.Config {
	return config.Config{
		DataDir: t.TempDir(), HTTP: config.HTTP{Listen: anyPort}, SMPP: config.SMPPServer{Listen: anyPort},
		Accounts:  []config.Account{{Name: "app", Password: "secret"}},
		Providers: []config.Provider{{Name: "carrier", Simulator: &config.Simulator{}}},
		Routes:    []config.Route{route("carrier")},
	}
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	t.Cleanup(cancel)
	return ctx
}

func start(t *testing.T, c config.Config, o app.Options) *app.App {
	t.Helper()
	a, err := app.Start(c, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := a.Shutdown(); err != nil {
			t.Error(err)
		}
	})
	if err := a.AwaitReady(patient(t)); err != nil {
		t.Fatal(err)
	}
	return a
}

// carrier runs a simulator, which passes on each submit that it gets.
func carrier(t *testing.T, verdict simulator.Verdict) (address string, submits <-chan *simulator.Submit) {
	seen := make(chan *simulator.Submit, 16)
	c := simulator.Start(must(net.Listen("tcp", anyPort)), simulator.Options{SystemID: "gw", Password: "pw", OnSubmit: func(s *simulator.Submit) simulator.Verdict {
		seen <- s
		return verdict
	}})
	t.Cleanup(c.Close)
	return c.Addr(), seen
}

func submit(a *app.App, to string) messages.Decision {
	r := &messages.Request{Account: "app", From: must(messages.ParseSender("555")), To: must(messages.ParseRecipient(to)), Content: messages.TextContent("hello")}
	return must(a.Gateway.Submit(context.Background(), []*messages.Request{r}, ""))[0]
}

func ends(t *testing.T, a *app.App, d messages.Decision, want messages.State) {
	t.Helper()
	if d.Refusal != nil {
		t.Fatal(d.Refusal)
	}
	for ctx := patient(t); ; time.Sleep(time.Millisecond) {
		if m := must(a.Gateway.Message(ctx, d.ID)); m.Final() {
			if m.State != want {
				t.Fatalf("the message ended %v, want %v", m.State, want)
			}
			return
		}
	}
}

func wantError(t *testing.T, c config.Config, want string) error {
	t.Helper()
	a, err := app.Start(c, app.Options{})
	if err == nil {
		t.Fatalf("it started, and stopped with %v", a.Shutdown())
	}
	if !strings.Contains(err.Error(), want) {
		t.Errorf("got %q, want %q in it", err, want)
	}
	return err
}

func TestAMessageOutlastsARestart(t *testing.T) {
	c := simulated(t)
	a := start(t, c, app.Options{})
	d := submit(a, "+99900000001")
	ends(t, a, d, messages.Delivered)
	if err := a.Shutdown(); err != nil {
		t.Fatal(err)
	}
	c.HTTP.Listen = config.Listen(a.HTTP)
	ends(t, start(t, c, app.Options{}), d, messages.Delivered)
}

func TestEachListenerIsBoundOrOff(t *testing.T) {
	c := simulated(t)
	c.SMPP.Listen, c.Admin = config.Off, config.Admin{Listen: anyPort, Token: "token"}
	a := start(t, c, app.Options{})
	if a.SMPP != "" {
		t.Errorf("SMPP is off, and bound to %s", a.SMPP)
	}
	for url, want := range map[string]int{
		a.Admin + "/admin/actors": http.StatusOK,
		a.HTTP + "/admin/actors":  http.StatusNotFound,
		a.HTTP + "/cgi-bin/sendsms?username=app&password=secret&from=Shop&to=99901&text=hi": http.StatusAccepted,
	} {
		request := must(http.NewRequestWithContext(patient(t), http.MethodGet, "http://"+url, nil))
		request.Header.Set("Authorization", "Bearer token")
		request.Close = true
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s: got %d, want %d", url, response.StatusCode, want)
		}
	}
}

func TestProviderSettingsAndRoutesReachTheCarrier(t *testing.T) {
	silent, submits := carrier(t, simulator.Verdict{})
	throttling, _ := carrier(t, simulator.Verdict{Status: data.ESME_RTHROTTLED})
	mute, _ := carrier(t, simulator.Verdict{NoAnswer: true})
	c := simulated(t)
	c.Providers = []config.Provider{
		{Name: "silent", Receipts: new(false), SMPP: &config.SMPPClient{Address: []string{silent}, SystemID: "gw", Password: "pw", SourceTON: 3, SourceNPI: new(uint8(0)), DestTON: 2}},
		{Name: "throttling", SMPP: &config.SMPPClient{Address: []string{throttling}, SystemID: "gw", Password: "pw", OnStatus: map[uint32]providers.Outcome{0x58: providers.Reject}}},
		{Name: "mute", InDoubt: config.GiveUp, SMPP: &config.SMPPClient{Address: []string{mute}, SystemID: "gw", Password: "pw", ResponseTimeout: 500 * time.Millisecond}},
	}
	c.Routes = []config.Route{route("silent", "09991"), route("throttling", "+9992"), route("mute", "9993")}
	a := start(t, c, app.Options{})

	ends(t, a, submit(a, "0999100"), messages.Sent)
	s := <-submits
	if got := fmt.Sprint(s.From.TON, s.From.NPI, s.To.TON, s.To.NPI, s.RegisteredDelivery); got != "3 0 2 1 0" {
		t.Errorf("source and destination TON and NPI, and registered_delivery: got %s", got)
	}
	ends(t, a, submit(a, "+999200"), messages.Rejected)
	ends(t, a, submit(a, "+999300"), messages.Unknown)
	if d := submit(a, "+999100"); d.Refusal == nil || d.Refusal.Code != messages.NoRoute {
		t.Errorf("got %+v, want no route", d)
	}
}

func TestAnAccountAllowsItsOwnNetworksAndTheSharedOnes(t *testing.T) {
	shared, own := netip.MustParsePrefix("127.0.0.2/32"), netip.MustParsePrefix("127.0.0.3/32")
	c := simulated(t)
	c.Callbacks.Allow = append(make([]netip.Prefix, 0, 4), shared)
	c.Accounts = []config.Account{{Name: "a", Password: "p", Callbacks: config.AccountCallbacks{Allow: []netip.Prefix{own}}}, {Name: "b", Password: "p"}}
	directory := start(t, c, app.Options{}).Gateway.Accounts()
	if got := fmt.Sprint(directory.Find("a").CallbackAllow, directory.Find("b").CallbackAllow); got != "[127.0.0.2/32 127.0.0.3/32] [127.0.0.2/32]" {
		t.Errorf("got %s", got)
	}
}

func TestAProgramBringsItsOwnStoreProviderAndFilter(t *testing.T) {
	store := must(embedded.OpenMemory(1<<30, zerolog.Nop()))
	t.Cleanup(func() { store.Close() })
	address, _ := carrier(t, simulator.Verdict{State: messages.Failed})
	blocked := &messages.Refusal{Code: messages.Invalid, Detail: "blocked"}
	c := simulated(t)
	c.Providers, c.Routes = nil, []config.Route{route("mine")}
	a := start(t, c, app.Options{
		Store:     store,
		Providers: map[messages.ProviderName]providers.Provider{"mine": smppclient.New(smppclient.Config{Address: address, SystemID: "gw", Password: "pw"})},
		Filters: []gate.Filter{func(r *messages.Request) *messages.Refusal {
			return map[string]*messages.Refusal{"99913": blocked}[r.To.Value]
		}},
	})
	if d := submit(a, "+99913"); d.Refusal != blocked {
		t.Errorf("the filter was passed: %+v", d)
	}
	d := submit(a, "+99901")
	ends(t, a, d, messages.Failed)
	if err := a.Shutdown(); err != nil {
		t.Fatal(err)
	}
	if found, err := store.Messages(t.Context(), []messages.SourceID{d.ID}); err != nil || found[0] == nil {
		t.Errorf("after Shutdown the program's store gave %v, %v", found, err)
	}
	if made := must(os.ReadDir(c.DataDir)); len(made) > 0 {
		t.Errorf("data_dir was used: %v", made)
	}
}

func TestTheMemoryStoreSaysWhatItLoses(t *testing.T) {
	var log strings.Builder
	c := simulated(t)
	c.Store = config.Memory
	a := start(t, c, app.Options{Log: zerolog.New(zerolog.SyncWriter(&log))})
	ends(t, a, submit(a, "+99901"), messages.Delivered)
	if err := a.Shutdown(); err != nil || !strings.Contains(log.String(), "acknowledged messages are lost") {
		t.Errorf("%v; the log is:\n%s", err, &log)
	}
}

func TestAFailedStartSaysWhyAndHoldsNothing(t *testing.T) {
	c := simulated(t)
	running := start(t, c, app.Options{})
	if err := wantError(t, c, "data_dir"); !errors.Is(err, persistence.ErrInUse) {
		t.Errorf("got %v, want ErrInUse", err)
	}

	c = simulated(t)
	c.SMPP.Listen = config.Listen(running.SMPP)
	_ = wantError(t, c, "smpp.listen: listen tcp "+running.SMPP)
	c.SMPP.Listen, c.Routes = anyPort, []config.Route{route("nobody")}
	_ = wantError(t, c, `routes[0].providers[0]: there is no provider named "nobody"`)
	c.Routes = []config.Route{route("carrier")}
	start(t, c, app.Options{})
}
