package cli

import "github.com/spf13/cobra"

func newCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Check a configuration file, and report every error with its line",
		Long: `Check a configuration file, and report every error with its line.

It reads the variables and files that the configuration refers to. It opens no
store and no port, so it is safe beside a running gateway.`,
		Example: "  baton check --config /etc/baton/baton.yaml",
	}
	path := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := loadConfig(*path)
		if err != nil {
			return err
		}
		for _, warning := range c.Warnings() {
			cmd.PrintErrf("%s: warning: %s\n", *path, warning)
		}
		cmd.Printf("%s is valid: %s, %s, %s\n", *path, plural(len(c.Accounts), "account"), plural(len(c.Providers), "provider"), plural(len(c.Routes), "route"))
		return nil
	}
	return cmd
}
