package httpclient

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Path names a parameter, or a value in JSON by its steps: messages.0.id. A * step is every item of an array.
type Path string

func (p Path) steps() []string { return strings.Split(string(p), ".") }

func (p Path) many() bool { return slices.Contains(p.steps(), "*") }

// lenient reads what providers write, which is not always what RFC 7493 asks.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func (p Path) find(document jsontext.Value) []jsontext.Value {
	found := []jsontext.Value{document}
	for _, step := range p.steps() {
		var next []jsontext.Value
		for _, v := range found {
			next = append(next, children(v, step)...)
		}
		found = next
	}
	return found
}

func children(v jsontext.Value, step string) []jsontext.Value {
	var members map[string]jsontext.Value
	if v.Kind() == '{' && json.Unmarshal(v, &members, lenient) == nil && members[step] != nil {
		return []jsontext.Value{members[step]}
	}
	var items []jsontext.Value
	if v.Kind() != '[' || json.Unmarshal(v, &items, lenient) != nil || step == "*" {
		return items
	}
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(items) {
		return items[i : i+1]
	}
	return nil
}

// texts gives the strings, numbers and booleans at the path. A number keeps its digits, however many.
func (p Path) texts(document jsontext.Value) (texts []string) {
	for _, v := range p.find(document) {
		switch v.Kind() {
		case '"':
			s, _ := jsontext.AppendUnquote(nil, v) // its error says that bytes which are not UTF-8 were replaced
			texts = append(texts, string(s))
		case '0', 't', 'f':
			texts = append(texts, string(v))
		}
	}
	return texts
}

// How much of a provider's words is kept, in bytes.
const (
	maxID      = 512
	maxCode    = 64
	maxAddress = 64
)

// word makes a provider's value safe to store and show.
func word(s string, limit int) string {
	s = strings.TrimSpace(s)
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, strings.Clone(s[:min(len(s), limit)]))
}
