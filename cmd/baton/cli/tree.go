package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/actors/supervision"
)

func newTree() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "tree",
		Short:   "Show the live actor tree, with states, restarts and mailboxes",
		Example: "  baton tree\n  baton tree --children 1000 --json",
	}
	most := cmd.Flags().Int("children", 20, "the most children to show of one actor")
	asJSON, connect := jsonFlag(cmd), adminFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *most < 1 {
			return misused(cmd, errors.New("--children must be at least 1"))
		}
		gateway, err := connect()
		if err != nil {
			return err
		}
		root, document, err := look[supervision.Node](cmd.Context(), gateway, fmt.Sprint("/admin/actors?children=", *most))
		if err != nil {
			return err
		}
		return show(cmd, *asJSON, document, func(p *page) {
			p.row("ACTOR", "KIND", "STATE", "RESTARTS", "MAILBOX", "HOLDING", "LAST FAILURE")
			writeActor(p, &root, root.Path, "")
		})
	}
	return cmd
}

func writeActor(p *page, n *supervision.Node, label, indent string) {
	p.row(label, n.Kind, n.State, n.Restarts, n.Mailbox, n.Holding, n.LastFailure)
	for i, child := range n.Children {
		branch, below := "├─ ", "│  "
		if i == len(n.Children)-1 && n.MoreChildren == 0 {
			branch, below = "└─ ", "   "
		}
		writeActor(p, &child, indent+branch+strings.TrimPrefix(strings.TrimPrefix(child.Path, n.Path), "/"), indent+below)
	}
	if n.MoreChildren > 0 {
		p.row(fmt.Sprintf("%s└─ %d more", indent, n.MoreChildren), "", "", "", "", "", "")
	}
}
