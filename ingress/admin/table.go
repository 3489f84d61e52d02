package admin

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/messages"
)

// cell is one value of an export. An empty one is left out of JSON.
type cell struct {
	kind  cellKind
	value string
	items []string // of a listCell
}

type cellKind uint8

const (
	ownCell    cellKind = iota // a string of the gateway's own making
	numberCell                 // a JSON number
	textCell                   // a string from outside
	listCell                   // several of those
)

func own(s string) cell           { return cell{kind: ownCell, value: s} }
func foreign[T ~string](s T) cell { return cell{kind: textCell, value: string(s)} }
func whole[T int | uint64](n T) cell {
	return cell{kind: numberCell, value: strconv.FormatInt(int64(n), 10)}
}
func amount(m messages.Money) cell { return own(m.String()) }
func foreignList(items []string) cell {
	return cell{kind: listCell, value: strings.Join(items, " "), items: items}
}

func idCell(id messages.SourceID) cell {
	if id == (messages.SourceID{}) {
		return cell{}
	}
	return own(id.String())
}

func timeCell(t messages.Instant, zone *time.Location) cell {
	if t == 0 {
		return cell{}
	}
	return own(t.Time().In(zone).Format("2006-01-02T15:04:05.000000Z07:00"))
}

// column is a name, and how a row's value for it is found.
type column[Row any] struct {
	name string
	of   func(Row) cell
}

// writeCSV writes the header, and returns what writes a row.
func writeCSV[Row any](w io.Writer, columns []column[Row]) func(Row) error {
	out, record := csv.NewWriter(w), make([]string, len(columns))
	for i, c := range columns {
		record[i] = c.name
	}
	line := func() error {
		_ = out.Write(record) // Error has it
		out.Flush()
		return out.Error()
	}
	_ = line() // a failed writer fails again
	return func(row Row) error {
		for i, c := range columns {
			v := c.of(row)
			if record[i] = v.value; v.kind == textCell || v.kind == listCell {
				record[i] = inert(v.value)
			}
		}
		return line()
	}
}

var (
	// A spreadsheet may also split at a semicolon, a tab or a line's end, whatever the quotes say.
	formula = regexp.MustCompile(`(^|[;\t\r\n])([\s\pZ\pC"]*[-=+@－＝＋＠])`)

	numberLike = regexp.MustCompile(`^[\s$(.]*\d[-\d\s.,:/%)]*([eE][-+]?\d+)?$`)
	shortWhole = regexp.MustCompile(`^[1-9]\d{0,10}$`) // is shown as it was written
)

// inert puts an apostrophe before text that a spreadsheet would run, or would change by reading it as a number or a date.
func inert(s string) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	if strings.HasPrefix(s, "'") || numberLike.MatchString(s) && !shortWhole.MatchString(s) {
		s = "'" + s
	}
	if strings.ContainsAny(s, "-=+@－＝＋＠") {
		s = formula.ReplaceAllString(s, "$1'$2")
	}
	return s
}

// writeJSONLines returns what writes a row as an object on a line of its own.
func writeJSONLines[Row any](w io.Writer, columns []column[Row]) func(Row) error {
	var line []byte
	return func(row Row) error {
		line = append(line[:0], '{')
		for _, c := range columns {
			if v := c.of(row); v.value != "" {
				line = v.appendJSON(append(appendString(separate(line), c.name), ':'))
			}
		}
		line = append(line, "}\n"...)
		_, err := w.Write(line)
		return err
	}
}

func (c cell) appendJSON(b []byte) []byte {
	switch c.kind {
	case numberCell:
		return append(b, c.value...)
	case listCell:
		b = append(b, '[')
		for _, item := range c.items {
			b = appendString(separate(b), item)
		}
		return append(b, ']')
	default:
		return appendString(b, c.value)
	}
}

func separate(b []byte) []byte {
	if last := b[len(b)-1]; last == '{' || last == '[' {
		return b
	}
	return append(b, ',')
}

func appendString(b []byte, s string) []byte {
	b, _ = jsontext.AppendQuote(b, s) // what is not UTF-8 comes out as U+FFFD
	return b
}
