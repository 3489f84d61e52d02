package cli_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/baton/baton/cmd/baton/bench"
)

func TestBenchAccountsForEveryMessageInEachScene(t *testing.T) {
	t.Parallel()
	for flags, holds := range map[string]func(*bench.Report) bool{
		"--providers 3 --accounts 5 --callback-hosts 7 --random-ids --receipt-delay 100ms": func(r *bench.Report) bool {
			return r.Receipts == 60 && r.Receipt.P50 >= 100
		},
		"--ingress websocket --accounts 5 --round-trip 10ms --carrier-window 5": func(r *bench.Report) bool {
			return r.Receipts == 60 && r.Link.Share > 0 && r.Link.Share <= 100
		},
		"--backlog --no-receipts": func(r *bench.Report) bool {
			return r.Receipts == 0 && r.Backlog.Ready > 0 && r.Backlog.FirstSubmit > 0 && r.Backlog.Disk > 0
		},
		"--ingress inbound --accounts 2 --rate 300 --every 50ms --retention 1m --rest 10ms": func(r *bench.Report) bool {
			return len(r.Samples) > 0 && r.Samples[0].Disk > 0 && r.Rest.Seconds >= 0.01
		},
		"--ingress json --http-provider --providers 2 --accounts 2 --carrier-window 4 --lookups 30": func(r *bench.Report) bool {
			return r.Receipts == 60 && r.Lookups.Count == 30 && r.Lookups.Latency.Max > 0
		},
	} {
		t.Run(flags, func(t *testing.T) {
			r := run("", append([]string{"bench", "-n", "60", "--mixed", "--json"}, strings.Fields(flags)...)...)
			var report bench.Report
			if err := json.Unmarshal([]byte(r.stdout), &report); err != nil || r.status != 0 || report.Sent != 60 || report.Strays != 0 || !holds(&report) {
				t.Errorf("%v: %+v", err, r)
			}
		})
	}
}
