package app

import (
	"github.com/baton/baton/actors/batcher"
	"github.com/baton/baton/actors/inbound"
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

func rulesOf(routes []config.Route) []routing.Rule {
	rules := make([]routing.Rule, len(routes))
	for i := range routes {
		rules[i] = routes[i].Rule()
	}
	return rules
}

func costsOf(providers []config.Provider) map[messages.ProviderName]*numbering.Destinations[messages.Money] {
	costs := map[messages.ProviderName]*numbering.Destinations[messages.Money]{}
	for _, p := range providers {
		if table := p.Costs.Table(); table != nil {
			costs[p.Name] = table
		}
	}
	return costs
}

func inboundRulesOf(accounts []config.Account) (rules []inbound.Rule) {
	for _, a := range accounts {
		for _, in := range a.Inbound {
			rule := in.Rule(a.Name)
			rule.Home, rule.OptOut = a.Country, a.OptOutWords()
			rules = append(rules, rule)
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
