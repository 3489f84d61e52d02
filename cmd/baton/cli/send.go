package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

// sending is one use of baton send.
type sending struct {
	cmd          *cobra.Command
	gateway      *remote
	draft        draft
	key          string
	wait, asJSON bool
	patience     time.Duration
	list         listFlags
}

func newSend() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send",
		Short: "Send one message, or one to each row of a CSV file",
		Long: `Send one message, or one to each row of a CSV file.

A file is checked whole before anything is sent. Running the command again is safe, after an
interruption or after mending the file: whoever has had the message is left out. To send it
to them again on purpose, name a new --campaign.`,
		Example: `  baton send --from Shop --to +99900000101 --text 'Your order has left' --wait
  baton send --from Shop --csv customers.csv --text 'Hello {name}, we open at 9' --dry-run
  baton send --from Clinic --csv reminders.csv --campaign 2027-01-31`,
	}
	s, message, flags := &sending{cmd: cmd}, draftFlags(cmd), cmd.Flags()
	flags.BoolVar(&s.wait, "wait", false, "wait for the message's final state; the exit status is 1 if it failed")
	flags.StringVar(&s.key, "key", "", "an idempotency `key`, with which a repeat within 24 hours sends nothing")
	s.list.declare(cmd)
	flags.DurationVar(&s.patience, "patience", 10*time.Minute, "how long to wait for a final state, or for a busy gateway to take more of a file")
	flags.BoolVar(&s.asJSON, "json", false, "print JSON; for a file, a line for each row")
	connect := accountFlags(cmd)
	cmd.RunE = untilSignalled(func(ctx context.Context, _ *cobra.Command) (err error) {
		if s.draft = message(); s.list.path == "" && (s.draft.To == "" || s.draft.Text == "") {
			return misused(cmd, errors.New("give --to and --text, or --csv"))
		} else if err = s.checkFlags(); err != nil {
			return misused(cmd, err)
		}
		if s.gateway, err = connect(); err != nil {
			return err
		} else if s.list.path != "" {
			return s.sendList(ctx)
		}
		return s.sendOne(ctx)
	})
	return cmd
}

func (s *sending) checkFlags() error {
	forList := s.list.path != ""
	unfit, why := []string{"to-column", "charset", "campaign", "state", "skip-bad", "dry-run"}, "needs --csv"
	if forList {
		unfit, why = []string{"to", "wait", "key"}, "is for one message, and does not go with --csv"
	}
	for _, name := range unfit {
		if s.cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s %s", name, why)
		}
	}
	return nil
}

func (s *sending) sendOne(ctx context.Context) error {
	body, err := json.Marshal(s.draft)
	if err != nil {
		return errors.New("the message must be in UTF-8; check the terminal's encoding")
	}
	if s.key == "" {
		s.key = rand.Text()
	}
	accepted, err := ask[schema.Accepted](ctx, s.gateway.withKey(s.key), http.MethodPost, "/v1/messages", body)
	if p, refused := errors.AsType[*listener.Problem](err); err != nil && (!refused || p.Code == listener.Code(messages.Unavailable)) {
		return fmt.Errorf("%w\nto try again with no risk of sending it twice, add --key %s", err, s.key)
	} else if err != nil {
		return err
	}
	out := s.cmd.OutOrStdout()
	if !s.asJSON {
		_, err = fmt.Fprintln(out, inert(fmt.Sprintf("%s %s, %s, %s", accepted.ID, accepted.State, plural(accepted.Parts, "part"), accepted.Encoding)))
	} else if !s.wait {
		err = printJSON(out, accepted)
	}
	if err != nil || !s.wait {
		return err
	}
	if err = s.await(ctx, accepted.ID); err != nil && !errors.Is(err, errReported) {
		return fmt.Errorf("the message is accepted, but its final state is not known (%w); see baton status %s", err, accepted.ID)
	}
	return err
}

func (s *sending) await(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.patience, errors.New("--patience has run out"))
	defer cancel()
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
		m, document, err := look[schema.Message](ctx, s.gateway, "/v1/messages/"+id)
		if err != nil && ctx.Err() == nil {
			return err
		} else if m.Final {
			return s.printEnd(&m, document)
		}
	}
}

func (s *sending) printEnd(m *schema.Message, document jsontext.Value) error {
	err := show(s.cmd, s.asJSON, document, func(p *page) { p.row(m.ID + " " + words(m.State, m.Reason, m.ErrorCode)) })
	if err == nil && m.State != messages.Delivered.String() && m.State != messages.Sent.String() {
		return errReported
	}
	return err
}
