package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/baton/config"
)

func newSchema() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the configuration's JSON Schema, for editors",
		Long: `Print the configuration's JSON Schema, with which an editor completes keys and marks mistakes.
It knows each key and the form of its value; only baton check knows how they must fit together.`,
		Example: "  baton schema > " + schemaFile,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(config.Schema())
			return err
		},
	}
}

// schemaFile is the name that the first line of a new configuration refers to.
const schemaFile = "baton.schema.json"

// writeSchemaBeside lets an editor find the schema with no network. Like all of init, it replaces no file.
func writeSchemaBeside(configuration string) error {
	f, err := os.OpenFile(filepath.Join(filepath.Dir(configuration), schemaFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = f.Write(config.Schema())
	return errors.Join(err, f.Close())
}
