package importer

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

// Kannel asks every link about each message, while Baton takes the first route that matches. So the messages are cut
// into classes that no rule tells apart, Kannel's choice is worked out for each, and like choices are joined again.

const (
	mostPatterns   = 8 // each doubles the classes
	mostJudgements = 50_000_000
)

// choice has a standing for each link.
type choice string

func (c choice) routable() bool { return strings.Trim(string(c), string(rune(barred))) != "" }

// router holds all that the links' rules mention.
type router struct {
	links                 []*link
	labels                []string
	ids                   map[string]string // of providers that have another name, which is the label of a reply
	prefixes              []string          // sorted, so the empty one is first and each follows those that it extends
	parent                []int             // of each prefix, the longest that it extends
	labelLike, numberLike []string
}

func newRouter(links []*link) *router {
	r, all := &router{labels: []string{""}, ids: map[string]string{}}, prefixes{"": true}
	note := func(list *[]string, patterns ...*regexp.Regexp) {
		for _, p := range patterns {
			if p != nil {
				*list = union(*list, []string{p.String()})
			}
		}
	}
	for _, l := range links {
		if name := string(l.Name); l.id != "" && name != l.id {
			r.labels, r.ids[name] = union(r.labels, []string{name}), l.id
		}
		if rules := &l.rules; l.senders > 0 {
			r.links, r.labels = append(r.links, l), union(r.labels, slices.Concat(rules.allowedIDs, rules.deniedIDs, rules.preferredIDs))
			for _, list := range []prefixes{rules.allowed, rules.denied, rules.preferred} {
				maps.Copy(all, list)
			}
			note(&r.labelLike, rules.allowedIDsLike, rules.deniedIDsLike)
			note(&r.numberLike, rules.allowedLike, rules.deniedLike, rules.preferredLike)
		}
	}
	r.prefixes = slices.Sorted(maps.Keys(all))
	r.parent = make([]int, len(r.prefixes))
	for i := 1; i < len(r.prefixes); i++ {
		for r.parent[i] = i - 1; !strings.HasPrefix(r.prefixes[i], r.prefixes[r.parent[i]]); {
			r.parent[i] = r.parent[r.parent[i]]
		}
	}
	return r
}

// routes names the accounts on each route as soon as their policies differ, so that none falls through to another's.
func (k *fromKannel) routes(guard string) {
	var policies []policy
	holders := map[policy][]messages.AccountName{}
	for _, a := range k.Accounts {
		if p, sends := k.policies[a.Name]; sends {
			policies, holders[p] = union(policies, []policy{p}), append(holders[p], a.Name)
		}
	}
	if len(policies) == 0 {
		policies = []policy{{}}
	}
	r := newRouter(k.links)
	patterns := len(r.labelLike) + len(r.numberLike)
	if patterns > mostPatterns || (len(policies)*(len(r.labels)+1)*len(r.prefixes)*len(r.links))<<patterns > mostJudgements {
		k.faults = append(k.faults, fmt.Errorf("the links' rules make too many routes; write their -regex keys as lists, and keep at most %d", mostPatterns))
		return
	}
	for _, p := range policies {
		for _, route := range r.routesFor(p) {
			if route.Match.Expr = and(route.Match.Expr, p.guard, guard); len(policies) > 1 {
				route.Match.Account = holders[p]
			}
			if p.sender != "" {
				route.Sender.Set = []string{p.sender}
			}
			k.Routes = append(k.Routes, route)
		}
	}
}

// class is the messages with some labels, and Kannel's choice for each prefix.
type class struct {
	labels    []string
	condition string
	choices   []choice
}

func (r *router) routesFor(p policy) (routes []config.Route) {
	for _, number := range outcomes(recipient, r.numberLike) {
		for _, c := range r.classes(p, number) {
			for _, route := range r.byPrefix(c.choices) {
				if slices.Contains(c.labels, "") { // match.smsc cannot name the lack of a label
					route.Match.Expr = and(label.in(c.labels), route.Match.Expr)
				} else {
					route.Match.SMSC = c.labels
				}
				route.Match.Expr = and(c.condition, number.condition, route.Match.Expr)
				routes = append(routes, route)
			}
		}
	}
	return routes
}

