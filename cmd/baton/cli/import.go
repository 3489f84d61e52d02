package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/baton/importer"
)

func newImport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Turn a Kannel or Sendium configuration into a baton.yaml",
		Long: `Turn a Kannel or Sendium configuration into a baton.yaml.

The result goes to standard output, and holds the old passwords. Standard error
names every key that is not carried over, with its file and line.`,
		Example: "  baton import kannel /etc/kannel/kannel.conf > baton.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "kannel FILE...",
		Short: "Import kannel.conf with its includes, and opensmppbox's file if it has its own",
		Example: `  baton import kannel /etc/kannel/kannel.conf > baton.yaml
  baton import kannel kannel.conf opensmppbox.conf > baton.yaml`,
		Args: cobra.MinimumNArgs(1),
		RunE: importing(func(args []string) (importer.Result, error) { return importer.Kannel(args...) }),
	}, &cobra.Command{
		Use:     "sendium DIR",
		Short:   "Import smsg.properties, credentials.yml and routingTable.conf",
		Example: "  baton import sendium ./conf > baton.yaml",
		Args:    cobra.ExactArgs(1),
		RunE:    importing(func(args []string) (importer.Result, error) { return importer.Sendium(args[0]) }),
	})
	return cmd
}

func importing(convert func(args []string) (importer.Result, error)) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		result, err := convert(args)
		for _, note := range result.Notes {
			cmd.PrintErrln(inertLines(note.String()))
		}
		if err != nil {
			return err
		}
		if len(result.Held) > 0 {
			cmd.PrintErrf("baton: a paused lane holds %s: do what the lines marked HELD say, and then lift the pause under lanes\n", plural(len(result.Held), "account"))
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), result.YAML)
		return err
	}
}
