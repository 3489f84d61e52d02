package receiptreturn

import (
	"bytes"
	"net/url"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

func TestDLRURLEscapes(t *testing.T) {
	n := &messages.Notice{
		Via: messages.ViaDLRURL, Occasion: messages.OnDelivered,
		Event: messages.Event{
			Account: "app", Message: messages.SourceID{15: 7}, At: messages.At(time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)),
			From: messages.Address{Value: "A&B"}, To: messages.Address{Value: "99900000101", TON: messages.TONInternational},
		},
		Receipt: messages.Receipt{Provider: "north", CarrierID: "a/1", Raw: "id:1  stat:DELIVRD err:0 x"},
	}
	for template, want := range map[string]string{
		"":                          "/",
		"?d=%d&p=%p&P=%P":           "/?d=1&p=%2B99900000101&P=A%26B",
		"/%F/%i/%n#fragment":        "/a%2F1/north/app",
		"/%I":                       "/00000000-0000-0000-0000-000000000007",
		"/?%t/%T":                   "/?2027-01-02+03%3A04%3A05/1798859045",
		"/%k/%s/%r":                 "/id%3A1/stat%3ADELIVRD/err%3A0%20x",
		"/?%a":                      "/?id%3A1+stat%3ADELIVRD+err%3A0+x",
		"/caf%C3%A9%20%d0%b6/%d%%%": "/caf%C3%A9%20%d0%b6/1%%",
		"/%x%N é":                   "/%x%N%20%C3%A9",
	} {
		if got := string(appendTarget(nil, template, n)); got != want {
			t.Errorf("%q: got %q, want %q", template, got, want)
		}
	}

	n.Occasion, n.Event.Reason, n.Event.Code = messages.OnRejected, messages.Refused, "0x0000000b"
	if got := string(appendTarget(nil, "/%d/%A", n)); got != "/16/NACK%2F0x0000000b%2FInvalid%20Dest%20Addr" {
		t.Errorf("a refusal: %q", got)
	}
	if n.Occasion = messages.OnExpired; string(appendTarget(nil, "/%d", n)) != "/34" {
		t.Error("expired is not 34")
	}
	if n.Via = messages.ViaCallback; string(appendTarget(nil, "/%d%A", n)) != "/%d%A" {
		t.Error("a JSON callback's URL was expanded")
	}
}

func TestGetURLEscapes(t *testing.T) {
	n := &messages.Notice{Via: messages.ViaGetURL, Content: &messages.Content{Alphabet: text.UCS2, DataCoding: 0x18}, Event: messages.Event{
		Type: messages.InboundEvent, Text: "join  é&x=1 now", From: messages.Address{Value: "99900000101", TON: 1}, To: messages.Address{Value: "55501"},
	}}
	const want = "/%2B99900000101/55501/join/%C3%A9%26x%3D1/now/0/UTF-8/24/0/-1"
	if got := string(appendTarget(nil, "/%p/%P/%k/%s/%r/%c/%C/%O/%m/%d", n)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzAHandsetsWordsStayInTheirPlace(f *testing.F) {
	f.Add("/caf%C3%A9%%%", ".. ../admin?x=1#y")
	f.Fuzz(func(t *testing.T, template, words string) {
		n := &messages.Notice{Via: messages.ViaGetURL, Content: new(messages.Content), Event: messages.Event{Type: messages.InboundEvent, Text: words}}
		if got := appendTarget(nil, template, n); bytes.ContainsFunc(got, func(r rune) bool { return r <= ' ' || r > '~' }) {
			t.Fatalf("%q cannot stand in a request line", got)
		}
		u, err := url.ParseRequestURI(string(appendTarget(nil, "/sms/%k/end?text=%b", n)))
		if err != nil || u.Query().Get("text") != words || len(u.Query()) != 1 || !strings.HasPrefix(path.Clean(u.EscapedPath()), "/sms/") {
			t.Fatalf("%q gave %v, %v", words, u, err)
		}
	})
}

func TestRepliesAreReadAsText(t *testing.T) {
	for _, c := range [][3]string{
		{"text/plain", " Grüße\n", "Grüße"},
		{"text/plain; charset=ISO-8859-1", "caf\xe9", "café"},
		{"TEXT/HTML", "<title>x</title><script>if (a<b) c()</script><p>Th<b>an</b>ks</p>a &amp; b<br>c", "Thanks a & b c"},
		{"text/plain", "caf\xe9", ""},
		{"application/json", "{}", ""},
	} {
		if got, err := replyText(c[0], []byte(c[1])); got != c[2] || (err != nil) != (c[2] == "") {
			t.Errorf("%q as %s: got %q, %v", c[1], c[0], got, err)
		}
	}
}
