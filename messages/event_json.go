package messages

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MarshalJSONTo writes the event as clients see it, in callbacks and in the stream alike.
func (e *Event) MarshalJSONTo(enc *jsontext.Encoder) error {
	return json.MarshalEncode(enc, &struct {
		Type      string    `json:"type"`
		EventID   string    `json:"event_id"`
		Cursor    string    `json:"cursor"`
		At        time.Time `json:"at"`
		ID        string    `json:"id"`
		State     string    `json:"state"`
		From      string    `json:"from"`
		To        string    `json:"to"`
		Parts     int       `json:"parts"`
		Reference string    `json:"reference,omitempty"`
		Reason    string    `json:"reason,omitempty"`
		Code      string    `json:"error_code,omitempty"`
	}{
		"receipt", e.ID.String(), e.Cursor.String(), e.At.Time(), e.Message.String(), e.State.String(),
		e.From.String(), e.To.String(), e.Segments, e.Reference, e.Reason.String(), e.Code,
	}, jsontext.AllowInvalidUTF8(true)) // an SMPP client's address may be in any character set
}
