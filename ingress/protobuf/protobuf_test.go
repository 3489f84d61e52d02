package protobuf

import (
	"bytes"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/messages"
)

func field(number protowire.Number, values ...string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), strings.Join(values, "")))
}

var (
	id   = field(1, "7")
	body = field(1, "Shop") + field(2, "+99912345678") + field(3, "hello")
)

func decode(message string) (frames.Client, *frames.Closure) {
	return Codec{}.Decode([]byte(message), &accounts.Account{Name: "app"})
}

func TestAWrongFrameIsRefusedByItsField(t *testing.T) {
	for message, want := range map[string]messages.Field{
		id:                                      "type",
		id + field(40):                          "ClientFrame.40",
		id + field(2, body) + field(40):         "ClientFrame.40",
		id + field(2, body, field(40)):          "Submit.40",
		id + field(2, body, field(14, "high")):  "priority",
		id + field(2, body, field(9, field(3))): "Tlv.3",
		id + field(2, body, strings.Repeat("\x4a\x02\x08\x01", 1000)): "tlvs",
		id + field(2, body, field(17)):                                "idempotency_key",
		id + field(2):                                                 "from",
		id + field(3, field(1, "soon")):                               "after",
		id + field(5, field(1)):                                       "Empty.1",
	} {
		if f, closure := decode(message); closure != nil || f.ID != "7" || f.Refusal == nil || f.Refusal.Field != want {
			t.Errorf("%.60q: got %+v, %v, want a refusal of %s", message, f, closure, want)
		}
	}
	if f, _ := decode(field(1, strings.Repeat("x", frames.MaxID+1)) + field(5)); f.ID != "" || f.Refusal != frames.ErrLongID {
		t.Errorf("a long id gave %+v", f)
	}
}

func TestWhatIsNoFrameCloses(t *testing.T) {
	const startGroup, endGroup = "\x7b", "\x7c"
	for message, want := range map[string]*frames.Closure{
		`{"type":"ping"}`: errNotProto, field(2, body)[:9]: errNotProto, field(1, "\xff"): errNotProto, "\x12\xff\xff\xff\xff\x07": errNotProto,
		field(2, field(3, "\xc3")): errNotProto, startGroup + endGroup: errNotProto, field(2, body, field(9, startGroup+endGroup)): errNotProto,
	} {
		if _, got := decode(message); got != want {
			t.Errorf("%.60q: got %v, want %v", message, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(id + field(2, body, field(9, "\x08\x01", field(2, "x"))))
	f.Add(field(3, field(1, "5")))
	f.Fuzz(func(t *testing.T, message string) {
		frame, closure := decode(message)
		if closure == nil && frame.Refusal == nil && (frame.Type == "" || frame.Type == frames.Submit && frame.Request == nil) {
			t.Errorf("got %+v, which is neither a frame nor refused", frame)
		}
		if err := (Codec{}).Encode(new(bytes.Buffer), &frames.Server{Type: frames.Pong, ID: frame.ID}); err != nil {
			t.Errorf("its id cannot be repeated: %v", err)
		}
	})
}
