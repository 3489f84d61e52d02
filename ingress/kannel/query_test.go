package kannel

import (
	"net/url"
	"testing"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/messages/text"
)

const typicalQuery = "username=app&password=secret&from=Shop&to=99912345678&charset=UTF-8&dlr-mask=3" +
	"&dlr-url=https%3A%2F%2Fapp.example%2Fdlr%3Fstatus%3D%25d&text=Your+code+is+4821"

var (
	app      = &accounts.Account{Name: "app"}
	declared = declare([]TLV{{"n", 0x1400, Integer, 2}, {"s", 0x1401, NULTerminated, 5}, {"o", 0x1402, OctetString, 0}})
)

func FuzzUnescapeAgreesWithNetURL(f *testing.F) {
	for _, s := range []string{"", "a+b", "%41", "%4", "%", "%%41", "%2B+%e2%82%AC"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		got := unescape(s)
		if want, err := url.QueryUnescape(s); err == nil && got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if back := unescape(url.QueryEscape(s)); back != s {
			t.Errorf("the round trip gave %q", back)
		}
	})
}

func FuzzDataCodingTellsTheAlphabet(f *testing.F) {
	for _, s := range []string{
		"", "text=%D1%8F&mclass=1", "text=%D1%8F&mwi=5", "udh=%00&alt-dcs=1", "text=%FF&charset=cp1251&coding=2",
		"text=%C3%A9&meta-data=?smpp?data_coding=3",
	} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, query string) {
		var p parameters
		p.parseQuery(query + "&" + typicalQuery)
		requests, refused := p.requests(app, declared, 1)
		if refused != nil || p.compress != "" {
			return
		}
		if c := requests[0].Content; text.AlphabetOf(c.DataCoding) != c.Alphabet {
			t.Errorf("data_coding %#x on %v", c.DataCoding, c.Alphabet)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		var p parameters
		p.parseQuery(typicalQuery)
		if _, refused := p.requests(app, declared, 1); refused != nil {
			b.Fatal(refused)
		}
	}
}
