package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/baton/baton/actors"
)

func newErase() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "erase NUMBER",
		Short: "Remove a phone number's data, and keep its opt-out",
		Long: `Remove what the gateway holds on a phone number, as recipient or as sender, and cancel its waiting messages.
This cannot be undone. Opt-outs, charges and the ledger stay.
With - for the number it is read from standard input, which keeps it out of the shell's history.
The status is 1 while messages are still with a carrier: run it again when they have finished.`,
		Example: "  baton erase +99912345678",
		Args:    cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd)
	connect := adminFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := connect()
		if err != nil {
			return err
		}
		body, err := eraseRequest(args[0], cmd.InOrStdin())
		if err != nil {
			return err
		}
		counts, err := ask[actors.Erasure](cmd.Context(), r, http.MethodPost, "/admin/erase", body)
		if err == nil {
			err = printErasure(cmd.OutOrStdout(), counts, *asJSON)
		}
		if err == nil && counts.Remaining > 0 {
			err = fmt.Errorf("%s still under way; run this again later", plural(counts.Remaining, "message"))
		}
		return err
	}
	return cmd
}

func eraseRequest(number string, stdin io.Reader) ([]byte, error) {
	if number == "-" {
		lines := bufio.NewScanner(stdin)
		lines.Scan()
		if number = lines.Text(); lines.Scan() && lines.Text() != "" {
			return nil, errors.New("standard input must hold just one number")
		}
	}
	return json.Marshal(map[string]string{"number": number})
}

func printErasure(w io.Writer, e actors.Erasure, asJSON bool) error {
	if asJSON {
		return printJSON(w, e)
	}
	_, err := fmt.Fprintf(w, "cancelled %s, removed %s, and erased the number from %s, %s and %s\n",
		plural(e.Cancelled, "waiting message"), plural(e.Notices, "notice"),
		plural(e.Messages, "finished message"), plural(e.Events, "event"), plural(e.BillRows, "billing row"))
	return err
}
