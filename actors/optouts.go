package actors

import (
	"context"
	"time"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/actors/optout"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

var errNoOptOut = &messages.Refusal{Code: messages.NotFound, Detail: "this account does not have opt_out set"}

func (g *Gateway) honouringOptOuts(name messages.AccountName) (*accounts.Account, error) {
	account := g.Accounts().Find(name)
	if account == nil {
		return nil, errNoAccount
	} else if account.OptOut == nil {
		return nil, errNoOptOut
	}
	return account, nil
}

// SetOptOut does for some numbers what their STOP or START would. The error is a *messages.Refusal.
func (g *Gateway) SetOptOut(ctx context.Context, by Operator, name messages.AccountName, numbers []messages.Address, out bool) error {
	account, err := g.honouringOptOuts(name)
	if err != nil {
		return err
	}
	var unit persistence.Unit
	for _, number := range numbers {
		unit.Puts = append(unit.Puts, optout.Row(name, numbering.Canonical(number, account.Home), out, messages.At(time.Now())))
	}
	_, err = g.act(ctx, by, persistence.Action{Verb: either(out, persistence.OptOut, persistence.OptIn), Subject: string(name)}, unit)
	return err
}

// OptOuts lists, in the order of their digits, the numbers after one that have opted out of an account's messages.
func (g *Gateway) OptOuts(ctx context.Context, name messages.AccountName, after string, limit int) (entries []optout.Entry, _ error) {
	if _, err := g.honouringOptOuts(name); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	rows, err := g.config.Store.Rows(ctx, persistence.Under(optout.Key(name, "")).After(optout.Key(name, after)), limit)
	if err != nil {
		return nil, errNoStore
	}
	for _, row := range rows {
		entries = append(entries, optout.Read(row))
	}
	return entries, nil
}
