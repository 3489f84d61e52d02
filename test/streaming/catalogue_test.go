package streaming_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	fxcbor "github.com/fxamacker/cbor/v2"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/cbor"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/protobuf"
	pb "github.com/baton/baton/ingress/protobuf/batonv1"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

// object is a frame or a payload, in no spelling. Octets are []byte in one that is written, and hexadecimal in one that is read.
type object = map[string]any

// spelling is a client's side of a codec. It knows no frame, so that it cannot share a codec's mistake.
type spelling struct {
	name, protocol string
	codec          frames.Codec
	write          func(object) []byte
	read           func([]byte) object
}

var spellings = []spelling{
	{"json", frames.JSONProtocol, frames.JSON{}, func(f object) []byte { return must(json.Marshal(plain(f))) }, readJSON},
	{"cbor", cbor.Protocol, cbor.New(), func(f object) []byte { return must(fxcbor.Marshal(f)) }, readCBOR},
	{"proto", protobuf.Protocol, protobuf.Codec{}, writeProto, readProto},
}

// plain spells octets as JSON does.
func plain(value any) any {
	switch v := value.(type) {
	case []byte:
		return hex.EncodeToString(v)
	case []object:
		list := make([]any, len(v))
		for i := range v {
			list[i] = plain(v[i])
		}
		return list
	case object:
		o := object{}
		for name := range v {
			o[name] = plain(v[name])
		}
		return o
	}
	return value
}

func readJSON(message []byte) (f object) {
	must(0, json.Unmarshal(message, &f))
	return f
}

func readCBOR(message []byte) (f object) {
	must(0, must(fxcbor.DecOptions{DefaultMapType: reflect.TypeFor[object]()}.DecMode()).Unmarshal(message, &f))
	if !bytes.Equal(must(must(fxcbor.CoreDetEncOptions().EncMode()).Marshal(f)), message) {
		panic(fmt.Sprintf("%x is not canonical", message))
	}
	return readJSON(must(json.Marshal(plain(f))))
}

func writeProto(f object) []byte {
	payload, _ := f["payload"].(object)
	if payload == nil {
		payload = object{}
	}
	var frame pb.ClientFrame
	must(0, protojson.Unmarshal(must(json.Marshal(object{"id": f["id"], f["type"].(string): payload})), &frame))
	return must(proto.Marshal(&frame))
}

func readProto(message []byte) object {
	var frame pb.ServerFrame
	must(0, proto.Unmarshal(message, &frame))
	f := fieldsOf(frame.ProtoReflect())
	kind := string(frame.ProtoReflect().WhichOneof(frame.ProtoReflect().Descriptor().Oneofs().Get(0)).Name())
	if f["type"] = kind; len(f[kind].(object)) > 0 {
		f["payload"] = f[kind]
	}
	delete(f, kind)
	return readJSON(must(json.Marshal(plain(f))))
}

func fieldsOf(m protoreflect.Message) object {
	fields := object{}
	for field, value := range m.Range {
		switch name := string(field.Name()); {
		case field.Message() == nil:
			fields[name] = value.Interface()
		case field.Message().Name() == "Timestamp":
			fields[name] = value.Message().Interface().(interface{ AsTime() time.Time }).AsTime()
		default:
			fields[name] = fieldsOf(value.Message())
		}
	}
	return fields
}

// Between them the submits have every field of the JSON API's body, and the events and the problem every field of theirs.
var (
	fromClient = []object{
		{"type": "submit", "id": "1", "payload": object{
			"from": "Shop", "to": "+99912345678", "text": "Καλημέρα 😀", "encoding": "ucs2", "flash": true, "callback_url": "https://shop.example/sms",
			"reference": "order-7", "lane": "otp", "replace_key": "code", "priority": 0, "validity": "10m", "send_at": "2030-01-02T15:04:05Z", "idempotency_key": "k",
		}},
		{"type": "submit", "id": "2", "payload": object{
			"from": "Shop", "to": "+99912345678", "data": []byte{0, 0xff}, "udh": []byte{2, 0x70, 0}, "class": 2,
			"tlvs": []object{{"tag": 0x1400, "value": []byte{1, 2}}},
		}},
		{"type": "subscribe", "id": "3", "payload": object{"after": "0"}},
		{"type": "subscribe", "id": "4"},
		{"type": "unsubscribe", "id": "5"}, {"type": "ping", "id": "6"}, {"type": "watch", "id": "7"}, {"type": "unwatch", "id": "8"},
	}

	at      = messages.At(time.Date(2030, 1, 2, 15, 4, 5, 120_000, time.UTC))
	handset = must(messages.ParseRecipient("+99912345678"))
	receipt = &messages.Event{
		ID: messages.EventID{1}, Cursor: 1<<60 + 1, At: at, Message: messages.SourceID{2}, From: must(messages.ParseSender("Shop")), To: handset,
		Reference: "order-7", Segments: 2, State: messages.Failed, Reason: messages.Reason(1), Code: "Latin-1 \xe9\xe9",
	}
	problem = &listener.Problem{Title: "Too Many Requests", Status: 429, Code: "rate_limited", Step: "rate", Field: "to", Detail: "wait", RetryAfter: 3}

	fromServer = []frames.Server{
		{Type: frames.Hello, Greeting: &frames.Greeting{Account: "app", Protocol: "p", Limits: frames.Limits{
			FrameBytes: 1, Nesting: 2, IDBytes: 3, InFlight: 4, InFlightBytes: 5, Connections: 6, Queue: 7, HeartbeatMS: 8, AnswerMS: 9,
		}}},
		{Type: frames.Accepted, ID: "1", Accepted: &schema.Accepted{ID: "m", State: "queued", Parts: 2, Encoding: "gsm"}},
		{Type: frames.Refused, ID: "2", Problem: problem},
		{Type: frames.Error, Problem: listener.NewProblem(listener.CursorGone, "gone")},
		{Type: frames.Subscribed, ID: "3", Position: &frames.Position{Cursor: 12}},
		{Type: frames.CaughtUp, ID: "3", Position: &frames.Position{Cursor: 13}},
		{Type: frames.Event, Event: receipt},
		{Type: frames.Event, Event: &messages.Event{Type: messages.InboundEvent, Cursor: 2, At: at, From: handset, To: handset, Segments: 1, Text: "Γειά", Alphabet: text.UCS2}},
		{Type: frames.Event, Event: &messages.Event{
			Type: messages.InboundEvent, Cursor: 3, At: at, From: handset, To: handset, Segments: 3, Text: "00ff", Alphabet: text.Binary, Incomplete: true,
		}},
		{Type: frames.Stats, ID: "7", Counts: &frames.Counts{Accepted: 1, Refused: 2, InFlight: 3, Events: 4, Queued: 5, Dropped: 6}},
		{Type: frames.Unsubscribed, ID: "5"}, {Type: frames.Pong, ID: "6"}, {Type: frames.Heartbeat},
	}

	app = &accounts.Account{Name: "app"}
)

