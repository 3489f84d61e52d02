// Package recipients reads a list of recipients from a CSV file, as spreadsheets and people save one.
package recipients

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Options settle what a file cannot say for itself. Each may be empty.
type Options struct {
	Text    string // with {column} placeholders; without it the file has a text column
	Column  string // the heading or the position of the numbers
	Charset string // of a file with no byte order mark; UTF-8 by default
}

// Row is one message, or the reason why a line gives none.
type Row struct {
	Line     int
	To, Text string
	Fault    error
}

// List is a file whose layout is known.
type List struct {
	file    io.ReadSeeker
	charset string
	layout
	text template
}

// sampleSize is how much of a file's start decides its layout.
const sampleSize = 256 << 10

// Open finds the separator, the heading and the columns.
func Open(file io.ReadSeeker, o Options) (*List, error) {
	l := &List{file: file, charset: cmp.Or(o.Charset, "utf-8")}
	text, err := l.rewind()
	if err != nil {
		return nil, err
	}
	sample, err := io.ReadAll(io.LimitReader(text, sampleSize))
	if err != nil {
		return nil, err
	} else if slices.Contains(sample, 0) {
		return nil, errors.New("this is not a text file in " + l.charset + `; save it from the spreadsheet as "CSV UTF-8", or name its --charset`)
	}
	if l.layout, err = findLayout(string(sample), o.Column); err != nil {
		return nil, err
	}
	l.text, err = l.templateFor(o.Text)
	return l, err
}

func (l *List) rewind() (io.Reader, error) {
	charset, err := htmlindex.Get(l.charset)
	if err != nil {
		return nil, fmt.Errorf("--charset must be a name such as windows-1252, iso-8859-7 or utf-16le, not %q", l.charset)
	}
	if _, err = l.file.Seek(0, io.SeekStart); err != nil {
		return nil, fmt.Errorf("the list is checked before it is sent, so it must be a file and not a pipe: %w", err)
	}
	return &lineFeeds{from: bufio.NewReader(transform.NewReader(l.file, unicode.BOMOverride(charset.NewDecoder())))}, nil
}

// lineFeeds ends every line with LF, since encoding/csv does not know the lone CR of Excel's "CSV (Macintosh)".
type lineFeeds struct {
	from    io.Reader
	afterCR bool
}

func (f *lineFeeds) Read(p []byte) (int, error) {
	n, err := f.from.Read(p)
	kept := p[:0]
	for _, b := range p[:n] {
		if b == '\r' {
			kept = append(kept, '\n')
		} else if b != '\n' || !f.afterCR {
			kept = append(kept, b)
		}
		f.afterCR = b == '\r'
	}
	return len(kept), err
}

// record is a row that is not empty, without its empty cells at the end.
type record struct {
	line  int
	cells []string
}

func (r record) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// records is strict about quotes: one that is left open would make the rest of the list into somebody's text.
func records(text io.Reader, separator rune) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		sheet := csv.NewReader(text)
		sheet.Comma, sheet.FieldsPerRecord, sheet.TrimLeadingSpace = separator, -1, separator != '\t'
		for {
			var r record
			cells, err := sheet.Read()
			if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
				r.line = syntax.StartLine
			} else if errors.Is(err, io.EOF) {
				return
			} else if err == nil {
				r.line, _ = sheet.FieldPos(0)
				r.cells = trim(cells)
			}
			if (err != nil || len(r.cells) > 0) && !yield(r, err) {
				return
			}
		}
	}
}

func trim(cells []string) []string {
	end := 0
	for i, cell := range cells {
		if cells[i] = strings.TrimSpace(cell); cells[i] != "" {
			end = i + 1
		}
	}
	return cells[:end]
}

// Rows reads the list from its start. An error ends it.
func (l *List) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		text, err := l.rewind()
		if err != nil {
			yield(Row{}, err)
			return
		}
		for r, err := range records(text, l.separator) {
			switch {
			case err != nil && r.line == 0:
				yield(Row{}, err)
				return
			case r.line < l.start || err == nil && slices.Equal(r.cells, l.heading):
			case err != nil:
				yield(Row{}, fmt.Errorf(`line %d: a quote is left open or stands inside a cell; put the cell in quotes, and write "" for each quote in it`, r.line))
				return
			case !yield(l.row(r), nil):
				return
			}
		}
	}
}

func (l *List) row(r record) Row {
	to, badNumber := readNumber(r.cell(l.number))
	text, badText := l.text.fill(r)
	row := Row{Line: r.line, To: to, Text: text, Fault: cmp.Or(badNumber, badText)}
	switch {
	case len(r.cells) > l.width:
		row.Fault = fmt.Errorf("has %d cells where the list has %d columns; put quotes around a cell that holds %q", len(r.cells), l.width, l.separator)
	case strings.ContainsRune(text, utf8.RuneError):
		row.Fault = errors.New("the text is not " + l.charset + `; save the file as "CSV UTF-8", or name its --charset, such as windows-1252`)
	}
	return row
}
