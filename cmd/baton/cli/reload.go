package cli

import (
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/ingress/admin"
)

func newReload() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reload",
		Short: "Have a running gateway read its configuration file again",
		Long: `Have a running gateway read its configuration file again, as SIGHUP does, and say how
that went. If the file has errors they are printed, and nothing changes.`,
		Example: "  baton reload\n  baton reload --url node-2.example:8081 --json",
	}
	asJSON, connect := jsonFlag(cmd), adminFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		gateway, err := connect()
		if err != nil {
			return err
		}
		done, err := ask[admin.Reloaded](cmd.Context(), gateway, http.MethodPost, "/admin/reload", nil)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd.OutOrStdout(), done)
		case len(done.NeedRestart) > 0:
			cmd.Println("reloaded; a restart is needed for the changes under", strings.Join(done.NeedRestart, ", "))
		default:
			cmd.Println("reloaded")
		}
		return nil
	}
	return cmd
}
