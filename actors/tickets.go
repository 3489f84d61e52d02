package actors

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// TicketLifetime is how long a ticket can be redeemed.
const TicketLifetime = 30 * time.Second

// ErrTicket is returned for a ticket that is unknown, used, too old, or from before a change of password.
var ErrTicket = errors.New("the ticket is unknown, used or expired")

// spent takes the place of a ticket's holder. An account's name holds no slash.
const spent = "/"

// holder names the account and its passwords, so that a ticket is withdrawn with them. The ticket salts the digest.
func holder(ticket string, account *accounts.Account) string {
	return string(account.Name) + spent + persistence.Digest(ticket, account.Password, account.PasswordHash)
}

// ticketKey is a digest, so that the store holds nothing that would let a reader in.
func ticketKey(ticket string) persistence.ClaimKey {
	return persistence.ClaimKey("ticket/" + persistence.Digest(ticket))
}

// Ticket issues a secret that stands in for an account's password once, on any node. The error is a *messages.Refusal.
func (g *Gateway) Ticket(ctx context.Context, account *accounts.Account) (string, error) {
	ticket := rand.Text()
	if taken, _ := g.take(ctx, persistence.Claim{Key: ticketKey(ticket), Value: []byte(holder(ticket, account))}); !taken {
		return "", errNoStore
	}
	return ticket, nil
}

// Redeem uses a ticket up, and returns its account. The error is ErrTicket, or a *messages.Refusal if the store is failing.
func (g *Gateway) Redeem(ctx context.Context, ticket string) (*accounts.Account, error) {
	held, err := g.claim(ctx, ticketKey(ticket))
	if err != nil {
		return nil, err
	}
	name, _, _ := strings.Cut(string(held), spent)
	account := g.Accounts().Find(messages.AccountName(name))
	if account == nil || string(held) != holder(ticket, account) {
		return nil, ErrTicket
	}
	switch taken, err := g.take(ctx, persistence.Claim{Key: ticketKey(ticket), Value: []byte(spent), Replaces: held}); {
	case err != nil:
		return nil, err
	case !taken:
		return nil, ErrTicket
	}
	return account, nil
}

func (g *Gateway) take(ctx context.Context, claim persistence.Claim) (taken bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	claim.Expires = messages.At(time.Now()).Add(TicketLifetime)
	return g.commit(ctx, persistence.ByClient, persistence.Unit{Claims: []persistence.Claim{claim}})
}
