package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/persistence/backup"
)

func newRestore() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill a new store, embedded or PostgreSQL, from a backup",
		Long: `Fill the configuration's store from a backup, before any gateway has used that store. With - for FILE it is read from standard input.
The providers are left paused, since the old gateway may have sent messages after the backup. Event cursors from before are refused.`,
		Example: `  baton restore monday.baton
  baton restore --config postgres.yaml move.baton
  baton restore --check monday.baton   # is the file whole?`,
		Args: oneFile,
	}
	check := cmd.Flags().Bool("check", false, "only read the file, and say what it holds")
	asJSON := jsonFlag(cmd)
	path := configFlag(cmd)
	// Signals keep their default: a restore may be killed at any point, also while it waits for input.
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		from := cmd.InOrStdin()
		if args[0] != "-" {
			f, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer f.Close()
			from = f
		}
		if *check {
			return checkBackup(cmd.Context(), cmd.OutOrStdout(), from, *asJSON)
		}
		return restore(cmd, *path, from, *asJSON)
	}
	return cmd
}

func checkBackup(ctx context.Context, w io.Writer, from io.Reader, asJSON bool) error {
	summary, err := backup.Check(ctx, from)
	if err != nil {
		return err
	}
	return printSummary(w, "checked", summary, asJSON)
}

func restore(cmd *cobra.Command, path string, from io.Reader, asJSON bool) error {
	c, err := loadConfig(path)
	if err != nil {
		return err
	}
	restored, err := app.Restore(cmd.Context(), c, from, storeLog(cmd))
	if err != nil {
		return err
	} else if asJSON {
		return printJSON(cmd.OutOrStdout(), restored)
	}
	err = printSummary(cmd.OutOrStdout(), "restored", restored.Summary, false)
	printHowToResume(cmd.OutOrStdout(), &c, restored)
	return err
}

func printHowToResume(w io.Writer, c *config.Config, restored app.Restored) {
	fmt.Fprint(w, `
The providers are paused: if the old gateway ran on after the backup, it may have sent messages that wait here.
Make sure that it has stopped, start this one, and cancel what must not go twice (baton cancel --help). Then resume:

`)
	for _, name := range restored.Paused {
		fmt.Fprintln(w, "  baton resume provider", name)
	}
	if c.Admin.Listen == config.Off {
		fmt.Fprintln(w, "\nThat needs the admin listener, which the configuration has off.")
	}
	fmt.Fprintln(w, "\nEvent cursors from before are refused. Clients read again from cursor 0, and know repeats by the event's id.")
}
