// Package routing decides which providers may carry a message, and which of them does.
package routing

import "github.com/baton/baton/messages"

// Rule sends what it matches to a route. One with no prefixes matches everything.
type Rule struct {
	ToPrefix []string // digits, without a plus
	Route    messages.Route
}

// Table finds the first rule that matches, in a time that does not depend on the number of prefixes.
type Table struct {
	rules    []Rule
	byPrefix map[string]int // the first rule with this prefix
	longest  int
}

// NewTable indexes rules.
func NewTable(rules []Rule) *Table {
	t := &Table{rules: rules, byPrefix: map[string]int{}}
	for i, rule := range rules {
		prefixes := rule.ToPrefix
		if len(prefixes) == 0 {
			prefixes = []string{""}
		}
		for _, prefix := range prefixes {
			if _, taken := t.byPrefix[prefix]; !taken {
				t.byPrefix[prefix] = i
				t.longest = max(t.longest, len(prefix))
			}
		}
	}
	return t
}

// Match returns the route of the first rule that matches.
func (t *Table) Match(r *messages.Request) (messages.Route, bool) {
	to, first := r.To.Digits(), len(t.rules)
	for n := range min(len(to), t.longest) + 1 {
		if i, ok := t.byPrefix[to[:n]]; ok {
			first = min(first, i)
		}
	}
	if first == len(t.rules) {
		return messages.Route{}, false
	}
	return t.rules[first].Route, true
}

// Choose returns the first provider of a route that can send.
// One that is only busy keeps its traffic, so open says nothing of free credit.
func Choose(route messages.Route, open func(messages.ProviderName) bool) (messages.ProviderName, bool) {
	for _, provider := range route.Providers {
		if open(provider) {
			return provider, true
		}
	}
	return "", false
}
