package messages

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/messages/text"
)

type eventHeader struct {
	Type    string    `json:"type"`
	EventID string    `json:"event_id"`
	Cursor  string    `json:"cursor"`
	At      time.Time `json:"at"`
}

func (e *Event) header(kind string) eventHeader {
	return eventHeader{kind, e.ID.String(), e.Cursor.String(), e.At.Time()}
}

// MarshalJSONTo writes the event as clients see it, in callbacks and in the stream alike.
func (e *Event) MarshalJSONTo(enc *jsontext.Encoder) error {
	if e.Type == InboundEvent {
		return e.marshalInbound(enc)
	}
	return json.MarshalEncode(enc, &struct {
		eventHeader
		ID        string `json:"id"`
		State     string `json:"state"`
		From      string `json:"from"`
		To        string `json:"to"`
		Parts     int    `json:"parts"`
		Reference string `json:"reference,omitempty"`
		Reason    string `json:"reason,omitempty"`
		Code      string `json:"error_code,omitempty"`
	}{
		e.header("receipt"), e.Message.String(), e.State.String(),
		e.From.String(), e.To.String(), e.Segments, e.Reference, e.Reason.String(), e.Code,
	}, anyCharacterSet)
}

// anyCharacterSet is for addresses that came over SMPP.
var anyCharacterSet = jsontext.AllowInvalidUTF8(true)

func (e *Event) marshalInbound(enc *jsontext.Encoder) error {
	words, data := e.Text, ""
	if e.Alphabet == text.Binary {
		words, data = "", e.Text
	}
	return json.MarshalEncode(enc, &struct {
		eventHeader
		From       string `json:"from"`
		To         string `json:"to"`
		Text       string `json:"text"`
		Data       string `json:"data,omitempty"`
		Encoding   string `json:"encoding"`
		Parts      int    `json:"parts"`
		Incomplete bool   `json:"incomplete,omitzero"`
	}{
		e.header("inbound"), e.From.String(), e.To.String(),
		words, data, e.Alphabet.String(), e.Segments, e.Incomplete,
	}, anyCharacterSet)
}
