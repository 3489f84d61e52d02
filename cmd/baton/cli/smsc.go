package cli

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/baton/config"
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
  baton smsc --throttled 0.1 --drop-every 1000 --receipt-first
  baton smsc --ids hex-decimal --dialect reordered,long-states,padded
  baton smsc --inbound "STOP" --inbound-every 10s`,
	}
	var s smscSettings
	s.declare(cmd.Flags())
	cmd.RunE = untilSignalled(func(ctx context.Context, cmd *cobra.Command) error {
		if err := s.complete(); err != nil {
			return misused(cmd, err)
		}
		l, err := net.Listen("tcp", s.listen)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		carrier := simulator.Start(l, s.Options)
		defer carrier.Close()
		carrier.RefuseBinds(s.bindStatus)
		carrier.RefuseSubmits(s.outage)
		if s.inbound.Text != "" {
			if err := carrier.SendInbound(s.inbound); err != nil {
				return misused(cmd, fmt.Errorf("--inbound: %w", err))
			}
		}
		s.play(ctx, carrier, newLog(cmd.ErrOrStderr(), config.Config{}.WithDefaults().Log))
		return nil
	})
	return cmd
}

// play does what the flags put off until later, and logs the counters.
func (s *smscSettings) play(ctx context.Context, carrier *simulator.Carrier, log zerolog.Logger) {
	log.Info().Str("smpp", carrier.Addr()).Msg("listening")
	// Tick gives no channel for a zero interval.
	second, recovery, inbound := time.Tick(time.Second), time.Tick(s.outageFor), time.Tick(s.inboundEvery)
	for last := (simulator.Counters{}); ; {
		select {
		case <-ctx.Done():
			logTotals(log, last, carrier.Counters())
			return
		case <-second:
			last = logTotals(log, last, carrier.Counters())
		case <-recovery:
			recovery = nil
			carrier.RefuseSubmits(0)
			log.Info().Msg("the outage is over")
		case <-inbound:
			if err := carrier.SendInbound(s.inbound); err != nil {
				log.Warn().Err(err).Msg("skipped an inbound message")
			}
		}
	}
}

func logTotals(log zerolog.Logger, last, now simulator.Counters) simulator.Counters {
	if now != last {
		log.Info().Int("bound", now.Bound).Int("refused_binds", now.RefusedBinds).Int("ignored_binds", now.IgnoredBinds).
			Int("submits", now.Submits).Int("accepted", now.Accepted).Int("refused", now.Refused).
			Int("receipts", now.Receipts).Int("acknowledged", now.Acknowledged).Int("abandoned", now.Abandoned).
			Int("inbound", now.Inbound).Int("inbound_acknowledged", now.InboundAcknowledged).
			Int("waiting", now.Backlog).Msg("totals")
	}
	return now
}
