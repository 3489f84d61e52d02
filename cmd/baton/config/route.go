package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/messages"
)

// Route sends what it matches to providers.
type Route struct {
	Name      string                           `yaml:"name"`
	Match     Match                            `yaml:"match"`
	Providers []messages.ProviderName          `yaml:"providers"`
	Strategy  messages.Strategy                `yaml:"strategy"`
	Weights   map[messages.ProviderName]Weight `yaml:"weights"`
	Sender    SenderRewrite                    `yaml:"sender"`
	Recipient routing.RecipientFormat          `yaml:"recipient"`
}

// Match says which messages take a route. The zero Match takes all.
type Match struct {
	ToPrefix []string               `yaml:"to_prefix"` // digits, with or without a plus
	Country  []messages.Country     `yaml:"country"`
	Sender   []string               `yaml:"sender"`
	Account  []messages.AccountName `yaml:"account"`
	Lane     []messages.LaneName    `yaml:"lane"`
	Type     []messages.Type        `yaml:"type"`
	SMSC     []string               `yaml:"smsc"` // values of sendsms's parameter
	Time     *Window                `yaml:"time"`
	Expr     string                 `yaml:"expr"`
}

// Weight is a provider's share of a weighted route. With none it only stands by.
type Weight uint16

// SenderRewrite changes the sender of a route's messages. The first field that applies decides.
type SenderRewrite struct {
	Map     map[string]string `yaml:"map"`
	Pattern string            `yaml:"pattern"`
	Replace string            `yaml:"replace"`
	Set     []string          `yaml:"set"`
}

// Rule is a checked route as the gateway takes it.
func (r *Route) Rule() routing.Rule {
	m := &r.Match
	rule := routing.Rule{
		Name: r.Name, Countries: m.Country, Accounts: m.Account, Lanes: m.Lane, Types: m.Type, Labels: m.SMSC, Time: m.Time.window(),
		Route: messages.Route{Providers: r.Providers, Strategy: r.Strategy}, Sender: r.Sender.rewrite(), Recipient: r.Recipient,
	}
	if r.Strategy == "" {
		rule.Route.Strategy = messages.Failover
	}
	for _, prefix := range m.ToPrefix {
		rule.ToPrefix = append(rule.ToPrefix, prefixDigits(prefix))
	}
	for _, sender := range m.Sender {
		rule.Senders = append(rule.Senders, senderSpellings(sender)...)
	}
	if m.Expr != "" {
		rule.Expr, _ = routing.Compile(m.Expr)
	}
	if r.Weights != nil {
		rule.Weights = map[messages.ProviderName]int{}
		for name, weight := range r.Weights {
			rule.Weights[name] = int(weight)
		}
	}
	return rule
}

func (s *SenderRewrite) rewrite() routing.SenderRewrite {
	rewrite := routing.SenderRewrite{Replace: s.Replace, Map: map[string]messages.Address{}}
	for old, sender := range s.Map {
		for _, spelling := range senderSpellings(old) {
			rewrite.Map[spelling], _ = messages.ParseSender(sender)
		}
	}
	if s.Pattern != "" {
		rewrite.Pattern, _ = regexp.Compile(s.Pattern)
	}
	for _, sender := range s.Set {
		address, _ := messages.ParseSender(sender)
		rewrite.Set = append(rewrite.Set, address)
	}
	return rewrite
}

func parseWeight(s string) (Weight, error) {
	n, err := strconv.ParseUint(s, 10, 16)
	if err != nil {
		return 0, errors.New("must be a whole number, from 0 to 65535")
	}
	return Weight(n), nil
}

func (k *checker) routes(c *Config, providers names) {
	k.require(len(c.Routes) > 0, "routes", "must list at least one route, such as: - providers: [NAME]")
	known := roster{"provider", slices.Sorted(maps.Keys(providers)), providers[""]}
	accounts := rosterOf("account", c.Accounts, func(a Account) string { return string(a.Name) })
	lanes := rosterOf("lane", c.Lanes, func(l Lane) string { return string(l.Name) }, string(messages.DefaultLane))
	seen := names{}
	for i := range c.Routes {
		r, key := &c.Routes[i], Key("routes").item(i)
		if r.Name != "" {
			k.name(key.field("name"), r.Name, seen)
		}
		match := key.field("match")
		k.match(match, &r.Match)
		listedIn(k, match.field("account"), r.Match.Account, accounts)
		listedIn(k, match.field("lane"), r.Match.Lane, lanes)
		k.routeProviders(key.field("providers"), r.Providers, known)
		oneOf(k, key.field("strategy"), r.Strategy, messages.Failover, messages.Weighted, messages.Cheapest, messages.Best)
		oneOf(k, key.field("recipient"), r.Recipient, routing.AsInternational, routing.WithPlus, routing.WithZeros)
		k.weights(key, r)
		k.senderRewrite(key.field("sender"), &r.Sender)
	}
}

func filled[T any](k *checker, match Key, name string, list []T) {
	if list != nil && len(list) == 0 {
		k.require(false, match.field(name), "is empty; leave it out to match every message")
	}
}

