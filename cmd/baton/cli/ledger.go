package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/baton/baton/actors/ledger"
)

func newLedger() *cobra.Command {
	cmd := &cobra.Command{
		Use: "ledger", Short: "Verify and export the record of what happened",
		Example: "  baton ledger verify\n  baton ledger export --from today",
		// Without this, a misspelt verify would print the help and exit with 0.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return misused(cmd, errors.New("say verify, checkpoint or export"))
		},
	}
	cmd.AddCommand(newVerify(), newCheckpoint(), newExport())
	return cmd
}

func newVerify() *cobra.Command {
	cmd := &cobra.Command{
		Use: "verify", Short: "Look for altered, missing or reordered blocks; exit with 1 if there are any",
		Example: "  baton ledger verify\n  baton ledger verify --checkpoint monday.json",
	}
	file := cmd.Flags().String("checkpoint", "", "also check against this `file`, from baton ledger checkpoint")
	asJSON := cmd.Flags().Bool("json", false, "print the report as JSON")
	connect := adminFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		method, checkpoint := http.MethodGet, []byte(nil)
		if cmd.Flags().Changed("checkpoint") {
			if checkpoint, err = readCheckpoint(*file); err != nil {
				return fmt.Errorf("--checkpoint: %w", err)
			}
			method = http.MethodPost
		}
		r, err := connect()
		if err != nil {
			return err
		}
		report, err := ask[ledger.Report](cmd.Context(), r, method, "/admin/ledger/verify", checkpoint)
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), &report)
		} else {
			printVerdict(cmd.OutOrStdout(), &report)
		}
		if err == nil && !report.OK {
			return errReported
		}
		return err
	}
	return cmd
}

// readCheckpoint heeds a byte order mark, since PowerShell's > writes UTF-16.
func readCheckpoint(path string) ([]byte, error) {
	saved, err := os.ReadFile(path)
	if err == nil {
		saved, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	}
	return saved, err
}

func printVerdict(w io.Writer, r *ledger.Report) {
	for _, c := range r.Chains {
		fmt.Fprintf(w, "node %s: blocks %d to %d, entries: %d", c.Node, c.First, c.Last, c.Entries)
		if c.Marked > 0 {
			fmt.Fprintf(w, "; block %d is the checkpoint's", c.Marked)
		}
		fmt.Fprintln(w)
	}
	if !r.TrimmedBefore.IsZero() {
		fmt.Fprintln(w, "retention may have removed blocks from before", r.TrimmedBefore.Format(time.RFC3339))
	}
	for _, f := range r.Findings {
		fmt.Fprintln(w, f)
	}
	if r.OK {
		fmt.Fprintln(w, "ok: the ledger verifies")
	} else {
		fmt.Fprintln(w, "FAILED:", plural(len(r.Findings)+r.MoreFindings, "finding"))
	}
}

func newCheckpoint() *cobra.Command {
	cmd := &cobra.Command{
		Use: "checkpoint", Short: "Print where each chain ends, to keep outside the store and verify against later",
		Example: "  baton ledger checkpoint > monday.json",
	}
	connect := adminFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		r, err := connect()
		if err != nil {
			return err
		}
		checkpoint, err := ask[ledger.Checkpoint](cmd.Context(), r, http.MethodGet, "/admin/ledger/checkpoint", nil)
		if err != nil {
			return err
		}
		return printJSON(cmd.OutOrStdout(), &checkpoint)
	}
	return cmd
}

func newExport() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export", Short: "Print the ledger's entries, or the billing records",
		Example: "  baton ledger export --from today\n  baton ledger export --billing --from 2027-01 --to 2027-01 --format csv > january.csv",
	}
	billing := cmd.Flags().Bool("billing", false, "billing records, in place of entries")
	t := newTable(cmd)
	t.parameter("node", "only the entries of this `node`")
	t.parameter("message", "only the entries of the message with this `id`")
	t.parameter("account", "with --billing: only this `account`")
	t.parameter("provider", "with --billing: only this `provider`")
	t.parameter("recipient", "with --billing: only this `number`")
	cmd.MarkFlagsMutuallyExclusive("billing", "node")
	cmd.MarkFlagsMutuallyExclusive("billing", "message")
	connect := adminFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *billing {
			return t.print(cmd.Context(), connect, "/admin/billing")
		}
		for _, name := range []string{"account", "provider", "recipient"} {
			if cmd.Flags().Changed(name) {
				return misused(cmd, fmt.Errorf("--%s needs --billing", name))
			}
		}
		return t.print(cmd.Context(), connect, "/admin/ledger")
	}
	return cmd
}
