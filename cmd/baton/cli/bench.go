package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/baton/bench"
	"github.com/baton/baton/cmd/baton/config"
)

type benchCommand struct {
	plan       bench.Plan
	target     bench.Target
	child      bench.ChildOptions
	cpuProfile string
	asJSON     bool
}

func newBench() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Generate load, and account for every message",
		Long: `Send messages through a gateway to a simulated carrier, take their receipts, and
account for every one. The exit status is not 0 if any is lost or wrong.

It starts a gateway of its own, and reports that one's CPU time and peak memory.
With --http or --smpp it aims at running gateways instead. They must route +999 to
the simulator, and over HTTP allow callbacks to the bench. Nothing is sent until a
gateway has bound to the simulator.`,
		Example: `  baton bench
  baton bench --ingress smpp --count 500000 --store memory
  baton bench --ingress json --mixed --rate 2000 --duration 30s --json
  baton bench --ingress websocket --idle 10000 --rate 100 --duration 30s
  baton bench --backlog --no-receipts --count 1000000
  baton bench --http 127.0.0.1:8080 --account app --password "$APP_PASSWORD"`,
	}
	b := new(benchCommand)
	b.addFlags(cmd)
	cmd.RunE = untilSignalled(b.run)
	return cmd
}

func (b *benchCommand) addFlags(cmd *cobra.Command) {
	flags, p := cmd.Flags(), &b.plan
	flags.StringVar((*string)(&p.Ingress), "ingress", "", "sendsms, json, batch, smpp, websocket or inbound (default sendsms; smpp with --smpp, batch with --backlog)")
	flags.StringVar((*string)(&p.Protocol), "protocol", "", "of a WebSocket: json, cbor, proto or stomp (default json)")
	flags.IntVarP(&p.Count, "count", "n", 0, "how many messages (default 100000)")
	flags.Float64Var(&p.Rate, "rate", 0, "messages a second (default: as fast as they are taken)")
	flags.DurationVar(&p.Duration, "duration", 0, "how long to keep to --rate, in place of --count")
	flags.BoolVar(&p.Mixed, "mixed", false, "send texts of random alphabets and lengths, in place of one short text")
	flags.IntVar(&p.Connections, "connections", 0, "client connections (default 64, or 4 for batch, smpp and websocket)")
	flags.IntVar(&p.BatchSize, "batch-size", 0, "most messages in one batch (default 100, or 1000 with --backlog)")
	flags.IntVar(&p.Window, "window", bench.DefaultWindow, "most unanswered submits on one client bind or WebSocket connection")
	flags.DurationVar(&p.Patience, "patience", bench.DefaultPatience, "give up when nothing has happened for this long")
	flags.BoolVar(&b.asJSON, "json", false, "print JSON")
	flags.BoolVar(&p.NoReceipts, "no-receipts", false, "ask for no receipts; a cycle ends when the message has been sent")
	flags.IntVar(&p.CallbackHosts, "callback-hosts", 1, "ports to take callbacks on")
	flags.IntVar(&p.Lookups, "lookups", 0, "after the run, look up this many random messages (needs json or batch)")
	flags.DurationVar(&p.Every, "every", 0, "sample the rate, latency, memory and disk at this interval")

	flags.DurationVar(&p.RoundTrip, "round-trip", 0, "carrier: its time to answer a submit")
	flags.DurationVar(&p.ReceiptDelay, "receipt-delay", 0, "carrier: its time from the answer to the receipt")
	flags.BoolVar(&p.RandomIDs, "random-ids", false, "carrier: give ids in no order")
	flags.IntVar(&p.CarrierWindow, "carrier-window", bench.DefaultCarrierWindow, "carrier: each provider's window towards it")

	flags.StringVar((*string)(&b.child.Store), "store", string(config.Embedded), "own gateway: embedded, memory, or the postgres:// URL of an empty database")
	flags.StringVar(&b.child.Dir, "dir", "", "own gateway: a `directory` on the disk to measure (default: the temporary one)")
	flags.IntVar(&p.Providers, "providers", 1, "own gateway: providers, chosen by prefix")
	flags.IntVar(&p.Accounts, "accounts", 1, "own gateway: accounts that send")
	flags.BoolVar(&p.HTTPProvider, "http-provider", false, "own gateway: send through an HTTP API, with receipts by webhook")
	flags.BoolVar(&p.Backlog, "backlog", false, "own gateway: accept all with the carrier down, kill it, restart it, and drain")
	flags.DurationVar(&b.child.Retention, "retention", 0, "own gateway: every retention period")
	flags.DurationVar(&p.Rest, "rest", 0, "own gateway: after the run, measure its CPU with no load for this long")
	flags.BoolVar(&b.child.Gated, "gated", false, "own gateway: turn every step of the gate on, and route by 100,000 prefixes")
	flags.IntVar(&p.Idle, "idle", 0, "own gateway: hold this many idle, subscribed WebSocket connections during the run")
	flags.StringVar(&b.cpuProfile, "cpu-profile", "", "own gateway: write its CPU profile to this `file`")

	flags.StringSliceVar(&b.target.HTTP, "http", nil, "running gateways: their HTTP listeners, as `host:port`")
	flags.StringSliceVar(&b.target.SMPP, "smpp", nil, "running gateways: their SMPP listeners, as `host:port`")
	flags.StringVar(&b.target.Account, "account", "app", "running gateways: the account to send as")
	flags.StringVar(&b.target.Password, "password", "", "running gateways: its password, or SMPP password; also $BATON_PASSWORD")
	flags.StringVar(&p.CarrierListen, "carrier-listen", "", "running gateways: the simulator's `address` (default "+defaultSMSC+")")
	flags.StringVar(&p.CallbackListen, "callback-listen", "", "running gateways: the `address` for their callbacks (default: a free port on loopback)")

	for _, own := range []string{"store", "dir", "providers", "accounts", "http-provider", "backlog", "retention", "rest", "gated", "idle", "cpu-profile"} {
		cmd.MarkFlagsMutuallyExclusive(own, "http")
		cmd.MarkFlagsMutuallyExclusive(own, "smpp")
	}
}

