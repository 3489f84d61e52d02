package app

import (
	"strings"

	"github.com/baton/baton/actors/batcher"
	"github.com/baton/baton/actors/inbound"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

func rulesOf(routes []config.Route) []routing.Rule {
	rules := make([]routing.Rule, len(routes))
	for i, r := range routes {
		rules[i].Route = messages.Route{Providers: r.Providers, Strategy: messages.Failover}
		rules[i].Labels = r.Match.SMSC
		for _, prefix := range r.Match.ToPrefix {
			rules[i].ToPrefix = append(rules[i].ToPrefix, strings.TrimPrefix(prefix, "+"))
		}
	}
	return rules
}

func inboundRulesOf(accounts []config.Account) (rules []inbound.Rule) {
	for _, a := range accounts {
		for _, in := range a.Inbound {
			rules = append(rules, in.Rule(a.Name))
		}
	}
	return rules
}

var readings = map[config.IDFormat]batcher.Reading{
	config.SameID: batcher.Same, config.HexDecimalID: batcher.HexThenDecimal, config.DecimalHexID: batcher.DecimalThenHex,
}

func matchingOf(providers []config.Provider) map[messages.ProviderName]batcher.Matching {
	matching := map[messages.ProviderName]batcher.Matching{}
	for _, p := range providers {
		matching[p.Name] = batcher.Matching{Reading: readings[p.IDFormat], UnmatchedTo: p.UnmatchedTo}
	}
	return matching
}
