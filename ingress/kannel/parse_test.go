package kannel

import (
	"bytes"
	"encoding/xml"
	"net/url"
	"slices"
	"testing"

	"github.com/baton/baton/messages/smpp"
)

func FuzzMetaDataGivesWholeDeclaredTLVs(f *testing.F) {
	for _, s := range []string{"", "?", "??", "?smpp", "?smpp?n=258&s=ab&o=%00", "?a?n=1?smpp?n=65536", "?smpp?data_coding=8&=&"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		m, err := parseMetaData(raw, declared)
		if err != nil {
			return
		}
		var again []byte
		for tag, value := range smpp.TLVs(m.tlvs) {
			again = smpp.AppendTLV(again, tag, value)
			if fits := tag == 0x1400 && len(value) == 2 || tag == 0x1401 && bytes.IndexByte(value, 0) == len(value)-1 || tag == 0x1402; !fits {
				t.Errorf("%#x holds %x", tag, value)
			}
		}
		if !bytes.Equal(again, m.tlvs) {
			t.Errorf("%x is not whole TLVs", m.tlvs)
		}
	})
}

func FuzzXMLKeepsTheText(f *testing.F) {
	for _, s := range []string{
		"", "<message/>", `<?xml version="1.0" encoding="cp1251"?><message><submit/></message>`,
		`<message><submit><da><number>9991</number></da><oa><number>A</number></oa><ud type="binary">00</ud></submit></message>`,
	} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		var p parameters
		if p.parseXML([]byte(s)) == nil {
			if requests, refused := p.requests(app, declared, 1); (refused == nil) == (len(requests) == 0) {
				t.Errorf("%d requests, and the refusal %v", len(requests), refused)
			}
		}
		if refused := p.parseXML([]byte("<message><submit><ud>" + url.QueryEscape(s) + "</ud></submit></message>")); refused != nil || p.text != s {
			t.Errorf("as the text, it gave %q and %v", p.text, refused)
		}
	})
}

func TestStatusPagesEscapeNames(t *testing.T) {
	const name = `<b>&"é$`
	for format, want := range map[string]string{"xml": name, "html": name, "wml": name + "$"} {
		var page bytes.Buffer
		if err := pages.ExecuteTemplate(&page, format, &summary{Links: []link{{Name: name}}}); err != nil {
			t.Fatal(err)
		}
		decoder := xml.NewDecoder(&page)
		decoder.Strict, decoder.Entity = format != "html", xml.HTMLEntity
		var words []string
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			if text, ok := token.(xml.CharData); ok {
				for word := range bytes.FieldsSeq(text) {
					words = append(words, string(word))
				}
			}
		}
		if !slices.Contains(words, want) {
			t.Errorf("%s: %q is not among %q", format, want, words)
		}
	}
}