// classes gives those with named labels first, and then the rest.
func (r *router) classes(p policy, number outcome) []class {
	if p.forced != "" {
		return []class{{choices: r.choices(r.labelled(p.forced, number))}}
	}
	var named, rest []class
	for _, like := range outcomes(label, r.labelLike) {
		rest = append(rest, class{condition: like.condition, choices: r.choices(probe{label: unlisted, labelLike: like, numberIs: number})})
	}
	var fallThrough []string
	for _, name := range r.labels {
		choices := r.choices(r.labelled(cmp.Or(r.ids[name], name, p.fallback), number))
		if len(rest) == 1 && slices.Equal(choices, rest[0].choices) {
			continue
		}
		if slices.ContainsFunc(rest, func(c class) bool { return routesMore(c.choices, choices) }) {
			fallThrough = append(fallThrough, name)
		}
		i := slices.IndexFunc(named, func(c class) bool { return slices.Equal(c.choices, choices) })
		if i < 0 {
			i, named = len(named), append(named, class{choices: choices})
		}
		named[i].labels = append(named[i].labels, name)
	}
	for i := range rest {
		if fallThrough != nil {
			rest[i].condition = and(not(label.in(fallThrough)), rest[i].condition)
		}
	}
	return append(named, rest...)
}

// routesMore reports whether a has a route where b has none.
func routesMore(a, b []choice) bool {
	return !slices.EqualFunc(a, b, func(a, b choice) bool { return b.routable() || !a.routable() })
}

func (r *router) labelled(name string, number outcome) probe {
	m := probe{label: name, numberIs: number}
	for _, pattern := range r.labelLike {
		if name != "" && regexp.MustCompilePOSIX(pattern).MatchString(name) {
			m.labelLike.matched = append(m.labelLike.matched, pattern)
		}
	}
	return m
}

func (r *router) choices(m probe) []choice {
	choices, standings := make([]choice, len(r.prefixes)), make([]byte, len(r.links))
	for i, prefix := range r.prefixes {
		m.prefix = prefix
		for j, l := range r.links {
			standings[j] = byte(l.rules.judge(&m))
		}
		choices[i] = choice(standings)
	}
	return choices
}

// byPrefix gives a route to each prefix whose choice is not its parent's, the innermost first.
// Baton has no route that refuses, so a prefix without a link is cut out of every route that holds it.
func (r *router) byPrefix(choices []choice) (routes []config.Route) {
	type tier struct {
		depth  int
		choice choice
	}
	var tiers []tier
	members, holes, tierOf := map[tier][]string{}, map[tier][]string{}, make([]tier, len(choices))
	for i, c := range choices {
		if i > 0 && c == choices[r.parent[i]] {
			tierOf[i] = tierOf[r.parent[i]]
			continue
		}
		t := tier{tierOf[r.parent[i]].depth + 1, c}
		if tierOf[i] = t; c.routable() {
			tiers, members[t] = union(tiers, []tier{t}), append(members[t], r.prefixes[i])
			continue
		}
		for outer := i; outer > 0; {
			outer = r.parent[outer]
			if list := holes[tierOf[outer]]; len(list) == 0 || list[len(list)-1] != r.prefixes[i] {
				holes[tierOf[outer]] = append(list, r.prefixes[i])
			}
		}
	}
	slices.SortStableFunc(tiers, func(a, b tier) int { return cmp.Compare(b.depth, a.depth) })
	for _, t := range tiers {
		route := r.route(t.choice)
		if members[t][0] != "" {
			route.Match.ToPrefix = members[t]
		}
		if holes[t] != nil {
			route.Match.Expr = not(`to matches "^(` + strings.Join(holes[t], "|") + `)"`)
		}
		routes = append(routes, route)
	}
	return routes
}

// route shares the load among the best links, and lets the others stand by.
func (r *router) route(c choice) (route config.Route) {
	best, sharers := slices.Max([]byte(c)), 0
	weights := map[messages.ProviderName]config.Weight{}
	for s := best; standing(s) > barred; s-- {
		for i, l := range r.links {
			if c[i] != s {
				continue
			}
			if route.Providers, weights[l.Name] = append(route.Providers, l.Name), 0; s == best {
				weights[l.Name], sharers = config.Weight(l.senders), sharers+1
			}
		}
	}
	if sharers > 1 {
		route.Strategy = messages.Weighted
		if shares := slices.Collect(maps.Values(weights)); slices.Min(shares) != slices.Max(shares) {
			route.Weights = weights
		}
	}
	return route
}