func (b *benchCommand) aimed() bool { return len(b.target.HTTP)+len(b.target.SMPP) > 0 }

// aim fills in what follows from naming running gateways.
func (b *benchCommand) aim() error {
	b.plan.CarrierListen = cmp.Or(b.plan.CarrierListen, defaultSMSC)
	if len(b.target.HTTP) == 0 {
		b.plan.Ingress = cmp.Or(b.plan.Ingress, bench.SMPP)
	}
	for i, address := range b.target.HTTP {
		b.target.HTTP[i] = strings.TrimSuffix(strings.TrimPrefix(address, "http://"), "/")
	}
	if b.target.Password = cmp.Or(b.target.Password, os.Getenv("BATON_PASSWORD")); b.target.Password == "" {
		return errors.New("a running gateway needs --password")
	}
	return nil
}

func (b *benchCommand) run(ctx context.Context, cmd *cobra.Command) error {
	if b.aimed() {
		if err := b.aim(); err != nil {
			return misused(cmd, err)
		}
	}
	rig, err := bench.New(b.plan)
	if err != nil {
		return misused(cmd, err)
	}
	defer rig.Close()
	report, err := b.measure(ctx, cmd, rig)
	switch {
	case report.Planned == 0: // the run never began
		return err
	case b.asJSON:
		err = errors.Join(err, printJSON(cmd.OutOrStdout(), report))
	default:
		report.Print(cmd.OutOrStdout())
	}
	return cmp.Or(err, report.Err())
}

func (b *benchCommand) measure(ctx context.Context, cmd *cobra.Command, rig *bench.Bench) (_ bench.Report, err error) {
	if b.aimed() {
		cmd.PrintErrf("Sending once a gateway has bound to the simulator at %s.\n", rig.Carrier.Addr())
		return rig.Run(ctx, b.target)
	}
	if b.child.Executable, err = os.Executable(); err != nil {
		return bench.Report{}, err
	}
	b.child.Args, b.child.Log = []string{"--cpu-profile", b.cpuProfile}, cmd.ErrOrStderr()
	child, err := rig.StartChild(b.child)
	if err != nil {
		return bench.Report{}, err
	}
	report, err := rig.Run(ctx, child.Target)
	err = errors.Join(err, child.Stop(&report))
	return report, err
}
