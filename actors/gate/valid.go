package gate

import (
	"fmt"
	"time"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/callbackurl"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

// Limits of a request.
const (
	MaxReference = 256  // bytes; also of a replace key
	MaxURL       = 4096 // bytes
	MaxTLVs      = 2048 // octets, as on the wire
	MaxValidity  = 30 * 24 * time.Hour
	MaxSchedule  = 366 * 24 * time.Hour
)

// valid comes before the steps, since no setting or wait could mend what it refuses. It counts the parts.
func valid(a *Application, now messages.Instant) (refusal *messages.Refusal) {
	switch {
	case a.client == nil:
		return invalid("", "there is no account named %q", a.Account)
	case a.lane == nil:
		return invalid(messages.FieldLane, "names no lane")
	}
	if a.Segments, refusal = checkContent(&a.Content, a.client.Account); refusal != nil {
		return refusal
	}
	if a.Parts = a.Segments; a.Content.Verbatim && !onePart(&a.Content) {
		a.Parts = text.Count(a.Content.Alphabet, a.Content.UDH, a.Content.Data) // the carrier splits it, and bills each part
	}
	return checkFields(a.Request, a.client.Account, now)
}

// onePart takes a client's word that a piece is one part, unless it is in a form that the carrier would split again.
func onePart(c *messages.Content) bool {
	return c.Piece.Valid() && !c.Payload && len(c.Data) <= text.Capacity(text.GSM, 0)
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
	case len(r.ReplaceKey) > MaxReference:
		return invalid(messages.FieldReplaceKey, "is longer than %d bytes", MaxReference)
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
