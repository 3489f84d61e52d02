package cbor

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

// str and pairs write items by hand, since no encoder would write the wrong ones. Both are for fewer than 24.
func str(s string) string { return string([]byte{0x60 + byte(len(s))}) + s }

func pairs(members ...string) string {
	return string([]byte{0xa0 + byte(len(members))}) + strings.Join(members, "")
}

func text(name, value string) string { return str(name) + str(value) }

func submitWith(more ...string) []string {
	return []string{text("type", "submit"), str("payload") + pairs(append(more, text("from", "Shop"), text("to", "+99912345678"), text("text", "hello"))...)}
}

var codec = New()

func decode(message string) (frames.Client, *frames.Closure) {
	return codec.Decode([]byte(message), &accounts.Account{Name: "app"})
}

func TestAWrongFrameIsRefusedByItsField(t *testing.T) {
	ping := text("type", "ping")
	for _, c := range []struct {
		members []string
		field   messages.Field
		detail  string
	}{
		{[]string{ping, ping}, "type", schema.Repeated},
		{submitWith(text("to", "+99987654321")), "to", schema.Repeated},
		{submitWith(str("tlvs") + "\x81" + pairs(str("tag")+"\x01", str("tag")+"\x02")), "tag", schema.Repeated},
		{[]string{ping, text("Type", "ping")}, "Type", schema.Unknown},
		{submitWith(text("colour", "red")), "colour", schema.Unknown},
		{submitWith(text("", "red")), "", schema.Unknown},
		{[]string{ping, str("payload") + pairs(text("x", "y"))}, "x", schema.Unknown},
		{submitWith(str("tlvs") + "\x81" + pairs(text("x", "y"))), "tlvs", errTLV.Detail},
		{submitWith(text("priority", "high")), "priority", "cannot take this CBOR UTF-8 text string"},
		{[]string{str("type") + "\x07"}, "type", "cannot take this CBOR positive integer"},
		{[]string{text("type", "hello")}, "type", frames.ErrType.Detail},
		{[]string{ping, str("payload") + "\x80"}, "payload", errPayload.Detail},
		{[]string{ping, "\x01\x02"}, "", errKeys.Detail},
		{[]string{ping, "\x80\x02"}, "", errKeys.Detail},
	} {
		message := pairs(append(c.members, text("id", "7"))...)
		if f, closure := decode(message); closure != nil || f.ID != "7" || f.Refusal == nil || f.Refusal.Field != c.field || f.Refusal.Detail != c.detail {
			t.Errorf("%q: got id %q, %+v, %v; want %s: %s", message, f.ID, f.Refusal, closure, c.field, c.detail)
		}
	}
}

func TestWhatIsNoFrameCloses(t *testing.T) {
	nested := func(levels int) string {
		return pairs(text("type", "ping"), str("payload")+pairs(str("x")+strings.Repeat("\x81", levels-2)+"\x00"))
	}
	ping := pairs(text("type", "ping"))
	for message, want := range map[string]*frames.Closure{
		"": errNotCBOR, "\x80": errNotCBOR, ping[:4]: errNotCBOR, ping + "\x00": errNotCBOR, `{"type":"ping"}`: errNotCBOR,
		pairs(text("id", "\xff")): errNotCBOR, pairs(submitWith(text("reference", "\xc3"))...): errNotCBOR,
		pairs(str("id") + "\xc0" + str("x")): errNotCBOR, "\xbb\x7f\xff\xff\xff\xff\xff\xff\xff": errNotCBOR,
		pairs(submitWith(str("priority") + "\xe2")...): errNotCBOR,
		nested(frames.MaxNesting):                      nil, nested(frames.MaxNesting + 1): frames.ErrTooDeep, nested(100_000): frames.ErrTooDeep,
	} {
		if _, got := decode(message); got != want {
			t.Errorf("%.60q: got %v, want %v", message, got, want)
		}
	}
}

func TestAClientsEncodingNeedNotBeCanonical(t *testing.T) {
	const indefiniteMap, longLength, end = "\xbf", "\x79\x00\x04", "\xff"
	if f, closure := decode(indefiniteMap + str("payload") + "\xf6" + longLength + "type" + str("ping") + end); closure != nil || f.Refusal != nil || f.Type != frames.Ping {
		t.Errorf("got %+v, %v", f, closure)
	}
}

func TestKeysAreSortedAndNumbersShort(t *testing.T) {
	var got bytes.Buffer
	err := codec.Encode(&got, &frames.Server{Type: frames.Accepted, ID: "1", Accepted: &schema.Accepted{ID: "m", State: "queued", Parts: 2, Encoding: "gsm"}})
	want := pairs(text("id", "1"), text("type", "accepted"), str("payload")+pairs(text("id", "m"), str("parts")+"\x02", text("state", "queued"), text("encoding", "gsm")))
	if err != nil || got.String() != want {
		t.Errorf("got %x, %v, want %s", got.Bytes(), err, hex.EncodeToString([]byte(want)))
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(pairs(append(submitWith(str("tlvs")+"\x81"+pairs(str("tag")+"\x01", str("value")+"\x41x")), text("id", "1"))...))
	f.Add(pairs(text("type", "subscribe"), str("payload")+pairs(text("after", "5"))))
	f.Fuzz(func(t *testing.T, message string) {
		frame, closure := decode(message)
		if closure == nil && frame.Refusal == nil && (frame.Type == "" || frame.Type == frames.Submit && frame.Request == nil) {
			t.Errorf("got %+v, which is neither a frame nor refused", frame)
		}
		if closure == nil && frames.Mend(frame.ID) != frame.ID {
			t.Errorf("its id %q cannot be repeated", frame.ID)
		}
	})
}
