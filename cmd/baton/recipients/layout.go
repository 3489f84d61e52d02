package recipients

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// layout is where a file has its recipients.
type layout struct {
	separator rune
	heading   []string // nil if there is none
	start     int      // the first line that can be a recipient
	number    int      // the column
	width     int
}

// The headings that are known, as fold spells them. A plain "number" may count rows, so it gives way to the others.
var (
	phoneHeading  = regexp.MustCompile(`^(to|msisdn|gsm|tel|telephone|phone|mobile|mobilephone|cell|cellphone)(number|no|nr)?s?$`)
	numberHeading = regexp.MustCompile(`^(number|recipient|destination)(number)?s?$`)
	textHeading   = regexp.MustCompile(`^(text|message|body|content|smstext|messagetext)$`)
)

// fold makes "Phone Number" and "phone_number" the same.
func fold(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

func positions(cells []string, match func(string) bool) (found []int) {
	for i, cell := range cells {
		if match(cell) {
			found = append(found, i)
		}
	}
	return found
}

func headed(cells []string, known *regexp.Regexp) []int {
	return positions(cells, func(cell string) bool { return known.MatchString(fold(cell)) })
}

// named finds a column by its heading, or by its position from 1.
func named(cells []string, name string) []int {
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		return []int{n - 1}
	}
	return positions(cells, func(cell string) bool { return fold(cell) == fold(name) && fold(name) != "" })
}

// reading is the start of a file, if it has this separator.
type reading struct {
	separator rune
	above     []record // titles and the heading
	body      []record // from the first row that holds a number
}

func read(sample string, separator rune) reading {
	r := reading{separator: separator}
	for row, err := range records(strings.NewReader(sample), separator) {
		switch {
		case err != nil && r.body == nil:
			r.above = append(r.above, row)
		case err != nil:
		case r.body != nil || slices.ContainsFunc(row.cells, looksLikeNumber):
			r.body = append(r.body, row)
		default:
			r.above = append(r.above, row)
		}
	}
	return r
}

// merit prefers the separator that shows a known heading, then the one that shows a number first, then the widest heading.
func (r reading) merit(column string) []int {
	heading, columns := r.knownHeading(column)
	if len(r.body) == 0 {
		return []int{0, min(len(columns), 1), 0, len(heading.cells)}
	}
	return []int{1, min(len(columns), 1), -r.body[0].line, len(heading.cells)}
}

// knownHeading takes the last candidate, since a title may be a word such as "Recipients".
func (r reading) knownHeading(column string) (record, []int) {
	_, byName := strconv.Atoi(column)
	for _, row := range slices.Backward(r.above) {
		columns := headed(row.cells, phoneHeading)
		if column != "" && byName != nil {
			columns = named(row.cells, column)
		} else if columns == nil {
			columns = headed(row.cells, numberHeading)
		}
		if columns != nil && (len(row.cells) > 1 || len(r.body) == 0 || len(r.body[0].cells) == 1) {
			return row, columns
		}
	}
	return record{}, nil
}

func findLayout(sample, column string) (layout, error) {
	// In a file of one column the first wins, which leaves the comma of 99912345678,0 in its cell.
	readings := []reading{read(sample, '\t'), read(sample, ';'), read(sample, ','), read(sample, '|')}
	r := slices.MaxFunc(readings, func(a, b reading) int { return slices.Compare(a.merit(column), b.merit(column)) })
	heading, columns := r.knownHeading(column)
	if _, err := strconv.Atoi(column); err == nil {
		columns = named(nil, column)
	} else if column != "" && columns == nil {
		return layout{}, fmt.Errorf("no column is headed %q; give --to-column its heading, or its position from 1", column)
	}
	if heading.cells == nil {
		return r.guess(columns)
	}
	if len(columns) != 1 {
		return layout{}, fmt.Errorf("line %d: several columns may hold the numbers; choose one of %q with --to-column", heading.line, heading.cells)
	}
	return layout{r.separator, heading.cells, heading.line + 1, columns[0], len(heading.cells)}, nil
}

// guess lays out a file whose heading is missing, or is in words that are not known.
func (r reading) guess(columns []int) (layout, error) {
	if len(r.body) == 0 {
		return layout{}, errors.New(`there is no phone number near the start of the file; head their column "to"`)
	}
	first, chosen := r.body[0], columns != nil
	if !chosen {
		columns = positions(first.cells, looksLikeNumber)
	}
	l := layout{separator: r.separator, start: first.line, number: columns[0], width: len(first.cells)}
	for _, row := range slices.Backward(r.above) {
		if cell := row.cell(l.number); row.cells == nil || mistyped(cell) {
			l.start = row.line // a recipient, whose fault must be reported
			continue
		} else if len(row.cells) >= l.width {
			l.heading, l.width = row.cells, len(row.cells)
		}
		break
	}
	// Under a strange heading, digits may as well be a customer's number.
	doubtful := l.heading != nil && l.width > 1 && !strings.Contains(first.cell(l.number), "+")
	if !chosen && (len(columns) > 1 || doubtful) {
		return l, fmt.Errorf(`line %d: it is not clear which column holds the numbers; head it "to", or name it with --to-column`, first.line)
	}
	return l, nil
}
