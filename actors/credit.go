package actors

import (
	"bytes"
	"context"
	"time"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	// mostCredit leaves room in 64 bits for any number of refunds and simultaneous top-ups.
	mostCredit messages.Money = 1e18

	topUpKeyLifetime = 30 * 24 * time.Hour
)

var (
	errNoAccount  = &messages.Refusal{Code: messages.NotFound, Detail: "there is no account with this name"}
	errNotPrepaid = &messages.Refusal{Code: messages.NotFound, Detail: "this account is not prepaid"}
	errOverdraw   = &messages.Refusal{Code: messages.NoCredit, Detail: "the account has less credit than that"}
	errTooRich    = &messages.Refusal{Code: messages.Invalid, Field: "amount", Detail: "would take the balance past 12 digits"}
)

// Balances reads the accounts' credit. One that was never topped up has none.
func (g *Gateway) Balances(ctx context.Context, accounts ...messages.AccountName) ([]messages.Money, error) {
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	names, balances := make([]persistence.CounterName, len(accounts)), make([]messages.Money, len(accounts))
	for i, account := range accounts {
		names[i] = commitment.Credit(account)
	}
	values, err := g.config.Store.Counters(ctx, names)
	if err != nil {
		return nil, errNoStore
	}
	for i, value := range values {
		balances[i] = messages.Money(value)
	}
	return balances, nil
}

// Balance is a prepaid account's credit. The error is a *messages.Refusal.
func (g *Gateway) Balance(ctx context.Context, name messages.AccountName) (messages.Money, error) {
	if account := g.Accounts().Find(name); account == nil {
		return 0, errNoAccount
	} else if !account.Prepaid {
		return 0, errNotPrepaid
	}
	balances, err := g.Balances(ctx, name)
	if err != nil {
		return 0, err
	}
	return balances[0], nil
}

// TopUp adds to a prepaid account's credit, or with a negative amount takes from it, and returns the balance.
// With an idempotency key it takes effect once. The error is a *messages.Refusal.
func (g *Gateway) TopUp(ctx context.Context, by Operator, account messages.AccountName, amount messages.Money, idempotencyKey string) (messages.Money, error) {
	balance, err := g.Balance(ctx, account)
	if err != nil {
		return 0, err
	} else if balance+amount >= mostCredit {
		return 0, errTooRich
	}
	unit := persistence.Unit{Adjustments: []persistence.Adjustment{{Counter: commitment.Credit(account), By: int64(amount)}}}
	if idempotencyKey != "" {
		key := persistence.ClaimKey("top-up/" + string(account) + "/" + idempotencyKey)
		unit.Claims = []persistence.Claim{{Key: key, Value: []byte(amount.String()), Expires: messages.At(time.Now()).Add(topUpKeyLifetime)}}
	}
	applied, err := g.act(ctx, by, persistence.Action{Verb: persistence.TopUp, Subject: string(account), Amount: amount}, unit)
	if err == nil && !applied {
		err = g.explainTopUp(ctx, unit.Claims)
	}
	if err != nil {
		return 0, err
	}
	return g.Balance(ctx, account)
}

// explainTopUp says why a top-up dropped out, or nothing if it had been applied before.
func (g *Gateway) explainTopUp(ctx context.Context, claims []persistence.Claim) error {
	if len(claims) == 0 {
		return errOverdraw
	}
	switch earlier, err := g.claim(ctx, claims[0].Key); {
	case err != nil:
		return err
	case earlier == nil:
		return errOverdraw
	case !bytes.Equal(earlier, claims[0].Value):
		return errReused
	}
	return nil
}
