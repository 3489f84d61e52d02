package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/baton/baton/cmd/baton/config"
)

// flagValues are the values to offer for a flag, in one command or in all.
var flagValues = map[string][]string{
	"priority":       {"0", "1", "2", "3"},
	"format":         {"jsonl", "csv"},
	"init provider":  {"smpp", "twilio", "vonage"},
	"send charset":   {"windows-1250", "windows-1251", "windows-1252", "windows-1253", "macintosh", "utf-16le"},
	"usage by":       {"month", "day", "account", "provider", "lane", "country"},
	"bench ingress":  {"sendsms", "json", "batch", "smpp", "websocket", "inbound"},
	"bench protocol": {"json", "cbor", "proto", "stomp"},
	"bench store":    {string(config.Embedded), string(config.Memory)},
	"events after":   {"now"},
}

var flagFiles = map[string][]string{"config": {"yaml", "yml"}, "csv": {"csv", "tsv", "txt"}}

// completeFlags leaves a flag alone if its command has given it a completion.
func completeFlags(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		var complete cobra.CompletionFunc
		switch values := slices.Concat(flagValues[cmd.Name()+" "+f.Name], flagValues[f.Name]); {
		case values != nil:
			complete = cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
		case flagFiles[f.Name] != nil:
			complete = cobra.FixedCompletions(flagFiles[f.Name], cobra.ShellCompDirectiveFilterFileExt)
		case f.Name == "account" || f.Name == "lane" || f.Name == "provider":
			complete = func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
				return configuredNames(cmd, f.Name), cobra.ShellCompDirectiveNoFileComp
			}
		default:
			return
		}
		_ = cmd.RegisterFlagCompletionFunc(f.Name, complete)
	})
}

// configuredNames reads the file and not the gateway, so that a key press never waits for the network.
func configuredNames(cmd *cobra.Command, kind string) []string {
	path, _ := cmd.Flags().GetString("config")
	c, _ := config.Load(path) // what can be read of a faulty file will do
	names := map[string][]string{}
	for _, a := range c.Accounts {
		names["account"] = append(names["account"], inert(string(a.Name)))
	}
	for _, l := range c.Lanes {
		names["lane"] = append(names["lane"], inert(string(l.Name)))
	}
	for _, p := range c.Providers {
		names["provider"] = append(names["provider"], inert(string(p.Name)))
	}
	return names[kind]
}
