package cli

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/providers/simulator"
)

// smscSettings is what the flags of baton smsc say.
type smscSettings struct {
	simulator.Options
	listen                     string
	certificate, key, clientCA string
	bindStatus, outage         smpp.Status
	outageFor                  time.Duration

	inbound      simulator.Inbound
	from, to     string
	inboundEvery time.Duration
}

func (s *smscSettings) declare(flags *pflag.FlagSet) {
	flags.SortFlags = false
	s.declareLinks(flags)
	s.declareAnswers(flags)
	s.declareReceipts(flags)
	s.declareInbound(flags)
}

func (s *smscSettings) declareLinks(flags *pflag.FlagSet) {
	flags.StringVar(&s.listen, "listen", defaultSMSC, "the `address` to listen on")
	flags.StringVar(&s.SystemID, "system-id", "", "accept only this system_id")
	flags.StringVar(&s.Password, "password", "", "accept only this password")
	flags.StringVar(&s.certificate, "tls-cert", "", "speak TLS, with the certificate in this PEM `file`")
	flags.StringVar(&s.key, "tls-key", "", "the PEM `file` with the certificate's key")
	flags.StringVar(&s.clientCA, "tls-client-ca", "", "require a client certificate signed by an authority in this PEM `file`")
	flags.BoolVar(&s.Version33, "smpp33", false, "speak SMPP 3.3: no transceiver, data_sm or TLVs")
	flags.BoolVar(&s.SeparateBinds, "separate-binds", false, "take transmitters and receivers, but no transceiver")
	statusFlag(flags, &s.bindStatus, "refuse-binds", "answer every bind with this `status`, such as 0x0D")
	flags.IntVar(&s.IgnoreBinds, "ignore-binds", 0, "never answer the first `n` binds")
	flags.IntVar(&s.DropEvery, "drop-every", 0, "close the link in place of answering every `n`th submit")
	flags.IntVar(&s.SilentEvery, "silent-every", 0, "leave the link open but silent for good at every `n`th submit")
	flags.Uint32Var((*uint32)(&s.FirstSequence), "first-sequence", 1, "each link's first sequence `number`; they wrap after 0x7FFFFFFF")
}

func (s *smscSettings) declareAnswers(flags *pflag.FlagSet) {
	flags.DurationVar(&s.Latency, "latency", 0, "wait this long before answering a submit")
	flags.IntVar(&s.LateEvery, "late-every", 0, "answer every `n`th submit late")
	flags.DurationVar(&s.LateBy, "late-by", time.Minute, "how late")
	flags.IntVar(&s.Rate, "rate", 0, "throttle above `n` submits in a second")
	statusFlag(flags, &s.outage, "outage", "answer every submit with this `status`, such as 0x08")
	flags.DurationVar(&s.outageFor, "outage-for", 0, "end the outage after this long")
	flags.Float64Var(&s.Throttled, "throttled", 0, "the `share` answered ESME_RTHROTTLED")
	flags.Float64Var(&s.Refused, "refused", 0, "the `share` refused")
	flags.Float64Var(&s.Unanswered, "unanswered", 0, "the `share` never answered")
	flags.Float64Var(&s.Undelivered, "undelivered", 0, "the `share` accepted, and reported UNDELIV")
	flags.Uint64Var(&s.Seed, "seed", 0, "the same seed gives the nth submit the same fate")
	statusFlag(flags, &s.RefuseWith, "refuse-with", "the `status` for --refused (default 0x0B)")
	choiceFlag(flags, &s.ErrorShape, "error-shape", "the `shape` of a refusal", simulator.ErrorShapes...)
	flags.IntVar(&s.Backlog, "backlog", simulator.DefaultBacklog, "throttle once this many answers, receipts and inbound PDUs wait")
}

func (s *smscSettings) declareReceipts(flags *pflag.FlagSet) {
	choiceFlag(flags, &s.IDs, "ids", "the `style` of ids", simulator.IDStyles...)
	flags.Int64Var(&s.FirstID, "ids-after", 0, "count ids up from this `number`, and not from the clock")
	flags.IntVar(&s.ReuseIDs, "reuse-ids", 0, "use the same `n` ids in turn")
	flags.Func("dialect", "the `quirks` of receipts, with commas between: "+listOf(simulator.Quirks), func(value string) error {
		for word := range strings.SplitSeq(value, ",") {
			quirk, err := choose(word, simulator.Quirks)
			if err != nil {
				return err
			}
			s.Dialect = append(s.Dialect, quirk)
		}
		return nil
	})
	flags.DurationVar(&s.ReceiptDelay, "receipt-delay", 0, "wait this long between the answer and the receipt")
	flags.BoolVar(&s.ReceiptFirst, "receipt-first", false, "send each receipt before its answer")
	flags.BoolVar(&s.SiblingReceipts, "sibling-receipts", false, "send each receipt on another bind than its submit took")
	flags.IntVar(&s.RepeatReceipts, "repeat-receipts", 0, "send `n` more copies of each final receipt")
	flags.BoolVar(&s.StrayReceipts, "stray-receipts", false, "with each receipt, send one for an id that was never given")
	choiceFlag(flags, &s.Intermediate, "intermediate", "`when` to send ENROUTE, beside the final receipt", simulator.BeforeFinal, simulator.AfterFinal)
	choiceFlag(flags, &s.Reports, "receipts", "`which` submits get one, if not all", simulator.FirstPart, simulator.LastPart, simulator.Never)
}

