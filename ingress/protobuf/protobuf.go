// Package protobuf spells the frame catalogue as docs/baton.proto describes it.
package protobuf

//go:generate sh -c "protoc -I ../../docs --plugin=protoc-gen-go=$(go tool -n protoc-gen-go) --go_out=paths=source_relative:batonv1 baton.proto"

import (
	"bytes"
	"cmp"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/frames"
	pb "github.com/baton/baton/ingress/protobuf/batonv1"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

// Protocol is the subprotocol that the Codec spells.
const Protocol = "baton.v1.proto"

// Codec is a frames.Codec.
type Codec struct{}

var errNotProto = &frames.Closure{Code: frames.Malformed, Reason: "a frame must be one baton.v1.ClientFrame, with text in UTF-8 and no groups"}

// hasGroup looks for the one way to nest deeply, as no message of the schema holds itself. The library would follow 10,000 levels.
func hasGroup(encoded []byte, message protoreflect.MessageDescriptor) bool {
	for len(encoded) > 0 {
		number, kind, tag := protowire.ConsumeTag(encoded)
		if tag < 0 || kind == protowire.StartGroupType {
			return tag > 0
		}
		size := protowire.ConsumeFieldValue(number, kind, encoded[tag:])
		if size < 0 {
			return false // the library stops here too
		}
		if field := message.Fields().ByNumber(number); kind == protowire.BytesType && field != nil && field.Message() != nil {
			if inner, _ := protowire.ConsumeBytes(encoded[tag:]); hasGroup(inner, field.Message()) {
				return true
			}
		}
		encoded = encoded[tag+size:]
	}
	return false
}

// Decode implements frames.Codec.
func (Codec) Decode(message []byte, account *accounts.Account) (frames.Client, *frames.Closure) {
	var frame pb.ClientFrame
	if hasGroup(message, frame.ProtoReflect().Descriptor()) || proto.Unmarshal(message, &frame) != nil {
		return frames.Client{}, errNotProto
	}
	f := frames.Client{Size: len(message)}
	var payload proto.Message
	switch kind := frame.Type.(type) {
	case *pb.ClientFrame_Submit:
		f.Type, payload = frames.Submit, kind.Submit
		setSubmission(&f, kind.Submit, account)
	case *pb.ClientFrame_Subscribe:
		f.Type, payload = frames.Subscribe, kind.Subscribe
		f.After, f.Refusal = frames.ParseAfter(kind.Subscribe.After)
	case *pb.ClientFrame_Unsubscribe:
		f.Type, payload = frames.Unsubscribe, kind.Unsubscribe
	case *pb.ClientFrame_Ping:
		f.Type, payload = frames.Ping, kind.Ping
	case *pb.ClientFrame_Watch:
		f.Type, payload = frames.Watch, kind.Watch
	case *pb.ClientFrame_Unwatch:
		f.Type, payload = frames.Unwatch, kind.Unwatch
	default:
		f.Refusal, payload = frames.ErrType, &frame
	}
	f.Refusal = cmp.Or(unknownField(&frame), unknownField(payload), f.Refusal)
	f.SetID(frame.Id)
	return f, nil
}

// unknownField refuses what the library would pass over, since a message sent without one of its fields is the wrong message.
// A known field of the wrong wire type counts as unknown.
func unknownField(m proto.Message) *messages.Refusal {
	reflected := m.ProtoReflect()
	if len(reflected.GetUnknown()) == 0 {
		return nil
	}
	number, _, _ := protowire.ConsumeTag(reflected.GetUnknown())
	if field := reflected.Descriptor().Fields().ByNumber(number); field != nil {
		return schema.Invalid(messages.Field(field.Name()), "has the wrong wire type")
	}
	return schema.Invalid(messages.Field(string(reflected.Descriptor().Name())+"."+strconv.Itoa(int(number))), schema.Unknown)
}

func setSubmission(f *frames.Client, m *pb.Submit, account *accounts.Account) {
	s := schema.Submission{
		From: m.From, To: m.To, Text: m.Text, Data: schema.HexOf(m.Data), UDH: schema.HexOf(m.Udh), Encoding: m.Encoding,
		Flash: m.Flash, Class: widen(m.Class), CallbackURL: m.CallbackUrl, Reference: m.Reference, Lane: m.Lane,
		ReplaceKey: m.ReplaceKey, Priority: widen(m.Priority), Validity: m.Validity, SendAt: m.SendAt,
	}
	for _, t := range m.Tlvs[:min(len(m.Tlvs), schema.MaxTLVs+1)] { // one too many is enough to be refused
		if f.Refusal = unknownField(t); f.Refusal != nil {
			return
		}
		s.TLVs = append(s.TLVs, schema.TLV{Tag: int(t.Tag), Value: schema.HexOf(t.Value)})
	}
	f.SetSubmission(&s, m.IdempotencyKey, account)
}

func widen(n *int32) *int {
	if n == nil {
		return nil
	}
	return new(int(*n))
}

// Encode implements frames.Codec.
func (Codec) Encode(to *bytes.Buffer, f *frames.Server) error {
	encoded, err := proto.MarshalOptions{}.MarshalAppend(to.AvailableBuffer(), serverFrame(f))
	to.Write(encoded)
	return err
}