func (k *checker) match(key Key, m *Match) {
	filled(k, key, "to_prefix", m.ToPrefix)
	filled(k, key, "country", m.Country)
	filled(k, key, "sender", m.Sender)
	filled(k, key, "account", m.Account)
	filled(k, key, "lane", m.Lane)
	filled(k, key, "type", m.Type)
	filled(k, key, "smsc", m.SMSC)
	for i, prefix := range m.ToPrefix {
		if !numberPrefix.MatchString(prefix) {
			k.require(false, key.field("to_prefix").item(i), "must be 1 to 20 digits, with or without a leading +")
		}
	}
	for i, country := range m.Country {
		k.country(key.field("country").item(i), country)
	}
	for i, kind := range m.Type {
		oneOf(k, key.field("type").item(i), kind, messages.Types...)
	}
	if m.Time != nil {
		k.window(key.field("time"), m.Time)
	}
	if m.Expr != "" {
		_, err := routing.Compile(m.Expr)
		k.require(err == nil, key.field("expr"), fmt.Sprint(err))
	}
}

func (k *checker) routeProviders(key Key, route []messages.ProviderName, known roster) {
	k.require(len(route) > 0, key, "must name at least one provider")
	if len(route) > routing.MaxProviders {
		k.require(false, key, fmt.Sprintf("must name at most %d providers", routing.MaxProviders))
		return
	}
	listedIn(k, key, route, known)
	for i, name := range route {
		if slices.Contains(route[:i], name) {
			k.require(false, key.item(i), fmt.Sprintf("names %.64q twice", name))
		}
	}
}

func (k *checker) weights(route Key, r *Route) {
	if r.Weights == nil {
		return
	}
	key, providers, total := route.field("weights"), route.field("providers"), 0
	k.require(r.Strategy == messages.Weighted, key, "needs strategy: weighted", route.field("strategy"))
	var each []Key
	for _, name := range slices.Sorted(maps.Keys(r.Weights)) {
		each, total = append(each, key.field(printable(string(name)))), total+int(r.Weights[name])
		k.require(slices.Contains(r.Providers, name), each[len(each)-1], "is not one of the route's providers", providers)
	}
	for _, name := range r.Providers {
		_, weighed := r.Weights[name]
		k.require(weighed, key, fmt.Sprintf("has no weight for %.64q; give it 0 if it should only stand by", name))
	}
	k.require(total > 0, key, "must give some provider more than 0", each...)
}

func (k *checker) senderRewrite(key Key, s *SenderRewrite) {
	sender := func(key Key, value string) {
		_, err := messages.ParseSender(value)
		k.require(err == nil, key, fmt.Sprint(err))
	}
	seen := map[string]bool{}
	for _, old := range slices.Sorted(maps.Keys(s.Map)) {
		entry := key.field("map").field(printable(old))
		sender(entry, s.Map[old])
		spellings := senderSpellings(old)
		plain := accounts.SenderKey(spellings[len(spellings)-1])
		k.require(!seen[plain], entry, "is set twice, in two spellings")
		seen[plain] = true
	}
	for i, value := range s.Set {
		sender(key.field("set").item(i), value)
	}
	if s.Pattern+s.Replace != "" {
		k.substitution(key.field("pattern"), key.field("replace"), s)
	}
}

var groupReference = regexp.MustCompile(`\$\$|\$\{?(\w+)`)

func (k *checker) substitution(pattern, replace Key, s *SenderRewrite) {
	k.require(s.Pattern != "", replace, "needs pattern", pattern)
	k.require(s.Replace != "", pattern, "needs replace", replace)
	compiled, err := regexp.Compile(s.Pattern)
	if err != nil {
		k.require(false, pattern, err.Error())
		return
	}
	// The library would put nothing in the place of an unknown group.
	for _, reference := range groupReference.FindAllStringSubmatch(s.Replace, -1) {
		n, notNumber := strconv.Atoi(reference[1])
		exists := reference[1] == "" || notNumber == nil && n <= compiled.NumSubexp() || compiled.SubexpIndex(reference[1]) >= 0
		k.require(exists, replace, fmt.Sprintf("pattern has no group %.64q", reference[1]), pattern)
	}
}

// routeWarnings describe routes that cannot do what they seem to.
func (c Config) routeWarnings(warn func(format string, args ...any)) {
	catchAll := slices.IndexFunc(c.Routes, func(r Route) bool { return reflect.ValueOf(r.Match).IsZero() })
	if catchAll >= 0 && catchAll < len(c.Routes)-1 {
		warn("routes[%d] matches every message, so the routes after it are never taken", catchAll)
	}
	for _, p := range c.Providers {
		compared := func(r Route) bool { return r.Strategy == messages.Cheapest && slices.Contains(r.Providers, p.Name) }
		if i := slices.IndexFunc(c.Routes, compared); i >= 0 && len(p.Costs) == 0 {
			warn("provider %q has no costs, so routes[%d] takes it for the dearest", p.Name, i)
		}
	}
}
