package metrics_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/actors/telemetry"
	"github.com/baton/baton/ingress/admin"
	"github.com/baton/baton/test/stage"
)

func TestInstruments(t *testing.T) {
	t.Parallel()
	hooks := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/broken" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	t.Cleanup(hooks.Close)
	g := start(t)
	for range 2 { // the repeat is neither admitted nor refused
		g.send("app", `"to":"+99910000001","callback_url":"`+hooks.URL+`"`, http.StatusAccepted, "once")
	}
	g.await("/metrics", `baton_callbacks_total{account="app",outcome="acknowledged",via="http"} 1`)
	g.send("app", `"to":"+99910000002","callback_url":"`+hooks.URL+`/broken"`, http.StatusAccepted)
	g.send("app", `"to":"+99920000001"`, http.StatusAccepted)
	g.send("app", `"to":"+99930000001"`, http.StatusUnprocessableEntity)
	g.send("broke", `"to":"+99910000001"`, http.StatusPaymentRequired)
	g.admin(full, "POST /admin/accounts/broke/credit", `{"amount":"1.25"}`, http.StatusOK)
	g.admin(full, "POST /admin/actors/restart", `{"path":"/retention"}`, http.StatusAccepted)

	scraped := g.await("/metrics",
		`baton_admitted_total{account="app"} 3`, `baton_admitted_total{account="broke"} 0`, `baton_lane_admitted_total{lane="default"} 3`,
		`baton_refused_total{account="broke",code="no_credit",step="commitment"} 1`, `baton_refused_total{account="app",code="no_route"`,
		`baton_finished_total{account="app",state="delivered"} 2`, `baton_provider_finished_total{provider="carrier",state="delivered"} 2`,
		`baton_submits_total{outcome="accepted",provider="carrier"} 2`, `baton_receipts_total{provider="carrier"} 2`,
		`baton_to_carrier_seconds_count{provider="carrier"} 2`, `baton_to_receipt_seconds_bucket{provider="carrier",le="21600"} 2`,
		`baton_binds{provider="carrier",state="up"} 1`, `baton_binds{provider="locked",state="down"} 1`, `baton_provider_backlog{provider="locked"} 1`,
		`baton_queue_depth{kind="pending"} 1`, `baton_account_backlog{account="app"} 1`, `baton_callbacks_waiting{account="app",via="http"} 1`,
		`baton_credit{account="broke"} 1.25`, `baton_actor_restarts_total{kind="retention"} 1`, "\nbaton_ready 1",
	)
	t.Run("labels are bounded", func(t *testing.T) {
		for line := range strings.Lines(scraped) {
			if len(regexp.MustCompile(`\b(account|provider|lane)="`).FindAllString(line, -1)) > 1 || strings.Contains(line, "127.0.0.1") {
				t.Error(line)
			}
		}
	})
	t.Run("the documents name what is exported", func(t *testing.T) { checkDocuments(t, scraped) })
	t.Run("stats", func(t *testing.T) { checkStats(t, g) })
	t.Run("a pruned tree keeps what is unwell", func(t *testing.T) {
		stage.Eventually(t, func() error {
			branch := get[supervision.Node](g, "/admin/actors?children=1").Children[0]
			if branch.Path != "/providers" || branch.MoreChildren != 1 || len(branch.Children) != 1 || branch.Children[0].Path != "/providers/locked" {
				return fmt.Errorf("the branch is %+v", branch)
			}
			return nil
		})
		g.admin(read, "GET /admin/actors?children=-1", "", http.StatusBadRequest)
	})
	t.Run("providers", func(t *testing.T) {
		g.await("/admin/providers", "refused the credentials")
		g.admin(full, "POST /admin/providers/carrier/pause", "", http.StatusOK)
		list := get[admin.Providers](g, "/admin/providers").Providers
		if p := list[0]; !p.Paused || p.TPS != 500 || p.OnlineSince == nil || p.Sent != 2 || p.Delivered != 2 || p.Binds[0] != (admin.Bind{Name: "bind-1", State: "running"}) {
			t.Errorf("the working provider is %+v", p)
		}
		if p := list[1]; p.State != "connecting" || p.OnlineSince != nil || p.Queued != 1 {
			t.Errorf("the locked provider is %+v", p)
		}
	})
}

