package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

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

// inert escapes whatever a terminal would obey, or would reorder a line by. JSON stays JSON, with the same meaning.
func inert(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func printJSON[T any](w io.Writer, v T) error {
	text, err := json.Marshal(v, jsontext.WithIndent("  "))
	if err == nil {
		_, err = fmt.Fprintln(w, inertLines(string(text)))
	}
	return err
}

func plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
