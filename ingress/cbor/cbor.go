// Package cbor spells the frame catalogue in CBOR (RFC 8949), with the names that JSON gives it.
package cbor

import (
	"bytes"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

// Protocol is the subprotocol that the Codec spells.
const Protocol = "baton.v1.cbor"

// Codec is a frames.Codec. It writes the core deterministic encoding of section 4.2.1, and reads any.
type Codec struct {
	writing         cbor.UserBufferEncMode
	strict, lenient cbor.DecMode
}

// New makes a Codec.
func New() *Codec {
	out := cbor.CoreDetEncOptions()
	out.Time = cbor.TimeRFC3339Nano
	in := cbor.DecOptions{MaxNestedLevels: frames.MaxNesting, TagsMd: cbor.TagsForbidden, FieldNameMatching: cbor.FieldNameMatchingCaseSensitive}
	in.SimpleValues = must(cbor.NewSimpleValueRegistryFromDefaults(unassigned()...))
	lenient := must(in.DecMode())
	in.DupMapKey, in.ExtraReturnErrors = cbor.DupMapKeyEnforcedAPF, cbor.ExtraDecErrorUnknownField
	return &Codec{must(out.UserBufferEncMode()), must(in.DecMode()), lenient}
}

// unassigned rejects the simple values that mean nothing (section 3.3), which the library would take for numbers.
func unassigned() (rejections []func(*cbor.SimpleValueRegistry) error) {
	for value := range 256 {
		if value < 20 || value >= 32 {
			rejections = append(rejections, cbor.WithRejectedSimpleValue(cbor.SimpleValue(value)))
		}
	}
	return rejections
}

func must[Mode any](mode Mode, err error) Mode {
	if err != nil {
		panic(err) // the options are constants
	}
	return mode
}

// envelope leaves the payload unread, since the type that gives it a meaning may come after it.
type envelope struct {
	Type    frames.Type `json:"type"`
	ID      string      `json:"id"`
	Payload item        `json:"payload"`
}

// item is a data item within the message that is being decoded.
type item []byte

func (i *item) UnmarshalCBOR(encoded []byte) error {
	*i = encoded
	return nil
}

type submit struct {
	schema.Submission
	Key *string `json:"idempotency_key"`
}

type subscribe struct {
	After *string `json:"after"`
}

// Decode implements frames.Codec.
func (c *Codec) Decode(message []byte, account *accounts.Account) (frames.Client, *frames.Closure) {
	if !isMap(message) {
		return frames.Client{}, errNotCBOR
	}
	var e envelope
	refusal, closure := read(c, message, &e)
	if refusal != nil {
		_ = c.lenient.Unmarshal(message, &e) // for an id that stands behind the fault
	}
	f := frames.Client{Type: e.Type, Size: len(message), Refusal: refusal}
	if f.SetID(e.ID); closure == nil && f.Refusal == nil {
		closure = c.readPayload(&f, e.Payload, account)
	}
	return f, closure
}

var errPayload = schema.Invalid("payload", "must be a map")

func (c *Codec) readPayload(f *frames.Client, payload item, account *accounts.Account) (closure *frames.Closure) {
	if payload == nil || payload[0] == null || payload[0] == undefined {
		payload = emptyMap
	}
	switch {
	case !slices.Contains(frames.FromClient, f.Type):
		f.Refusal = frames.ErrType
	case !isMap(payload):
		f.Refusal = errPayload
	case f.Type == frames.Submit:
		var s submit
		if f.Refusal, closure = read(c, payload, &s); f.Refusal == nil {
			f.SetSubmission(&s.Submission, s.Key, account)
		}
	case f.Type == frames.Subscribe:
		var s subscribe
		if f.Refusal, closure = read(c, payload, &s); f.Refusal == nil {
			f.After, f.Refusal = frames.ParseAfter(s.After)
		}
	default:
		f.Refusal, closure = read(c, payload, new(struct{}))
	}
	return closure
}

// Initial bytes, from section 3.
const (
	majorMap  = 5
	null      = 0xf6
	undefined = 0xf7
)

var emptyMap = item{majorMap << 5}

func isMap(encoded []byte) bool { return len(encoded) > 0 && encoded[0]>>5 == majorMap }

func read[Fields any](c *Codec, encoded []byte, into *Fields) (*messages.Refusal, *frames.Closure) {
	if err := c.strict.Unmarshal(encoded, into); err != nil {
		return explain[Fields](c, encoded, err)
	}
	return nil, nil
}

// Frame is a frame with one kind of payload.
type Frame[Payload any] struct {
	Type    frames.Type `json:"type"`
	ID      string      `json:"id,omitempty"`
	Payload *Payload    `json:"payload,omitzero"`
}

type position struct {
	Cursor string `json:"cursor"`
}

// Encode implements frames.Codec.
func (c *Codec) Encode(to *bytes.Buffer, f *frames.Server) error {
	switch {
	case f.Event != nil:
		return write(c, to, f, new(frames.FieldsOf(f.Event)))
	case f.Accepted != nil:
		return write(c, to, f, f.Accepted)
	case f.Problem != nil:
		problem := *f.Problem
		problem.Detail = frames.Mend(problem.Detail)
		return write(c, to, f, &problem)
	case f.Position != nil:
		return write(c, to, f, &position{f.Position.Cursor.String()})
	case f.Greeting != nil:
		return write(c, to, f, f.Greeting)
	}
	return write(c, to, f, f.Counts)
}

func write[Payload any](c *Codec, to *bytes.Buffer, f *frames.Server, payload *Payload) error {
	return c.writing.MarshalToBuffer(&Frame[Payload]{f.Type, f.ID, payload}, to)
}
