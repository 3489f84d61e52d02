package routing

import (
	"slices"

	"github.com/baton/baton/messages"
)

// Table finds the first rule that matches, in a time that does not depend on the number of prefixes.
type Table struct {
	rules   []Rule
	first   map[pattern]int
	longest int
}

type pattern struct{ prefix, label string }

// NewTable indexes rules.
func NewTable(rules []Rule) *Table {
	t := &Table{rules: rules, first: map[pattern]int{}}
	for i, rule := range slices.Backward(rules) {
		for _, prefix := range OrAny(rule.ToPrefix) {
			t.longest = max(t.longest, len(prefix))
			for _, label := range OrAny(rule.Labels) {
				t.first[pattern{prefix, label}] = i
			}
		}
	}
	return t
}

// Match returns the route of the first rule that matches.
func (t *Table) Match(r *messages.Request) (messages.Route, bool) {
	to, first := r.To.Digits(), len(t.rules)
	labels := slices.Compact([]string{"", r.Label})
	for n := range min(len(to), t.longest) + 1 {
		for _, label := range labels {
			if i, ok := t.first[pattern{to[:n], label}]; ok {
				first = min(first, i)
			}
		}
	}
	if first == len(t.rules) {
		return messages.Route{}, false
	}
	return t.rules[first].Route, true
}
