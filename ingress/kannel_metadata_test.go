package ingress_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/ingress/kannel"
	"github.com/baton/baton/messages"
)

var declaredTLVs = []kannel.TLV{
	{Name: "count", Tag: 0x1400, Type: kannel.Integer, Length: 2},
	{Name: "name", Tag: 0x1401, Type: kannel.NULTerminated, Length: 5},
	{Name: "raw", Tag: 0x1402, Type: kannel.OctetString},
}

func metaData(s string) string { return "meta-data=" + url.QueryEscape(s) }

func TestMetaDataSetsDeclaredTLVs(t *testing.T) {
	g := start(t)
	for given, want := range map[string]string{
		"?smpp?count=258&name=abcde&raw=%00+&undeclared=1&": "140000020102" + "14010006616263646500" + "140200020020",
		"?other?count=1&?smpp?raw=a?last?count=2":           "1402000161",
		"count=1": "",
	} {
		g.accepts(metaData(given))
		equal(t, given, fmt.Sprintf("%x", next(t, g.submits).Content.TLVs), want)
	}
}

func TestMetaDataOverrides(t *testing.T) {
	g := start(t)
	for query, want := range map[string]string{
		"text=a&" + metaData("?smpp?data_coding=245"):            "f5 61",
		"text=a&" + metaData("?smpp?data_coding=8"):              "08 0061",
		"text=%C3%AB&" + metaData("?smpp?data_coding=3"):         "03 eb",
		"text=%FF&coding=1&" + metaData("?smpp?data_coding=6"):   "06 ff",
		"text=%04O&coding=2&" + metaData("?smpp?data_coding=24"): "18 044f",
	} {
		g.accepts(query)
		c := next(t, g.submits).Content
		equal(t, query, fmt.Sprintf("%02x %x", c.DataCoding, c.Data), want)
	}
	g.accepts("from=999000&" + metaData("?smpp?source_addr_ton=3&dest_addr_ton=0&dest_addr_npi=9"))
	s := next(t, g.submits)
	equal(t, "the addresses", []messages.Address{s.From, s.To}, []messages.Address{{Value: "999000", TON: 3, NPI: 1}, {Value: recipient, NPI: 9}})
}

func TestMetaDataRefusesWhatItCannotSend(t *testing.T) {
	g := start(t)
	for _, given := range []string{
		"count=x", "count=65536", "name=abcdef", "name=a%00", "dest_addr_ton=256", "data_coding=0", "data_coding=1", "data_coding=3",
		fmt.Sprintf("raw=%02048d", 0),
	} {
		replied(t, given, g.sendSMS("text=%D1%8F&"+metaData("?smpp?"+given)), 400, "Meta-Data field misformed, rejected")
	}
	g.sentNothing()
}

func TestSMSCChoosesARoute(t *testing.T) {
	g := start(t, func(s *settings) {
		s.Routes = append([]routing.Rule{{Labels: []string{"cheap"}, Route: route("second")}}, s.Routes...)
	})
	for label, want := range map[string]string{"cheap": "second", "unknown": "first", "": "first"} {
		id := g.accepts("smsc=" + label)
		g.awaitState(id, "delivered")
		equal(t, label, column(g.operate("GET /admin/messages/"+id, "").list("attempts"), "provider"), []string{want})
	}
}
