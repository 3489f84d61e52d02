package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/messages"
)

func newCancel() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cancel [ID]",
		Short: "Cancel one message, or the backlog of an account or a lane",
		Long: `Cancel one message, or all that an account or a lane has waiting, on every node.
What may have reached a carrier is left alone, and so is what is accepted later.
Interrupting the command stops it; what it has cancelled stays cancelled.`,
		Example: "  baton cancel --account shop --lane marketing\n  baton cancel 019b7e52-6c3a-7d41-9a0e-5f2c8b1d7e63",
		Args:    cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	flags.String("account", "", "only this account's messages")
	flags.String("lane", "", "only this lane's messages")
	asJSON := jsonFlag(cmd)
	connect := adminFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		backlog := map[string]string{}
		for _, name := range []string{"account", "lane"} {
			if flag := flags.Lookup(name); flag.Changed {
				backlog[name] = flag.Value.String()
			}
		}
		if (len(args) == 0) == (len(backlog) == 0) {
			return misused(cmd, errors.New("give either a message's id, or --account, --lane or both"))
		}
		r, err := connect()
		if err != nil {
			return err
		}
		var counts actors.Cancellation
		if len(args) > 0 {
			counts, err = cancelMessage(cmd.Context(), r, args[0])
		} else {
			counts, err = post[actors.Cancellation](cmd.Context(), r, "/admin/backlog/cancel", backlog)
		}
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(cmd.OutOrStdout(), counts)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), describeCancellation(counts))
		return err
	}
	return cmd
}

func cancelMessage(ctx context.Context, r *remote, given string) (actors.Cancellation, error) {
	id, err := messages.ParseSourceID(given)
	if err != nil {
		return actors.Cancellation{}, fmt.Errorf("%q is not a message's id", given)
	}
	_, err = ask[struct{}](ctx, r, http.MethodDelete, "/admin/messages/"+id.String(), nil)
	return actors.Cancellation{Cancelled: 1}, err
}

func describeCancellation(c actors.Cancellation) string {
	line := "cancelled " + plural(c.Cancelled, "message")
	if c.TooLate > 0 {
		line += fmt.Sprintf("; too late for %d on the way to a carrier", c.TooLate)
	}
	return line
}
