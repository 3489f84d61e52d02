package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/mattn/go-isatty"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/baton/campaign"
	"github.com/baton/baton/cmd/baton/recipients"
)

// mostListed bounds the bad rows that are shown when they stop a run.
const mostListed = 20

type listFlags struct {
	path, campaign, state string
	skipBad, dryRun       bool
	recipients.Options
}

func (l *listFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&l.path, "csv", "", "a `file` of recipients, with a text column or with --text, in which {column} stands for a cell")
	flags.StringVar(&l.Column, "to-column", "", "the `heading` or position of the numbers, where the file leaves that in doubt")
	flags.StringVar(&l.Charset, "charset", "", "the file's `encoding`, such as windows-1252, if it is not Unicode")
	flags.StringVar(&l.campaign, "campaign", "", "the `name` within which nobody gets a message twice; by default the --text")
	flags.StringVar(&l.state, "state", os.Getenv("BATON_STATE"), "the `directory` that records what is sent; also $BATON_STATE. The default is baton/campaigns in the user's configuration directory")
	flags.BoolVar(&l.skipBad, "skip-bad", false, "send the rest of a file that has bad rows")
	flags.BoolVar(&l.dryRun, "dry-run", false, "print each row's message, and send nothing")
}

func (s *sending) sendList(ctx context.Context) error {
	file, err := os.Open(s.list.path)
	if err != nil {
		return err
	}
	defer file.Close()
	s.list.Text = s.draft.Text
	list, err := recipients.Open(file, s.list.Options)
	if err != nil {
		return fmt.Errorf("%s: %w", s.list.path, err)
	} else if s.list.dryRun {
		return s.rehearse(list)
	}
	record, err := s.openRecord()
	if err != nil {
		return err
	}
	defer record.Close()
	p := &progress{sending: s, counts: map[campaign.Fate]int{}, bar: newBar(io.Discard, 1)}
	return p.run(ctx, &campaign.Campaign{
		List: list, Record: record, Compose: s.compose, Post: s.post, Patience: s.patience, Report: p.report, Waiting: p.waiting,
	})
}

func (s *sending) openRecord() (*campaign.Record, error) {
	if s.list.state == "" {
		home, err := os.UserConfigDir()
		if err != nil {
			return nil, fmt.Errorf("%w; name a directory for the record of what is sent with --state", err)
		}
		s.list.state = filepath.Join(home, "baton", "campaigns")
	}
	return campaign.OpenRecord(s.list.state, s.gateway.account, cmp.Or(s.list.campaign, s.draft.Text))
}

func (s *sending) compose(row recipients.Row) ([]byte, error) {
	d := s.draft
	d.To, d.Text = row.To, row.Text
	return json.Marshal(d)
}

func (s *sending) post(ctx context.Context, key string, body []byte) ([]campaign.Result, error) {
	answer, err := ask[struct {
		Results []campaign.Result `json:"results"`
	}](ctx, s.gateway.withKey(key), http.MethodPost, "/v1/messages/batch", body)
	return answer.Results, err
}

// rehearse prints each row as the JSON that it would be sent as.
func (s *sending) rehearse(list *recipients.List) (failed error) {
	for row, err := range list.Rows() {
		if err != nil {
			return fmt.Errorf("%s: %w", s.list.path, err)
		} else if row.Fault != nil {
			s.complain(row.Line, row.Fault.Error())
			failed = errReported
			continue
		}
		message, err := s.compose(row)
		if err == nil {
			_, err = fmt.Fprintln(s.cmd.OutOrStdout(), inert(string(message)))
		}
		if err != nil {
			return err
		}
	}
	return failed
}

func (s *sending) complain(line int, detail string) {
	s.cmd.PrintErrln(inert(fmt.Sprintf("%s: line %d: %s", s.list.path, line, detail)))
}

// progress tells the user how a list is faring.
type progress struct {
	*sending
	counts   map[campaign.Fate]int
	bar      *progressbar.ProgressBar
	lastWait string
}

func (p *progress) run(ctx context.Context, c *campaign.Campaign) error {
	if err := c.Resume(ctx); err != nil {
		return fmt.Errorf("an earlier run's last batch must be settled first: %w", err)
	}
	rows, err := p.check(ctx, c)
	if err != nil {
		return fmt.Errorf("%s: %w", p.list.path, err)
	}
	p.bar = newBar(p.cmd.ErrOrStderr(), rows)
	err = c.Send(ctx)
	_ = p.bar.Clear()
	p.summarise(rows)
	switch {
	case ctx.Err() != nil && err != nil:
		return errors.New("interrupted; run the same command again to send the rest")
	case err != nil:
		return fmt.Errorf("%w\nrun the same command again to send the rest", err)
	case p.counts[campaign.Refused]+p.counts[campaign.Bad] > 0:
		return errors.New("not every row was sent; mend those above and run the same command again, which sends only what is missing")
	case p.counts[campaign.InDoubt] > 0:
		return errReported
	}
	return nil
}

func (p *progress) check(ctx context.Context, c *campaign.Campaign) (int, error) {
	bad := 0
	rows, err := c.Check(ctx, func(o campaign.Outcome) {
		if bad++; !p.list.skipBad && bad <= mostListed {
			p.complain(o.Line, o.Detail)
		}
	})
	switch {
	case err != nil:
		return 0, err
	case rows == 0:
		return 0, errors.New("there is no row under the heading")
	case bad > 0 && !p.list.skipBad:
		return 0, fmt.Errorf("nothing is sent, because of %s; mend the file, or send the rest with --skip-bad", plural(bad, "bad row"))
	}
	return rows, nil
}

func newBar(w io.Writer, rows int) *progressbar.ProgressBar {
	f, isFile := w.(*os.File)
	return progressbar.NewOptions(rows, progressbar.OptionSetWriter(w), progressbar.OptionSetVisibility(isFile && isatty.IsTerminal(f.Fd())),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}

func (p *progress) report(o campaign.Outcome) {
	if p.counts[o.Fate]++; p.asJSON {
		line, _ := json.Marshal(o) // its strings have been through JSON or %q
		_ = p.bar.Clear()
		fmt.Fprintln(p.cmd.OutOrStdout(), inert(string(line)))
	} else if o.Detail != "" {
		_ = p.bar.Clear()
		p.complain(o.Line, o.Detail)
	}
	_ = p.bar.Add(1)
}

func (p *progress) waiting(reason error) {
	if why := reason.Error(); why != p.lastWait {
		p.lastWait = why
		_ = p.bar.Clear()
		p.cmd.PrintErrln("waiting:", inert(why))
	}
}

func (p *progress) summarise(rows int) {
	if p.asJSON {
		return
	}
	n, out := p.counts, p.cmd.OutOrStdout()
	fmt.Fprintf(out, "%s: %d accepted, %d already sent, %d refused, %d bad\n", plural(rows, "row"), n[campaign.Accepted], n[campaign.Repeated], n[campaign.Refused], n[campaign.Bad])
	if n[campaign.Repeated] > 0 {
		fmt.Fprintln(out, "Nobody gets the same message twice in a campaign. To send it again on purpose, name a new --campaign.")
	}
}
