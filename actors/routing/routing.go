// Package routing decides which providers may carry a message, and in what order.
package routing

import (
	"cmp"
	"slices"

	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
)

// MaxProviders is the most that one route may have.
const MaxProviders = 32

// Rule sends what it matches to a route. Every condition must hold, and one that is empty always does.
type Rule struct {
	Name string

	ToPrefix  []string // digits, without a plus
	Countries []messages.Country
	Senders   []string // in any letter case, with or without a plus
	Accounts  []messages.AccountName
	Lanes     []messages.LaneName
	Types     []messages.Type
	Labels    []string
	Time      *Window
	Expr      *Expression

	Route     messages.Route
	Weights   map[messages.ProviderName]int // for Weighted; with none, the shares are equal
	Sender    SenderRewrite
	Recipient RecipientFormat
}

// Config is what a Router goes by.
type Config struct {
	Rules []Rule
	Costs map[messages.ProviderName]*numbering.Destinations[messages.Money]
	Trust *Trust // nil starts afresh
}

// Query is a request, with what the gate has worked out about it.
type Query struct {
	*messages.Request
	Digits   string // the recipient's, as numbering.Canonical gives them
	Country  messages.Country
	Parts    int
	Now      messages.Instant
	MinTrust float64
	Dry      bool // it takes no turn and no probe
}

// Plan is where a message goes, and under which addresses.
type Plan struct {
	Rule     int
	Name     string
	Route    messages.Route // shared, so never to be changed
	From, To messages.Address
}

// Verdict says whether there is a Plan.
type Verdict string

// The verdicts.
const (
	Routed    Verdict = "routed"
	NoRoute   Verdict = "no_route"
	Untrusted Verdict = "untrusted" // a rule matches, and all its providers are under MinTrust
)

// Router plans routes. It is safe for concurrent use.
type Router struct {
	rules []rule
	index index
	trust *Trust
}

// rule is a Rule made ready for use. A plain one is planned without following a pointer.
type rule struct {
	*conditions
	rewrite  *rewrite
	ranking  *ranking
	name     string
	route    messages.Route
	fixed    bool // its order never varies
	prefixed bool
}

// NewRouter indexes the rules, which must not change afterwards.
func NewRouter(c Config) *Router {
	if c.Trust == nil {
		c.Trust = NewTrust()
	}
	r := &Router{rules: make([]rule, len(c.Rules)), index: newIndex(c.Rules), trust: c.Trust}
	for i := range c.Rules {
		from := &c.Rules[i]
		r.rules[i] = rule{
			conditions: conditionsOf(from), rewrite: rewriteOf(from), ranking: newRanking(from, &c), name: from.Name, route: from.Route,
			fixed: len(from.Route.Providers) < 2 || cmp.Or(from.Route.Strategy, messages.Failover) == messages.Failover, prefixed: len(from.ToPrefix) > 0,
		}
	}
	return r
}

// Learns reports whether a route needs Trust to be told of outcomes, whatever the lanes ask for.
func (r *Router) Learns() bool {
	return slices.ContainsFunc(r.rules, func(rule rule) bool { return rule.route.Strategy == messages.Best })
}

// Plan applies the first rule that matches.
func (r *Router) Plan(q *Query) (Plan, Verdict) {
	i := r.first(q)
	if i == len(r.rules) {
		return Plan{}, NoRoute
	}
	rule := &r.rules[i]
	p := Plan{Rule: i, Name: rule.name, Route: rule.route, From: q.From, To: q.To}
	if rule.rewrite != nil {
		p.From, p.To = rule.rewrite.sender(q), rule.rewrite.recipient.spell(q)
	}
	if !rule.fixed || q.MinTrust > 0 {
		p.Route = rule.ranking.route(q)
	}
	if len(p.Route.Providers) == 0 && len(rule.route.Providers) > 0 {
		return p, Untrusted
	}
	return p, Routed
}

// OrAny gives an empty list the one value that stands for every other.
func OrAny(list []string) []string {
	if len(list) == 0 {
		return []string{""}
	}
	return list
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
