package app

import (
	"slices"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/cmd/baton/config"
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
