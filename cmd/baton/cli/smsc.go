package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/providers/simulator"
)

// defaultSMSC is one above SMPP's usual port, which the gateway's own listener has.
const defaultSMSC = loopback + ":2776"

func newSMSC() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "smsc",
		Short: "Simulate an SMPP carrier, with faults on request",
		Long: `Simulate an SMPP carrier. With no flags it takes any login, accepts every message
and reports it delivered. It logs its counters each second in which they change.

The four shares are fractions of all submits, and together at most 1.`,
		Example: `  baton smsc
  baton smsc --latency 50ms --receipt-delay 2s --undelivered 0.05
  baton smsc --throttled 0.1 --drop-every 1000 --receipt-first`,
	}
	var o simulator.Options
	flags := cmd.Flags()
	listen := flags.String("listen", defaultSMSC, "the `address` to listen on")
	flags.StringVar(&o.SystemID, "system-id", "", "accept only this system_id")
	flags.StringVar(&o.Password, "password", "", "accept only this password")
	bindStatus := flags.Uint32("refuse-binds", 0, "answer every bind with this `status`, such as 0x0D")
	flags.DurationVar(&o.Latency, "latency", 0, "wait this long before answering a submit")
	flags.DurationVar(&o.ReceiptDelay, "receipt-delay", 0, "wait this long between the answer and the receipt")
	flags.BoolVar(&o.SiblingReceipts, "sibling-receipts", false, "send each receipt on another bind than its submit took")
	flags.BoolVar(&o.ReceiptFirst, "receipt-first", false, "send each receipt before its answer")
	flags.IntVar(&o.DropEvery, "drop-every", 0, "close the link in place of answering every `n`th submit")
	flags.Float64Var(&o.Throttled, "throttled", 0, "the `share` answered ESME_RTHROTTLED")
	flags.Float64Var(&o.Refused, "refused", 0, "the `share` answered ESME_RINVDSTADR")
	flags.Float64Var(&o.Unanswered, "unanswered", 0, "the `share` never answered")
	flags.Float64Var(&o.Undelivered, "undelivered", 0, "the `share` accepted, and reported UNDELIV")
	flags.Uint64Var(&o.Seed, "seed", 0, "the same seed gives the nth submit the same fate")
	flags.IntVar(&o.Backlog, "backlog", simulator.DefaultBacklog, "throttle once this many answers and receipts wait")
	cmd.RunE = untilSignalled(func(ctx context.Context, cmd *cobra.Command) error {
		if err := checkFaults(o); err != nil {
			return misused(cmd, err)
		}
		l, err := net.Listen("tcp", *listen)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		carrier := simulator.Start(l, o)
		defer carrier.Close()
		carrier.RefuseBinds(smpp.Status(*bindStatus))
		watchCarrier(ctx, carrier, newLog(cmd.ErrOrStderr(), config.Config{}.WithDefaults().Log))
		return nil
	})
	return cmd
}

func checkFaults(o simulator.Options) error {
	const rounding = 1e-9
	sharesFit := min(o.Throttled, o.Refused, o.Unanswered, o.Undelivered) >= 0 && o.Throttled+o.Refused+o.Unanswered+o.Undelivered <= 1+rounding
	switch {
	case !sharesFit:
		return errors.New("--throttled, --refused, --unanswered and --undelivered are shares such as 0.05, and together at most 1")
	case min(o.Latency, o.ReceiptDelay) < 0 || min(o.DropEvery, o.Backlog) < 0:
		return errors.New("--latency, --receipt-delay, --drop-every and --backlog cannot be negative")
	}
	return nil
}

func watchCarrier(ctx context.Context, carrier *simulator.Carrier, log zerolog.Logger) {
	log.Info().Str("smpp", carrier.Addr()).Msg("listening")
	for last := (simulator.Counters{}); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
		if now := carrier.Counters(); now != last {
			last = now
			log.Info().Int("bound", now.Bound).Int("refused_binds", now.RefusedBinds).
				Int("submits", now.Submits).Int("accepted", now.Accepted).Int("refused", now.Refused).
				Int("receipts", now.Receipts).Int("acknowledged", now.Acknowledged).Int("abandoned", now.Abandoned).
				Int("waiting", now.Backlog).Msg("totals")
		}
	}
}
