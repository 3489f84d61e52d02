package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/ingress/admin"
)

// draft is the body of POST /v1/messages, as far as flags give it.
type draft struct {
	From       string `json:"from,omitempty"`
	To         string `json:"to"`
	Text       string `json:"text"`
	Lane       string `json:"lane,omitempty"`
	Priority   *int   `json:"priority,omitempty"`
	Flash      bool   `json:"flash,omitzero"`
	ReplaceKey string `json:"replace_key,omitempty"`
}

// draftFlags returns a function that gives the draft once the flags are parsed.
func draftFlags(cmd *cobra.Command) func() draft {
	var d draft
	flags := cmd.Flags()
	flags.StringVar(&d.To, "to", "", "the recipient's `number`")
	flags.StringVar(&d.From, "from", "", "the `sender`, unless the account has a default_sender")
	flags.StringVar(&d.Text, "text", "", "the message")
	flags.StringVar(&d.Lane, "lane", "", "the lane, in place of the account's")
	priority := flags.Int("priority", 0, "from 0 to 3, which goes first; in place of the lane's")
	flags.BoolVar(&d.Flash, "flash", false, "show it at once on the handset")
	flags.StringVar(&d.ReplaceKey, "replace-key", "", "supersede the unsent message to this recipient that has this `key`")
	return func() draft {
		if flags.Changed("priority") {
			d.Priority = priority
		}
		return d
	}
}

func newRoute() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "route",
		Short: "Explain what the gate and the router would do with a message",
		Long: `Ask a running gateway what it would do with a message, and why. Nothing is sent, stored,
charged or counted. The exit status is 1 if the message would be refused.`,
		Example: "  baton route --from Shop --to +99900000101\n  baton route --account app --lane otp --from Bank --to +99900000101 --text 'Code 4821' --json",
	}
	var question admin.Draft
	message, flags := draftFlags(cmd), cmd.Flags()
	flags.StringVar((*string)(&question.Account), "account", "", "who sends it, if there are several accounts")
	flags.StringVar(&question.SMSC, "smsc", "", "Kannel's smsc parameter")
	flags.StringVar(&question.ServiceType, "service-type", "", "SMPP's service_type")
	asJSON, connect := jsonFlag(cmd), adminFlags(cmd)
	_ = cmd.MarkFlagRequired("to")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		gateway, err := connect()
		if err != nil {
			return err
		}
		m := message()
		m.Text = cmp.Or(m.Text, "Hello")
		if question.Message, err = json.Marshal(m); err != nil {
			return err
		}
		e, err := post[admin.Explanation](cmd.Context(), gateway, "/admin/route", question)
		if err == nil && *asJSON {
			err = printJSON(cmd.OutOrStdout(), e)
		} else if err == nil {
			err = printExplanation(cmd.OutOrStdout(), &e)
		}
		if err == nil && !e.Admitted {
			return errReported
		}
		return err
	}
	return cmd
}

func printExplanation(out io.Writer, e *admin.Explanation) error {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	switch r := e.Refusal; {
	case r == nil:
		fmt.Fprintln(w, "gate\tadmitted")
	case r.Step == "":
		fmt.Fprintf(w, "gate\trefused: %s (%s)\n", r.Detail, r.Code)
	default:
		fmt.Fprintf(w, "gate\trefused at the step %s: %s (%s)\n", r.Step, r.Detail, r.Code)
	}
	fmt.Fprintf(w, "account\t%s, on the lane %s, at priority %d\n", e.Account, e.Lane, e.Priority)
	fmt.Fprintf(w, "message\t%s to %s (%s), %s, %s\n", e.From, e.To, cmp.Or(e.Country, "no country"), e.Type, plural(e.Parts, "part"))
	if e.Price != 0 {
		fmt.Fprintf(w, "price\t%s a part; %s would be taken from credit\n", e.Price, e.Charge)
	}
	if e.Supersedes != "" {
		fmt.Fprintf(w, "supersedes\t%s\n", e.Supersedes)
	}
	if e.Routing != nil {
		printRouting(w, e.Routing)
	}
	_ = w.Flush() // into memory
	_, err := io.WriteString(out, inertLines(text.String()))
	return err
}

func printRouting(w io.Writer, e *routing.Explanation) {
	for _, miss := range e.Misses {
		fmt.Fprintf(w, "routes[%d]\tno match on %s %s\n", miss.Rule, miss.Condition, miss.Error)
	}
	if e.MoreMisses > 0 {
		fmt.Fprintf(w, "\t%s more with no match\n", plural(e.MoreMisses, "route"))
	}
	if e.Rule != nil {
		fmt.Fprintf(w, "routes[%d]\tmatches: %s %s\n", *e.Rule, e.Strategy, e.Name)
	}
	for i, p := range e.Providers {
		fmt.Fprintf(w, "provider %d\t%s: trust %.2f", i+1, p.Provider, p.Trust)
		if p.Cost != nil {
			fmt.Fprintf(w, ", cost %s", p.Cost)
		}
		if p.Weight != nil {
			fmt.Fprintf(w, ", weight %d", *p.Weight)
		}
		if p.Skipped {
			fmt.Fprint(w, ", skipped as below min_trust")
		}
		fmt.Fprintln(w)
	}
}
