package frames

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

// Refusals that every codec words alike.
var (
	ErrType   = schema.Invalid(fieldType, fmt.Sprintf("must be one of %v", FromClient))
	ErrLongID = schema.Invalid(fieldID, fmt.Sprintf("must be at most %d bytes", MaxID))

	errCursor = schema.Invalid("after", "must be the cursor of an event, or 0 for the oldest that is kept")
)

// ParseAfter reads where a subscription starts. Nil is from now.
func ParseAfter(given *string) (*messages.Cursor, *messages.Refusal) {
	if given == nil {
		return nil, nil
	}
	after, err := messages.ParseCursor(*given)
	if err != nil {
		return nil, errCursor
	}
	return &after, nil
}

// SetID gives a frame its id, unless that is too long to repeat.
func (f *Client) SetID(id string) {
	if len(id) > MaxID {
		f.Refusal = ErrLongID
	} else {
		f.ID = id
	}
}

// SetSubmission gives a submit its request, and its idempotency key if it has one.
func (f *Client) SetSubmission(s *schema.Submission, key *string, account *accounts.Account) {
	var badKey *messages.Refusal
	if key != nil {
		f.Key, badKey = *key, schema.CheckKey(fieldKey, *key)
	}
	request, refusal := s.Request(account)
	f.Request, f.Refusal = request, cmp.Or(badKey, refusal)
}

// EventFields is an event as clients see it, for the codecs that are not JSON.
type EventFields struct {
	Type    string    `json:"type"`
	EventID string    `json:"event_id"`
	Cursor  string    `json:"cursor"`
	At      time.Time `json:"at"`
	From    string    `json:"from"`
	To      string    `json:"to"`
	Parts   int       `json:"parts"`

	// Of a receipt.
	ID        string `json:"id,omitempty"`
	State     string `json:"state,omitempty"`
	Reference string `json:"reference,omitempty"`
	Reason    string `json:"reason,omitempty"`
	ErrorCode string `json:"error_code,omitempty"`

	// Of an inbound message.
	Text       *string `json:"text,omitempty"`
	Data       []byte  `json:"data,omitempty"`
	Encoding   string  `json:"encoding,omitempty"`
	Incomplete bool    `json:"incomplete,omitempty"`
}

// FieldsOf describes an event of a stream.
func FieldsOf(e *messages.Event) EventFields {
	f := EventFields{
		Type: e.Type.String(), EventID: e.ID.String(), Cursor: e.Cursor.String(), At: e.At.Time(),
		From: Mend(e.From.String()), To: Mend(e.To.String()), Parts: e.Segments,
	}
	if e.Type != messages.InboundEvent {
		f.ID, f.State, f.Reference, f.Reason, f.ErrorCode = e.Message.String(), e.State.String(), Mend(e.Reference), e.Reason.String(), Mend(e.Code)
		return f
	}
	if f.Text, f.Encoding, f.Incomplete = new(""), e.Alphabet.String(), e.Incomplete; e.Alphabet == text.Binary {
		f.Data, _ = hex.DecodeString(e.Text) // the gateway wrote it
	} else {
		*f.Text = Mend(e.Text)
	}
	return f
}

// Mend gives U+FFFD for each byte that is not UTF-8, as the JSON does. What came over SMPP may be in any character set.
func Mend(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}
