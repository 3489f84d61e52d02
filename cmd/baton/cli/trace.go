package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/baton/baton/ingress/admin"
	"github.com/baton/baton/messages/smpp"
)

const (
	tracePath       = "/admin/trace"
	tracePoll       = 200 * time.Millisecond
	traceStopWithin = 5 * time.Second
)

func newTrace() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace",
		Short: "Show the SMPP PDUs of one provider or account, with passwords and text masked",
		Long: `Switch on a node's PDU trace, and print it until the time is up or you press Ctrl-C.
A node has one trace at a time, so this ends any other. It needs a token with the full scope, and the ledger records it.`,
		Example: "  baton trace --provider north\n  baton trace --account shop --for 10m --json > shop.jsonl",
	}
	var request admin.TraceRequest
	flags := cmd.Flags()
	flags.StringVar((*string)(&request.Provider), "provider", "", "trace the binds to this carrier")
	flags.StringVar((*string)(&request.Account), "account", "", "trace this client's binds")
	lasts := flags.Duration("for", time.Minute, "how long, up to 1h")
	asJSON := flags.Bool("json", false, "print a line of JSON for each PDU")
	connect := adminFlags(cmd)
	cmd.RunE = untilSignalled(func(ctx context.Context, cmd *cobra.Command) error {
		cmd.SetContext(ctx)
		if (request.Provider == "") == (request.Account == "") {
			return errors.New("name either a --provider or an --account")
		} else if *lasts < time.Second || *lasts > time.Hour {
			return errors.New("--for must be from 1s to 1h")
		}
		r, err := connect()
		if err != nil {
			return err
		}
		request.Seconds = new(int(lasts.Seconds()))
		return runTrace(cmd, r, &request, *asJSON)
	})
	return cmd
}

func runTrace(cmd *cobra.Command, r *remote, request *admin.TraceRequest, asJSON bool) error {
	first, err := post[smpp.Trace](cmd.Context(), r, tracePath, request)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "tracing until %s\n", first.Until.Local().Format(time.TimeOnly))
	if err = followTrace(cmd, r, first, asJSON); cmd.Context().Err() == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(cmd.Context()), traceStopWithin)
	defer cancel()
	answer, err := r.open(ctx, http.MethodDelete, tracePath, nil)
	if err != nil {
		return fmt.Errorf("the trace goes on until its time is up: %w", err)
	}
	return answer.Close()
}

func followTrace(cmd *cobra.Command, r *remote, page smpp.Trace, asJSON bool) (err error) {
	for began, after := page.StartedAt, int64(0); page.StartedAt.Equal(began); {
		if page.Missed > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "missed %s, which came faster than they could be read\n", plural(page.Missed, "PDU"))
		}
		for _, p := range page.PDUs {
			if after, err = p.N, printPDU(cmd.OutOrStdout(), &p, asJSON); err != nil {
				return err
			}
		}
		if !page.Active {
			return nil
		}
		time.Sleep(tracePoll)
		if page, err = ask[smpp.Trace](cmd.Context(), r, http.MethodGet, fmt.Sprint(tracePath, "?after=", after), nil); err != nil {
			return err
		}
	}
	return errors.New("another trace has taken this one's place")
}

func printPDU(w io.Writer, p *smpp.TracedPDU, asJSON bool) error {
	var line strings.Builder
	if asJSON {
		if err := json.MarshalWrite(&line, p); err != nil {
			return err
		}
	} else {
		fmt.Fprintf(&line, "%s %-3s %s %s seq=%d status=%s", p.At.Local().Format("15:04:05.000"), p.Direction, p.Remote, p.Command, p.Sequence, p.Status)
		for _, f := range p.Fields {
			fmt.Fprintf(&line, ` %s="%s"`, f.Name, f.Value)
		}
	}
	_, err := fmt.Fprintln(w, line.String())
	return err
}