func (s *smscSettings) declareInbound(flags *pflag.FlagSet) {
	flags.StringVar(&s.inbound.Text, "inbound", "", "send this `text` from a handset, to the first receiver that binds")
	flags.DurationVar(&s.inboundEvery, "inbound-every", 0, "send it again at this interval")
	flags.StringVar(&s.from, "inbound-from", "+99900000101", "the handset's `number`")
	flags.StringVar(&s.to, "inbound-to", "+99900000100", "the `number` that it writes to")
	choiceFlag(flags, &s.inbound.Split, "inbound-split", "`how` a long text travels, by default the first of", simulator.Splits...)
	flags.Func("inbound-charset", "its default `alphabet`: gsm, gsm_packed, latin1 or ascii", func(name string) error {
		var known bool
		if s.inbound.Charset, known = text.ParseCharset(name); !known {
			return errors.New("must be gsm, gsm_packed, latin1 or ascii")
		}
		return nil
	})
	flags.BoolVar(&s.inbound.Shuffle, "inbound-shuffle", false, "send its parts out of order")
	flags.BoolVar(&s.inbound.Repeat, "inbound-repeat", false, "send all but one of its parts twice")
	flags.BoolVar(&s.inbound.Straggle, "inbound-straggler", false, "send the last of its parts again a second later")
	flags.IntVar(&s.inbound.Omit, "inbound-omit", 0, "never send part `n`")
}

func statusFlag(flags *pflag.FlagSet, status *smpp.Status, name, usage string) {
	flags.Func(name, usage, func(value string) error {
		n, err := strconv.ParseUint(value, 0, 32)
		if *status = smpp.Status(n); err != nil {
			return errors.New("must be a number such as 0x0D")
		}
		return nil
	})
}

func choiceFlag[T ~string](flags *pflag.FlagSet, chosen *T, name, usage string, choices ...T) {
	flags.Func(name, usage+": "+listOf(choices), func(value string) (err error) {
		*chosen, err = choose(value, choices)
		return err
	})
}

func choose[T ~string](word string, choices []T) (T, error) {
	if !slices.Contains(choices, T(word)) {
		return "", fmt.Errorf("%q is not one of %s", word, listOf(choices))
	}
	return T(word), nil
}

func listOf[T ~string](choices []T) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(choices), "[]"), " ", ", ")
}

// complete checks the flags against each other, and reads what they name.
func (s *smscSettings) complete() (err error) {
	if err = s.check(); err != nil {
		return err
	}
	if s.inbound.From, err = messages.ParseSender(s.from); err != nil {
		return fmt.Errorf("--inbound-from: %w", err)
	}
	if s.inbound.To, err = messages.ParseRecipient(s.to); err != nil {
		return fmt.Errorf("--inbound-to: %w", err)
	}
	if s.certificate+s.key+s.clientCA != "" {
		return s.loadTLS()
	}
	return nil
}

func (s *smscSettings) check() error {
	const rounding = 1e-9
	sharesFit := min(s.Throttled, s.Refused, s.Unanswered, s.Undelivered) >= 0 && s.Throttled+s.Refused+s.Unanswered+s.Undelivered <= 1+rounding
	switch {
	case !sharesFit:
		return errors.New("--throttled, --refused, --unanswered and --undelivered are shares such as 0.05, and together at most 1")
	case min(s.Latency, s.ReceiptDelay, s.LateBy, s.outageFor, s.inboundEvery) < 0:
		return errors.New("--latency, --receipt-delay, --late-by, --outage-for and --inbound-every cannot be negative")
	case min(s.DropEvery, s.SilentEvery, s.LateEvery, s.IgnoreBinds, s.Rate, s.Backlog, s.ReuseIDs) < 0 || s.FirstID < 0:
		return errors.New("--drop-every, --silent-every, --late-every, --ignore-binds, --rate, --backlog, --reuse-ids and --ids-after cannot be negative")
	case s.RepeatReceipts < 0 || s.RepeatReceipts > 100:
		return errors.New("--repeat-receipts must be from 0 to 100")
	case s.FirstSequence < 1 || s.FirstSequence > simulator.MaxSequence:
		return errors.New("--first-sequence must be from 1 to 0x7FFFFFFF")
	case s.outageFor > 0 && s.outage == 0:
		return errors.New("--outage-for needs --outage")
	case s.inbound.Text == "" && (s.inbound != simulator.Inbound{} || s.inboundEvery > 0):
		return errors.New("the --inbound-* flags need a text in --inbound")
	}
	return nil
}

func (s *smscSettings) loadTLS() error {
	certificate, err := tls.LoadX509KeyPair(s.certificate, s.key)
	if err != nil {
		return fmt.Errorf("TLS needs --tls-cert and --tls-key: %w", err)
	}
	if s.TLS = (&tls.Config{Certificates: []tls.Certificate{certificate}}); s.clientCA == "" {
		return nil
	}
	authorities, err := os.ReadFile(s.clientCA)
	if err != nil {
		return fmt.Errorf("--tls-client-ca: %w", err)
	}
	s.TLS.ClientAuth, s.TLS.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	if !s.TLS.ClientCAs.AppendCertsFromPEM(authorities) {
		return fmt.Errorf("--tls-client-ca: %s holds no PEM certificate", s.clientCA)
	}
	return nil
}
