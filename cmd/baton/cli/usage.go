package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

func newUsage() *cobra.Command {
	cmd := &cobra.Command{
		Use: "usage", Short: "Add up messages, parts, prices and costs",
		Example: "  baton usage --from yesterday\n  baton usage --by account --from 2027-01 --to 2027-01 --tz Europe/Berlin --format csv",
	}
	t := newTable(cmd)
	by := cmd.Flags().StringSlice("by", []string{"day", "account", "provider"}, "group by any of month, day, account, provider, lane and country; '' for one total")
	t.parameter("account", "only this `account`")
	t.parameter("provider", "only this `provider`")
	connect := adminFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		t.query.Set("by", strings.Join(*by, ","))
		return t.print(cmd.Context(), connect, "/admin/usage")
	}
	return cmd
}