func TestTheCodecsPublishOneCatalogue(t *testing.T) {
	var heard, said []frames.Type
	given := map[string]bool{}
	for _, frame := range fromClient {
		want := decode(t, spellings[0], frame)
		for _, s := range spellings[1:] {
			if got := decode(t, s, frame); !reflect.DeepEqual(got, want) {
				t.Errorf("%s reads %v as %+v %+v, and JSON as %+v %+v", s.name, frame, got, got.Request, want, want.Request)
			}
		}
		payload, _ := frame["payload"].(object)
		for name := range payload {
			given[name] = want.Type == frames.Submit
		}
		heard = append(heard, want.Type)
	}
	for _, frame := range fromServer {
		want := encode(t, spellings[0], &frame)
		for _, s := range spellings[1:] {
			if got := encode(t, s, &frame); !reflect.DeepEqual(got, want) {
				t.Errorf("%s writes\n%v\nand JSON\n%v", s.name, got, want)
			}
		}
		said = append(said, frame.Type)
	}
	sameSet(t, "the samples from a client", heard, frames.FromClient)
	sameSet(t, "the samples from the gateway", said, frames.FromServer)
	sameSet(t, "the schema's ClientFrame", namesOf[frames.Type](new(pb.ClientFrame)), append([]frames.Type{"id"}, frames.FromClient...))
	sameSet(t, "the schema's ServerFrame", namesOf[frames.Type](new(pb.ServerFrame)), append([]frames.Type{"id"}, frames.FromServer...))

	body := []string{"idempotency_key"}
	for field := range reflect.TypeFor[schema.Submission]().Fields() {
		body = append(body, field.Tag.Get("json"))
	}
	maps.DeleteFunc(given, func(_ string, ofSubmit bool) bool { return !ofSubmit })
	sameSet(t, "the fields of the sample submits", slices.Collect(maps.Keys(given)), body)
	sameSet(t, "the schema's Submit", namesOf[string](new(pb.Submit)), body)
}

func decode(t *testing.T, s spelling, frame object) frames.Client {
	t.Helper()
	f, closure := s.codec.Decode(s.write(frame), app)
	if closure != nil || f.Refusal != nil || f.ID != frame["id"] || string(f.Type) != frame["type"] {
		t.Errorf("%s reads %v as %+v, %v", s.name, frame, f, closure)
	}
	f.Size = 0
	return f
}

func encode(t *testing.T, s spelling, f *frames.Server) object {
	t.Helper()
	var message bytes.Buffer
	if err := s.codec.Encode(&message, f); err != nil {
		t.Fatal(err)
	}
	return s.read(message.Bytes())
}

func namesOf[Name ~string](m proto.Message) (names []Name) {
	for i, fields := 0, m.ProtoReflect().Descriptor().Fields(); i < fields.Len(); i++ {
		names = append(names, Name(fields.Get(i).Name()))
	}
	return names
}

func sameSet[Name ~string](t *testing.T, what string, got, want []Name) {
	t.Helper()
	if got, want = slices.Compact(slices.Sorted(slices.Values(got))), slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// BenchmarkCodec is the gateway's share of one cycle: a submit read, and its answer and its event written.
func BenchmarkCodec(b *testing.B) {
	for size, words := range map[string]string{"short": "Your code is 482913.", "long": strings.Repeat("Καλημέρα ", 70)} {
		for _, s := range spellings {
			b.Run(size+"/"+s.name, func(b *testing.B) {
				submit := s.write(object{"type": "submit", "id": "12345", "payload": object{"from": "Shop", "to": "+99912345678", "text": words}})
				var out bytes.Buffer
				for b.Loop() {
					out.Reset()
					_, _ = s.codec.Decode(submit, app)
					_ = s.codec.Encode(&out, &fromServer[1])
					_ = s.codec.Encode(&out, &frames.Server{Type: frames.Event, Event: receipt})
				}
				b.ReportMetric(float64(len(submit)+out.Len()), "wire-B/op")
			})
		}
	}
}
