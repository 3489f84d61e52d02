package cli

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
)

// page is text in columns, whose cells cannot steer the terminal.
type page struct{ *tabwriter.Writer }

// row with no cells is an empty line, after which the columns start afresh.
func (p *page) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = inert(fmt.Sprint(cell))
	}
	fmt.Fprintln(p, strings.TrimRight(strings.Join(texts, "\t"), "\t")) // Flush has the error
}

// show prints an answer for a script or for a person.
func show[T any](cmd *cobra.Command, asJSON bool, document T, write func(*page)) error {
	if asJSON {
		return printJSON(cmd.OutOrStdout(), document)
	}
	p := &page{tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)}
	write(p)
	return p.Flush()
}

// look also returns the answer as it came, so that --json loses no field.
func look[T any](ctx context.Context, r *remote, path string) (answer T, document jsontext.Value, err error) {
	if document, err = ask[jsontext.Value](ctx, r, http.MethodGet, path, nil); err == nil {
		err = json.Unmarshal(document, &answer)
	}
	return answer, document, err
}

// words joins those that are not empty.
func words(all ...string) string { return strings.Join(strings.Fields(strings.Join(all, " ")), " ") }

// inertLines is inert for a text of several lines, which may be indented.
func inertLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		rest := strings.TrimLeft(line, "\t")
		lines[i] = line[:len(line)-len(rest)] + inert(rest)
	}
	return strings.Join(lines, "\n")
}
