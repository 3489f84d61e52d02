package cli

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
)

type findings struct {
	Messages []story `json:"messages"`
	More     bool    `json:"more"`
}

func newFind() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "find QUERY",
		Short: "Find messages by id, number, reference or carrier id",
		Long: `List the newest messages, of any account, whose id, short id, recipient, sender's number, reference or
carrier id is QUERY. With --json each comes with its history. The status is 1 if there is none.`,
		Example: "  baton find +99912345678\n  baton find order-7 --json",
		Args:    cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd)
	connect := adminFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := connect()
		if err != nil {
			return err
		}
		answer, err := post[jsontext.Value](cmd.Context(), r, "/admin/search", map[string]string{"query": args[0]})
		if err != nil {
			return err
		}
		return printFindings(cmd.OutOrStdout(), answer, *asJSON)
	}
	return cmd
}

func printFindings(w io.Writer, answer jsontext.Value, asJSON bool) error {
	var found findings
	err := json.Unmarshal(answer, &found)
	switch {
	case err == nil && asJSON:
		err = printJSON(w, answer)
	case err == nil && len(found.Messages) > 0:
		err = found.print(w)
	}
	if err == nil && len(found.Messages) == 0 {
		err = errors.New("no message matches; give the whole id, number or reference of one that is within retention")
	}
	return err
}

func (f *findings) print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tACCEPTED\tACCOUNT\tFROM\tTO\tSTATE\tPROVIDER\tCARRIER ID\tREFERENCE")
	for _, m := range f.Messages {
		var provider, carrierIDs string
		for _, attempt := range m.Attempts {
			provider, carrierIDs = attempt.Provider, strings.Join(attempt.CarrierIDs, ",")
		}
		cells := []string{m.ID, m.AcceptedAt.Format(time.RFC3339), m.Account, m.From, m.To, m.State, provider, carrierIDs, m.Reference}
		for i, text := range cells {
			cells[i] = findingCell(text)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if f.More {
		fmt.Fprintln(table, "These are the newest", len(f.Messages), "of more.")
	}
	return table.Flush()
}

// findingCell keeps what a client or a carrier wrote from steering the terminal.
func findingCell(text string) string {
	if text == "" {
		return "-"
	} else if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
