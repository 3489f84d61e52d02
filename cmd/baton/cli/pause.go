package cli

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
)

func newPause() *cobra.Command {
	return newSwitch("pause", "Pause a lane or a provider", `Pause a lane or a provider, on every node, until baton resume. A restart does not end the pause.`)
}

func newResume() *cobra.Command {
	return newSwitch("resume", "Resume a lane or a provider", "Resume a lane or a provider, on every node. baton status shows which are paused.")
}

func newSwitch(verb, short, long string) *cobra.Command {
	cmd := &cobra.Command{
		Use: verb + " lane|provider NAME", Short: short, Long: long,
		Example: "  baton " + verb + " provider carrier\n  baton " + verb + " lane marketing",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 || args[0] != "lane" && args[0] != "provider" || args[1] == "" {
				return misused(cmd, errors.New("say lane or provider, and then its name"))
			}
			return nil
		},
		ValidArgsFunction: func(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			if len(args) == 0 {
				names = []string{"lane", "provider"}
			} else if len(args) == 1 {
				names = configuredNames(cmd, args[0])
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
	}
	asJSON, connect := jsonFlag(cmd), adminFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		gateway, err := connect()
		if err != nil {
			return err
		}
		answer, err := ask[jsontext.Value](cmd.Context(), gateway, http.MethodPost, "/admin/"+args[0]+"s/"+url.PathEscape(args[1])+"/"+verb, nil)
		if err != nil {
			return ifNotFound(err, "baton status lists the "+args[0]+"s")
		}
		return show(cmd, *asJSON, answer, func(p *page) { p.row("the " + args[0] + " " + args[1] + " is " + verb + "d") })
	}
	return cmd
}
