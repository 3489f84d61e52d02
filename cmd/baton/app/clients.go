package app

import (
	"slices"
	"strings"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

func accountsOf(c *config.Config) []accounts.Account {
	list := make([]accounts.Account, len(c.Accounts))
	for i, a := range c.Accounts {
		list[i] = accounts.Account{
			Name: a.Name, Password: a.Password, PasswordHash: a.PasswordHash, SMPPPassword: a.SMPPPassword, MaxParts: a.MaxParts,
			CallbackSecret: a.Callbacks.Secret, CallbackAllow: slices.Concat(c.Callbacks.Allow, a.Callbacks.Allow),
		}
	}
	return list
}

func rulesOf(routes []config.Route) []routing.Rule {
	rules := make([]routing.Rule, len(routes))
	for i, r := range routes {
		rules[i].Route = messages.Route{Providers: r.Providers, Strategy: messages.Failover}
		for _, prefix := range r.Match.ToPrefix {
			rules[i].ToPrefix = append(rules[i].ToPrefix, strings.TrimPrefix(prefix, "+"))
		}
	}
	return rules
}
