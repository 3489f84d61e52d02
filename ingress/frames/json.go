package frames

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

// JSONProtocol is the subprotocol that JSON spells.
const JSONProtocol = "baton.v1.json"

// JSON is the codec of text frames. It refuses unknown and repeated fields.
type JSON struct{}

// Decode implements Codec.
func (JSON) Decode(message []byte, account *accounts.Account) (Client, *Closure) {
	e, closure := openEnvelope(message)
	if closure != nil {
		return Client{}, closure
	}
	f := Client{Type: e.kind, ID: e.id, Size: len(message), Key: e.key, Refusal: e.refusal}
	switch {
	case f.Refusal != nil:
	case !slices.Contains(FromClient, f.Type):
		f.Refusal = ErrType
	case f.Type == Submit:
		f.Request, f.Refusal = schema.ParseSubmission(e.submission(), account)
	case f.Type == Subscribe:
		f.After, f.Refusal = parseSubscription(e.payload)
	default:
		f.Refusal = schema.Decode(e.payload, new(struct{}))
	}
	return f, nil
}

func parseSubscription(payload []byte) (*messages.Cursor, *messages.Refusal) {
	var s struct {
		After *string `json:"after"`
	}
	if refusal := schema.Decode(payload, &s); refusal != nil {
		return nil, refusal
	}
	return ParseAfter(s.After)
}

// Encode implements Codec.
func (JSON) Encode(to *bytes.Buffer, f *Server) (err error) {
	head := append(append(append(to.AvailableBuffer(), `{"type":"`...), f.Type...), '"')
	if f.ID != "" {
		head, err = jsontext.AppendQuote(append(head, `,"id":`...), f.ID)
	}
	to.Write(head)
	err = cmp.Or(err, payload(to, f.Event), payload(to, f.Accepted), payload(to, f.Problem),
		payload(to, f.Position), payload(to, f.Greeting), payload(to, f.Counts))
	to.WriteByte('}')
	return err
}

// anyCharacterSet is for addresses that came over SMPP.
var anyCharacterSet = []json.Options{jsontext.AllowInvalidUTF8(true)}

func payload[T any](to *bytes.Buffer, value *T) error {
	if value == nil {
		return nil
	}
	to.WriteString(`,"payload":`)
	return json.MarshalWrite(to, value, anyCharacterSet...)
}
