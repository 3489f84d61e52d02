package recipients

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// template is a message's text, in pieces that are literal or come from a column.
type template []piece

type piece struct {
	literal  string
	name     string // of the column; empty for a literal
	column   int
	optional bool
}

var token = regexp.MustCompile(`\{\{|\}\}|\{[^{}]+\}|[^{}]+|[{}]`)

func (l layout) templateFor(text string) (t template, _ error) {
	if text == "" {
		return l.textColumn()
	}
	for _, s := range token.FindAllString(text, -1) {
		switch {
		case s == "{{" || s == "}}":
			t = append(t, piece{literal: s[:1]})
		case s == "{" || s == "}":
			return nil, fmt.Errorf("--text has a lone %s; write {column} for a cell, and %[1]s%[1]s for the bracket itself", s)
		case s[0] != '{':
			t = append(t, piece{literal: s})
		default:
			name, optional := strings.CutSuffix(s[1:len(s)-1], "?")
			columns := named(l.heading, name)
			if len(columns) != 1 || columns[0] >= l.width {
				return nil, fmt.Errorf("%s in --text must name one column, by its position from {1} to {%d} or by a heading among %q", s, l.width, l.heading)
			}
			t = append(t, piece{name: name, column: columns[0], optional: optional})
		}
	}
	return t, nil
}

func (l layout) textColumn() (template, error) {
	columns := headed(l.heading, textHeading)
	if l.heading == nil && l.width == 2 && l.number < 2 {
		columns = []int{1 - l.number}
	}
	if len(columns) != 1 {
		return nil, errors.New(`it is not clear what to send; give --text, in which {column} stands for a cell, or head one column "text"`)
	}
	return template{{name: "text", column: columns[0]}}, nil
}

var formulaError = regexp.MustCompile(`^#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|ERROR!)$`)

func (t template) fill(r record) (string, error) {
	var text strings.Builder
	for _, p := range t {
		switch cell := r.cell(p.column); {
		case p.name == "":
			text.WriteString(p.literal)
		case cell == "" && !p.optional:
			return "", fmt.Errorf("has nothing for {%s}", p.name)
		case formulaError.MatchString(cell):
			return "", fmt.Errorf("has the spreadsheet's error %s for {%s}", cell, p.name)
		default:
			text.WriteString(cell)
		}
	}
	return text.String(), nil
}
