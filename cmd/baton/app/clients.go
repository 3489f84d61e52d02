package app

import (
	"slices"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages/text"
)

func accountsOf(c *config.Config) []accounts.Account {
	list := make([]accounts.Account, len(c.Accounts))
	for i, a := range c.Accounts {
		charset, _ := text.ParseCharset(a.Charset) // none is GSM
		list[i] = accounts.Account{
			Name: a.Name, Password: a.Password, PasswordHash: a.PasswordHash, SMPPPassword: a.SMPPPassword, MaxParts: a.MaxParts,
			AllowFrom: a.AllowFrom, MaxBinds: a.MaxBinds, Charset: charset, IDFormat: a.IDFormat.Format(),
			DenyTLVs: a.TLVs == config.DenyTLVs, Transliterate: a.Transliterate, DefaultSender: a.DefaultSender,
			Permissions: a.Permissions(), Prices: a.Prices.Table(), Prepaid: a.Prepaid,
			CallbackSecret: a.Callbacks.Secret, CallbackAllow: slices.Concat(c.Callbacks.Allow, a.Callbacks.Allow),
		}
	}
	return list
}

func lanesOf(lanes []config.Lane) (list []gate.Lane) {
	for _, l := range lanes {
		list = append(list, l.Rules())
	}
	return list
}
