package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Key is a setting's place in the file, such as providers[0].smpp.window.
type Key string

func (k Key) field(name string) Key {
	if k == "" {
		return Key(name)
	}
	return k + "." + Key(name)
}

func (k Key) item(i int) Key { return k + "[" + Key(strconv.Itoa(i)) + "]" }

func (k Key) parent() Key { return k[:max(strings.LastIndexAny(string(k), ".["), 0)] }

// Problem is one error in a configuration. It quotes keys and names, and never a value, which might be a secret.
type Problem struct {
	File   string // empty for a Config that was not read from a file
	Line   int
	Key    Key // empty when the whole file is at fault
	Detail string
}

func (p Problem) String() string {
	var s string
	if p.File != "" {
		s = fmt.Sprintf("%s:%d: ", p.File, p.Line)
	}
	if p.Key != "" {
		s += string(p.Key) + ": "
	}
	return s + p.Detail
}

// Problems is every error in a configuration, in the order of its lines.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Affect reports whether there is a problem with the key, or with something that holds it.
func (ps Problems) Affect(key Key) bool {
	return slices.ContainsFunc(ps, func(p Problem) bool { return p.Key == key }) || key != "" && ps.Affect(key.parent())
}

func (ps *Problems) add(line int, key Key, format string, args ...any) {
	*ps = append(*ps, Problem{Line: line, Key: key, Detail: fmt.Sprintf(format, args...)})
}

// nearest returns the name that a mistyped word most likely stands for, or "".
func nearest(word string, names []string) string {
	word = strings.ReplaceAll(strings.ToLower(word), "-", "_")
	best, least := "", len(word)/3+2
	for _, name := range names {
		if d := editDistance(word, strings.ToLower(name)); d < least && d < len(word) {
			best, least = name, d
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
