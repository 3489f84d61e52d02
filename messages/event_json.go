package messages

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/messages/text"
)

// MarshalJSONTo writes what AppendJSON does.
func (e *Event) MarshalJSONTo(enc *jsontext.Encoder) error {
	return enc.WriteValue(e.AppendJSON(enc.AvailableBuffer()))
}

// AppendJSON writes the event as clients see it, in callbacks and in the stream alike.
func (e *Event) AppendJSON(b []byte) []byte {
	if e.Type == InboundEvent {
		return append(e.inboundMembers(e.header(b)), '}')
	}
	return append(e.receiptMembers(e.header(b)), '}')
}

func (e *Event) header(b []byte) members {
	m := append(append(append(members(b), `{"type":"`...), e.Type.String()...), '"')
	m = m.text("event_id", e.ID.String()).text("cursor", e.Cursor.String())
	return append(e.At.Time().AppendFormat(append(m.name("at"), '"'), time.RFC3339Nano), '"')
}

func (e *Event) receiptMembers(m members) members {
	m = m.text("id", e.Message.String()).text("state", e.State.String())
	m = m.text("from", e.From.String()).text("to", e.To.String()).number("parts", e.Segments)
	return m.optional("reference", e.Reference).optional("reason", e.Reason.String()).optional("error_code", e.Code)
}

func (e *Event) inboundMembers(m members) members {
	words, data := e.Text, ""
	if e.Alphabet == text.Binary {
		words, data = "", e.Text
	}
	m = m.text("from", e.From.String()).text("to", e.To.String()).text("text", words).optional("data", data)
	if m = m.text("encoding", e.Alphabet.String()).number("parts", e.Segments); e.Incomplete {
		return append(m.name("incomplete"), "true"...)
	}
	return m
}

// members is a JSON object that is open, and has its first member. Every receipt is written this way, to spare reflection.
type members []byte

func (m members) name(name string) members {
	return append(append(append(m, `,"`...), name...), `":`...)
}

// text gives U+FFFD for what is not UTF-8, as an address that came over SMPP may be.
func (m members) text(name, value string) members {
	m, _ = jsontext.AppendQuote(m.name(name), value)
	return m
}

func (m members) optional(name, value string) members {
	if value == "" {
		return m
	}
	return m.text(name, value)
}

func (m members) number(name string, value int) members {
	return strconv.AppendInt(m.name(name), int64(value), 10)
}
