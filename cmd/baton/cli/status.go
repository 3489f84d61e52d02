package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/ingress/admin"
)

func newStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status [ID]",
		Short:   "Show the gateway at a glance, or one message's timeline",
		Long:    "Show the gateway at a glance; the exit status is 1 if it is not ready. With an id, show that message's timeline.",
		Example: "  baton status\n  baton status 019b7e52-6c3a-7d41-9a0e-5f2c8b1d7e63 --json",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
	}
	asJSON, connect := jsonFlag(cmd), adminFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		gateway, err := connect()
		if err != nil {
			return err
		} else if len(args) > 0 {
			return showTimeline(cmd, gateway, args[0], *asJSON)
		}
		return showGlance(cmd, gateway, *asJSON)
	}
	return cmd
}

// glance is three answers of the admin API in one document.
type glance struct {
	admin.Stats
	admin.Providers
	laneList
}

type laneList struct {
	Lanes []struct {
		Name   string `json:"name"`
		Paused bool   `json:"paused"`
	} `json:"lanes"`
}

// rateSpan is how far back the rates look.
const rateSpan = time.Minute

func showGlance(cmd *cobra.Command, gateway *remote, asJSON bool) (err error) {
	var g glance
	if g.Stats, _, err = look[admin.Stats](cmd.Context(), gateway, "/admin/stats"); err != nil {
		return err
	} else if g.Providers, _, err = look[admin.Providers](cmd.Context(), gateway, "/admin/providers"); err != nil {
		return err
	} else if g.laneList, _, err = look[laneList](cmd.Context(), gateway, "/admin/lanes"); err != nil {
		return err
	}
	for len(g.Samples) > 0 && g.Samples[len(g.Samples)-1].At.Sub(g.Samples[0].At) >= rateSpan {
		g.Samples = g.Samples[1:]
	}
	if err = show(cmd, asJSON, &g, g.write); err == nil && !g.Ready {
		return errReported
	}
	return err
}

func (g *glance) write(p *page) {
	state, t := "ready", g.Totals
	if !g.Ready {
		state = "NOT READY: " + strings.Join(g.Problems, "; ")
	}
	p.row("state", state)
	p.row("node", words(string(g.Node), g.Version)+", up since "+g.StartedAt.Format(time.RFC3339))
	p.row("totals", fmt.Sprintf("%d accepted, %d refused, %d sent, %d delivered, %d failed, %d inbound", t.Accepted, t.Refused, t.Sent, t.Delivered, t.Failed, t.Inbound))
	g.writeRates(p)
	var backlog, lanes []string
	for _, kind := range slices.Sorted(maps.Keys(g.Backlog)) {
		if g.Backlog[kind] > 0 {
			backlog = append(backlog, fmt.Sprint(g.Backlog[kind], " ", kind))
		}
	}
	for _, lane := range g.Lanes {
		if lane.Paused {
			lane.Name += " (paused)"
		}
		lanes = append(lanes, lane.Name)
	}
	p.row("backlog", cmp.Or(strings.Join(backlog, ", "), "none"))
	p.row("lanes", strings.Join(lanes, ", "))
	p.row()
	p.row("PROVIDER", "STATE", "BINDS", "QUEUED", "SENT", "FAILED", "DELIVERED", "UNDELIVERED", "ERROR")
	for _, provider := range g.Providers.Providers {
		writeProvider(p, &provider)
	}
}

func (g *glance) writeRates(p *page) {
	var seconds, accepted, sent float64
	for _, s := range g.Samples {
		seconds, accepted, sent = seconds+s.Seconds, accepted+float64(s.Accepted), sent+float64(s.Sent)
	}
	if seconds > 0 {
		p.row("per second", fmt.Sprintf("%.1f accepted, %.1f sent, over the last %.0f s", accepted/seconds, sent/seconds, seconds))
	}
}

// writeProvider shows an error only while its bind is down.
func writeProvider(p *page, v *admin.Provider) {
	state, up, failure := string(v.State), 0, ""
	if v.Paused {
		state = "paused"
	}
	for _, bind := range v.Binds {
		if bind.State == supervision.Running {
			up++
		} else {
			failure = cmp.Or(failure, bind.LastError)
		}
	}
	p.row(v.Name, state, fmt.Sprintf("%d/%d", up, len(v.Binds)), v.Queued, v.Sent, v.Failed, v.Delivered, v.Undelivered, failure)
}
