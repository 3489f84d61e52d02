package frames

import (
	"bytes"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

const body = `"from":"Shop","to":"+99912345678","text":"hello"`

var app = &accounts.Account{Name: "app"}

func decode(message string) (Client, *Closure) { return JSON{}.Decode([]byte(message), app) }

func TestASubmitIsTheJSONAPIsBodyWhereverItsKeyStands(t *testing.T) {
	want, _ := schema.ParseSubmission([]byte("{"+body+"}"), app)
	for _, message := range []string{
		`{"type":"submit","id":"1","payload":{"idempotency_key":"k",` + body + `}}`,
		`{"payload":{` + body + `,"idempotency_key":"k"},"id":"1","type":"submit"}`,
		` { "id" : "1" , "payload" : { "idempotency\u005fkey" : "k" , ` + body + ` } , "type" : "submit" } `,
		`{"type":"submit","id":"1","payload":{"from":"Shop" , "idempotency_key":"k" ,"to":"+99912345678","text":"hello"}}`,
	} {
		if f, closure := decode(message); closure != nil || f.Refusal != nil || f.ID != "1" || f.Key != "k" || !reflect.DeepEqual(f.Request, want) {
			t.Errorf("%s: got %+v, %v", message, f, closure)
		}
	}
}

func TestAWrongFrameIsRefusedByItsField(t *testing.T) {
	for rest, field := range map[string]messages.Field{
		`"type":"hello"`:                                "type",
		`"payload":null`:                                "type",
		`"type":7`:                                      "type",
		`"type":"ping","type":"ping"`:                   "type",
		`"type":"ping","Type":[1]`:                      "Type",
		`"type":"ping","payload":[]`:                    "payload",
		`"type":"ping","payload":{},"payload":{}`:       "payload",
		`"type":"ping","payload":{"x":1}`:               "x",
		`"type":"subscribe","payload":{"after":5}`:      "after",
		`"type":"subscribe","payload":{"after":"-1"}`:   "after",
		`"type":"submit"`:                               "from",
		`"type":"submit","payload":{"to":"1","to":"2"}`: "to",

		`"type":"subscribe","payload":{"idempotency_key":"k"}`:                    "idempotency_key",
		`"type":"submit","payload":{"idempotency_key":"k"}`:                       "from",
		`"type":"submit","payload":{"idempotency_key":""}`:                        "idempotency_key",
		`"type":"submit","payload":{"idempotency_key":"a","idempotency_key":"b"}`: "idempotency_key",
	} {
		if f, closure := decode(`{` + rest + `,"id":"7"}`); closure != nil || f.ID != "7" || f.Refusal == nil || f.Refusal.Field != field {
			t.Errorf("%s: got %+v, %v, want a refusal of %s", rest, f, closure, field)
		}
	}
	if f, _ := decode(`{"type":"ping","id":"` + strings.Repeat("x", MaxID+1) + `"}`); f.ID != "" || f.Refusal != ErrLongID {
		t.Errorf("a long id gave %+v", f)
	}
}

func TestWhatIsNoFrameCloses(t *testing.T) {
	nested := func(levels int) string {
		return `{"type":"ping","payload":{"x":` + strings.Repeat("[", levels-2) + strings.Repeat("]", levels-2) + `}}`
	}
	for message, want := range map[string]*Closure{
		``: errNotJSON, `[]`: errNotJSON, `{`: errNotJSON, `{"type"}`: errNotJSON, `{"type":"ping",}`: errNotJSON,
		`{"type":"ping"}{}`: errNotJSON, "{\"id\":\"\xff\"}": errNotJSON, `{"payload":{"idempotency_key":`: errNotJSON,
		nested(MaxNesting): nil, nested(MaxNesting + 1): ErrTooDeep, nested(100_000): ErrTooDeep,
	} {
		if _, got := decode(message); got != want {
			t.Errorf("%.60s: got %v, want %v", message, got, want)
		}
	}
}

func TestFramesAreSpelt(t *testing.T) {
	for want, f := range map[string]Server{
		`{"type":"heartbeat"}`: {Type: Heartbeat},
		`{"type":"caught_up","id":"a\"\n","payload":{"cursor":"12"}}`: {Type: CaughtUp, ID: "a\"\n", Position: &Position{12}},
	} {
		var got bytes.Buffer
		if err := (JSON{}).Encode(&got, &f); err != nil || got.String() != want {
			t.Errorf("got %s, %v, want %s", &got, err, want)
		}
	}
}

func TestTheCatalogueIsPublished(t *testing.T) {
	page, err := os.ReadFile("../../docs/websocket.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range slices.Concat(FromClient, FromServer) {
		if !bytes.Contains(page, []byte("\n| `"+kind+"` |")) {
			t.Errorf("the page has no row for %s", kind)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"type":"submit","id":"1","payload":{"idempotency_key":"k",` + body + `}}`)
	f.Add(`{"type":"subscribe","payload":{"after":"1"},"x":[{"a":null}]}`)
	f.Fuzz(func(t *testing.T, message string) {
		value := jsontext.Value(message)
		object := value.IsValid(skimming...) && value.Kind() == '{'
		if _, closure := decode(message); closure != ErrTooDeep && object != (closure == nil) {
			t.Errorf("got %v, and its being an object is %v", closure, object)
		}
	})
}

func BenchmarkDecodeSubmit(b *testing.B) {
	message := []byte(`{"type":"submit","id":"12345","payload":{` + body + `}}`)
	for b.Loop() {
		_, _ = JSON{}.Decode(message, app)
	}
}
