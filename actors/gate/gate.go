// Package gate decides whether a request becomes a message. Every ingress goes through it.
package gate

import (
	"fmt"
	"time"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/callbackurl"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

// Limits of a request.
const (
	MaxReference = 256  // bytes
	MaxURL       = 4096 // bytes
	MaxTLVs      = 2048 // octets, as on the wire
	MaxValidity  = 30 * 24 * time.Hour
	MaxSchedule  = 366 * 24 * time.Hour
)

// Limits bound the messages that have been accepted and not yet taken by a carrier.
type Limits struct {
	Pending           int64
	PendingPerAccount int64
}

// Load is how much of each limit is in use.
type Load struct{ Total, Account int64 }

// Filter is an embedding program's own step. It returns nil to let a request pass, must not block,
// and may be called from several goroutines.
type Filter func(*messages.Request) *messages.Refusal

// Gate holds the settings that admission depends on.
type Gate struct {
	Accounts *accounts.Directory
	Routes   *routing.Table
	Limits   Limits
	Filters  []Filter
}

// Pass is what the gate worked out about a request that it lets through.
type Pass struct {
	Route    messages.Route
	Segments int
}

var (
	errNoRoute     = &messages.Refusal{Code: messages.NoRoute, Detail: "no route matches this recipient"}
	errFull        = &messages.Refusal{Code: messages.QueueFull, Detail: "the gateway's queue is full (limits.pending)"}
	errAccountFull = &messages.Refusal{Code: messages.QueueFull, Detail: "this account's queue is full (limits.pending_per_account)"}
)

// Admit changes nothing, so a refusal uses nothing up.
// Lasting refusals come before the passing one, so that a client does not retry what can never work.
func (g *Gate) Admit(r *messages.Request, load Load, now messages.Instant) (Pass, *messages.Refusal) {
	account := g.Accounts.Find(r.Account)
	if account == nil {
		return Pass{}, invalid("", "there is no account named %q", r.Account)
	}
	segments, refusal := checkContent(&r.Content, account)
	if refusal == nil {
		refusal = checkFields(r, account, now)
	}
	for i := 0; refusal == nil && i < len(g.Filters); i++ {
		refusal = g.Filters[i](r)
	}
	if refusal != nil {
		return Pass{}, refusal
	}
	route, routed := g.Routes.Match(r)
	switch {
	case !routed:
		return Pass{}, errNoRoute
	case load.Total >= g.Limits.Pending:
		return Pass{}, errFull
	case load.Account >= g.Limits.PendingPerAccount:
		return Pass{}, errAccountFull
	}
	return Pass{route, segments}, nil
}

func checkContent(c *messages.Content, account *accounts.Account) (segments int, _ *messages.Refusal) {
	if len(c.UDH) > 0 && !c.Verbatim && !text.ValidUDH(c.UDH) {
		return 0, invalid(messages.FieldUDH, "must be a length octet followed by whole information elements")
	}
	switch segments = c.Parts(); {
	case len(c.TLVs) > MaxTLVs:
		return 0, invalid(messages.FieldTLVs, "are longer than %d octets together", MaxTLVs)
	case segments > 1 && text.HasConcat(c.UDH):
		return 0, invalid(messages.FieldText, "is already a part of a long message, and does not fit in one part")
	case segments > account.MaxParts || int(c.Piece.Of) > account.MaxParts ||
		c.Payload && text.Count(c.Alphabet, c.UDH, c.Data) > account.MaxParts: // the carrier splits a payload
		return 0, invalid(messages.FieldText, "needs more than the %d parts that this account may send", account.MaxParts)
	}
	return segments, nil
}

func checkFields(r *messages.Request, account *accounts.Account, now messages.Instant) *messages.Refusal {
	switch {
	case len(r.Reference) > MaxReference:
		return invalid(messages.FieldReference, "is longer than %d bytes", MaxReference)
	case r.Priority > messages.MaxPriority:
		return invalid(messages.FieldPriority, "must be from 0 to %d", messages.MaxPriority)
	case r.Validity < 0 || r.Validity > MaxValidity:
		return invalid(messages.FieldValidity, "must be positive, and at most 30 days")
	case r.SendAt > now.Add(MaxSchedule):
		return invalid(messages.FieldSendAt, "is more than a year ahead")
	case len(r.Return.URL) > MaxURL:
		return invalid(messages.FieldCallbackURL, "is longer than %d bytes", MaxURL)
	case r.Return.Via.OverHTTP():
		if err := callbackurl.Check(r.Return.URL, account.CallbackAllow); err != nil {
			return invalid(messages.FieldCallbackURL, "%v", err)
		}
	}
	return nil
}

func invalid(field messages.Field, format string, args ...any) *messages.Refusal {
	return &messages.Refusal{Code: messages.Invalid, Field: field, Detail: fmt.Sprintf(format, args...)}
}