func checkDocuments(t *testing.T, scraped string) {
	names := regexp.MustCompile(`\b(?:baton|go|process)_[a-z_]+[a-z]\b`)
	var manual string
	for _, file := range []string{"alerts.yml", "grafana.json", "metrics.md"} {
		content, err := os.ReadFile("../../docs/" + file)
		stage.Check(t, err)
		manual = string(content)
		found := names.FindAllString(manual, -1)
		for _, name := range found {
			needsMore := name == "baton_observer_dropped_total" || runtime.GOOS != "linux" && strings.HasPrefix(name, "process_")
			if !needsMore && !regexp.MustCompile(`(?m)^(# TYPE )?`+name+`[ {]`).MatchString(scraped) {
				t.Errorf("%s names %s, which is not exported", file, name)
			}
		}
		if len(found) < 20 {
			t.Errorf("%s names only %d metrics", file, len(found))
		}
	}
	for _, exported := range regexp.MustCompile(`# TYPE (baton_\w+)`).FindAllStringSubmatch(scraped, -1) {
		if !strings.Contains(manual, "`"+exported[1]+"`") {
			t.Errorf("metrics.md lacks %s", exported[1])
		}
	}
}

func checkStats(t *testing.T, g *gateway) {
	var s admin.Stats
	stage.Eventually(t, func() error {
		var accepted, delivered int64
		s = get[admin.Stats](g, "/admin/stats")
		for _, sample := range s.Samples {
			accepted, delivered = accepted+sample.Accepted, delivered+sample.Delivered
		}
		if accepted != 3 || delivered != 2 || s.Samples[len(s.Samples)-1].Backlog != 1 {
			return fmt.Errorf("the samples are %+v", s.Samples)
		}
		return nil
	})
	if s.Totals != (telemetry.Totals{Accepted: 3, Refused: 2, Sent: 2, Delivered: 2}) || !s.Ready || s.Version != "v-test" || s.Backlog["pending"] != 1 {
		t.Errorf("the stats are %+v", s)
	}
	last := s.Samples[len(s.Samples)-1].At
	if later := get[admin.Stats](g, "/admin/stats?after="+last.Format(time.RFC3339)).Samples; len(later) > 0 && !later[0].At.After(last) {
		t.Errorf("after %v came %+v", last, later)
	}
	g.admin(read, "GET /admin/stats?after=yesterday", "", http.StatusBadRequest)
}

func TestScopes(t *testing.T) {
	t.Parallel()
	g := start(t)
	g.admin(scraper, "GET /metrics", "", http.StatusOK)
	g.admin("", "GET /metrics", "", http.StatusUnauthorized)
	g.admin(scraper, "GET /admin/stats", "", http.StatusForbidden)
	g.admin(read, "POST /admin/lanes/default/pause", "", http.StatusForbidden)
	g.admin(read, "GET /debug/pprof/heap", "", http.StatusForbidden)
	if who := g.admin(scraper, "GET /admin/whoami", "", http.StatusOK); strings.TrimSpace(who) != `{"name":"scraper","scope":"metrics"}` {
		t.Errorf("whoami says %s", who)
	}
	g.admin(full, "POST /admin/lanes/default/pause", "", http.StatusOK)
	g.await("/admin/ledger?format=csv", "pause_lane,default,night")
}

func TestProfiles(t *testing.T) {
	t.Parallel()
	g := start(t)
	if dump := g.admin(full, "GET /debug/pprof/goroutine?debug=1", "", http.StatusOK); !strings.Contains(dump, "smppclient") {
		t.Errorf("the goroutines are %s", dump)
	}
	if cpu := g.admin(full, "GET /debug/pprof/profile?seconds=1", "", http.StatusOK); !strings.HasPrefix(cpu, "\x1f\x8b") {
		t.Errorf("the profile is not gzip: %q", cpu)
	}
	g.admin(full, "GET /debug/pprof/profile?seconds=86400", "", http.StatusBadRequest)
}
