package messages

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/baton/baton/messages/text"
)

func TestEventJSON(t *testing.T) {
	const none = `"00000000-0000-0000-0000-000000000000"`
	from, to := Address{Value: "A\xff\"\n"}, Address{Value: "99912345", TON: TONInternational}
	const addresses = `"from":"A` + "\ufffd" + `\"\n","to":"+99912345"`
	for want, e := range map[string]Event{
		`"id":` + none + `,"state":"queued",` + addresses + `,"parts":2}`:                       {State: Queued},
		`,"parts":2,"reference":"<é\\>","reason":"` + Refused.String() + `","error_code":"11"}`: {Reference: `<é\>`, Reason: Refused, Code: "11"},
		addresses + `,"text":"hi","encoding":"ucs2","parts":2}`:                                 {Type: InboundEvent, Alphabet: text.UCS2, Text: "hi"},
		addresses + `,"text":"","data":"00ff","encoding":"binary","parts":2,"incomplete":true}`: {Type: InboundEvent, Alphabet: text.Binary, Text: "00ff", Incomplete: true},
	} {
		e.From, e.To, e.Segments, e.At = from, to, 2, 1500
		kind := "receipt"
		if e.Type == InboundEvent {
			kind = "inbound"
		}
		at, _ := json.Marshal(e.At.Time())
		head := `{"type":"` + kind + `","event_id":` + none + `,"cursor":"` + e.Cursor.String() + `","at":` + string(at) + ","
		got := string(e.AppendJSON(nil))
		if !strings.HasPrefix(got, head) || !strings.HasSuffix(got, want) {
			t.Errorf("got %s, want %s…%s", got, head, want)
		}
		if listed, err := json.Marshal([]*Event{&e, &e}); err != nil || string(listed) != "["+got+","+got+"]" {
			t.Errorf("in a list: %s, %v", listed, err)
		}
	}
}

func BenchmarkEventJSON(b *testing.B) {
	e := Event{From: Address{Value: "Baton"}, To: Address{Value: "99912345", TON: TONInternational}, Segments: 1}
	var body []byte
	b.ReportAllocs()
	for b.Loop() {
		body = e.AppendJSON(body[:0])
	}
}
