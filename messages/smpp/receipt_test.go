package smpp

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"
	"github.com/linxGnu/gosmpp/pdu"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

const conventional = "id:7a sub:001 dlvrd:001 submit date:3001020304 done date:3001020305 stat:DELIVRD err:000"

func parseReceipt(w wire) (messages.Receipt, error) {
	return ParseReceipt(request(data.DELIVER_SM, w.body()))
}

func TestConventionalReceipt(t *testing.T) {
	got, err := parseReceipt(wire{esm: 4, from: "99900000101", to: "Shop", userData: conventional + " text:code 4821"})
	want := messages.Receipt{CarrierID: "7a", To: "99900000101", From: "Shop", State: messages.Delivered, Code: "000", Raw: conventional}
	if err != nil || got != want {
		t.Errorf("read %+v, %v", got, err)
	}
}

func TestReceiptDialects(t *testing.T) {
	id, state := tlv(0x1E, "T1\x00"), tlv(0x427, "\x05")
	plain := func(s string) wire { return wire{esm: 4, userData: s} }
	for _, c := range []struct {
		name            string
		wire            wire
		id, state, code string
	}{
		{"reordered", plain("err:12 stat:EXPIRED id:A"), "A", "expired", "12"},
		{"capitals", plain("ID:A Stat:delivrd ERR:0 TEXT:secret"), "A", "delivered", "0"},
		{"spaces", plain("  id : A   stat: UNDELIV  err: 7 Text : secret"), "A", "failed", "7"},
		{"lines", plain("id:A\r\nstat:REJECTD\r\nerr:7\r\n"), "A", "failed", "7"},
		{"commas", plain("msg_id=A,status=Delivered;error_code=7|txt=secret"), "A", "delivered", "7"},
		{"dates", plain("id:A submit date:2030-01-02 03:04:05 done_date:2030-01-02T03:04:09+01:00 stat:DELETED"), "A", "failed", ""},
		{"empty fields", plain("id:A err: submit date: stat: done date:1"), "A", "unknown", ""},
		{"signs in the id", plain("id:smsc:stat:a==/1 stat:DELIVRD"), "smsc:stat:a==/1", "delivered", ""},
		{"GSM underscore", plain("id:a\x11b stat:DELIVRD"), "a_b", "delivered", ""},
		{"other fields", plain("id:A stat:DELIVRD imsi:999 network id:5 err:3"), "A", "delivered", "3"},
		{"text like a field", plain("id:A stat:FAILED Text:secret stat:DELIVRD err:9 id:B"), "A", "failed", ""},
		{"text not last", plain("id:A text:secret stat:DELIVRD stat:UNDELIV err:9"), "A", "failed", "9"},
		{"text that contradicts the count", plain("id:A dlvrd:001 text:Payment status: failed"), "A", "delivered", ""},
		{"text that claims delivery", plain("id:A dlvrd:000 text:Order status: delivered"), "A", "unknown", ""},
		{"text run on", plain("id:A stat:DELIVRD err:000text:secret"), "A", "delivered", "000"},
		{"counts only", plain("id:A sub:1 dlvrd:1"), "A", "delivered", ""},
		{"no state", plain("id:A sub:1 dlvrd:000"), "A", "unknown", ""},
		{"no id", plain("stat:DELIVRD"), "", "delivered", ""},
		{"intermediate, no state", wire{esm: 0x20, userData: "id:A stat:HMM"}, "A", "sent", ""},
		{"padding", wire{esm: 4, userData: "id:A stat:DELIVRD err:1\x00\x00", tlvs: "\x00\x00\x00\x00\x00"}, "A", "delivered", "1"},
		{"odd fields", wire{esm: 0x47, service: "too long", validity: "0", userData: "id:A stat:DELIVRD"}, "A", "delivered", ""},
		{"header", wire{esm: 0x44, userData: "\x05\x00\x03\x01\x02\x01id:A stat:DELIVRD"}, "A", "delivered", ""},
		{"UCS-2", wire{esm: 4, coding: 8, userData: string(text.EncodeUCS2("id:A stat:DELIVRD text:secret"))}, "A", "delivered", ""},
		{"UCS-2 in name only", wire{esm: 4, coding: 8, userData: "id:A stat:DELIVRD"}, "A", "delivered", ""},
		{"payload", wire{esm: 4, tlvs: tlv(0x424, "id:A stat:EXPIRED text:secret")}, "A", "expired", ""},
		{"TLVs only", wire{esm: 4, tlvs: id + state + "\x00"}, "T1", "failed", ""},
		{"TLVs beside the message", wire{esm: 4, userData: "secret", tlvs: id + state}, "T1", "failed", ""},
		{"TLVs beside a labelled message", wire{esm: 4, userData: "code: secret", tlvs: id + state}, "T1", "failed", ""},
		{"TLVs, unmarked", wire{tlvs: id + state}, "T1", "failed", ""},
		{"TLVs outrank", wire{esm: 4, userData: conventional, tlvs: id + state + tlv(0x423, "\x03\x00\x0b")}, "T1", "failed", "011"},
		{"error in digits", wire{esm: 4, tlvs: id + state + tlv(0x423, "107")}, "T1", "failed", "107"},
		{"wide state", wire{esm: 4, tlvs: tlv(0x1E, "T1") + tlv(0x427, "\x00\x00\x00\x02")}, "T1", "delivered", ""},
		{"empty TLVs", wire{esm: 4, userData: conventional, tlvs: tlv(0x1E, "\x00") + tlv(0x427, "") + tlv(0x423, "\x03\x00\x00")}, "7a", "delivered", "000"},
	} {
		r, err := parseReceipt(c.wire)
		if err != nil || r.CarrierID != c.id || r.State.String() != c.state || r.Code != c.code || strings.Contains(r.Raw, "secret") {
			t.Errorf("%s: read %+v, %v", c.name, r, err)
		}
	}
}

func TestStateWords(t *testing.T) {
	for want, words := range map[messages.State][]string{
		messages.Delivered: {"DELIVRD", "DELIVERED", "DeliveredToTerminal", "2"},
		messages.Failed:    {"UNDELIV", "UNDELIVERABLE", "NOT DELIVERED", "DELIVERY_FAILED", "REJECTD", "REJECTED", "DELETED", "05"},
		messages.Expired:   {"EXPIRED", "3"},
		messages.Sent:      {"ENROUTE", "EN_ROUTE", "ACCEPTD", "ACKED", "BUFFRED", "DeliveredToNetwork", "1"},
		messages.Unknown:   {"UNKNOWN", "DeliveryUncertain", "X", "99"},
	} {
		for _, word := range words {
			if r, _ := parseReceipt(wire{esm: 4, userData: "id:A stat:" + word + " err:0"}); r.State != want {
				t.Errorf("%s is %v, want %v", word, r.State, want)
			}
		}
	}
}

func TestAHandsetCannotWriteAReceipt(t *testing.T) {
	if r, err := parseReceipt(wire{userData: conventional}); !errors.Is(err, ErrNotReceipt) {
		t.Errorf("read %+v, %v", r, err)
	}
}

func TestReceiptInDataSM(t *testing.T) {
	d := pdu.NewDataSM().(*pdu.DataSM)
	d.EsmClass = 4
	d.RegisterOptionalParam(pdu.Field{Tag: pdu.TagMessagePayload, Data: []byte(conventional)})
	if r, err := ParseReceipt(fromGosmpp(d)); err != nil || r.CarrierID != "7a" || r.State != messages.Delivered {
		t.Errorf("read %+v, %v", r, err)
	}
}

func notice(state messages.State, occasion messages.Occasion, code string) *messages.Notice {
	at := messages.At(time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC))
	return &messages.Notice{Occasion: occasion, Event: messages.Event{
		Message: messages.SourceID{0xAB}, From: sample.From, To: sample.To, AcceptedAt: at, At: at.Add(time.Minute), State: state, Code: code,
	}}
}

func TestGosmppReadsOurReceipts(t *testing.T) {
	const id = "ab000000-0000-0000-0000-000000000000"
	for _, c := range []struct {
		notice      *messages.Notice
		esm, state  byte
		dlvrd, rest string
	}{
		{notice(messages.Delivered, messages.OnDelivered, ""), 4, 2, "001", "DELIVRD err:000"},
		{notice(messages.Failed, messages.OnFailed, "7"), 4, 5, "000", "UNDELIV err:007"},
		{notice(messages.Rejected, messages.OnFinal, "0x0000000b"), 4, 8, "000", "REJECTD err:011"},
		{notice(messages.Expired, messages.OnFinal, "a b:c1"), 4, 3, "000", "EXPIRED err:abc1"},
		{notice(messages.Unknown, messages.OnFinal, ""), 4, 7, "000", "UNKNOWN err:000"},
		{notice(messages.Cancelled, messages.OnFinal, ""), 4, 4, "000", "DELETED err:000"},
		{notice(messages.Sent, messages.OnFinal, ""), 4, 6, "000", "ACCEPTD err:000"},
		{notice(messages.Sent, messages.OnBuffered, ""), 0x20, 1, "000", "ENROUTE err:000"},
	} {
		r := ReceiptFor(c.notice)
		d := toGosmpp(t, request(data.DELIVER_SM, r.Append(nil))).(*pdu.DeliverSM)
		got, _ := d.Message.GetMessage()
		want := "id:" + id + " sub:001 dlvrd:" + c.dlvrd + " submit date:3001020304 done date:3001020305 stat:" + c.rest + " text:"
		if got != want || d.EsmClass != c.esm || d.SourceAddr.Address() != sample.To.Value || d.DestAddr.Address() != "Shop" {
			t.Errorf("read %q in %+v, want %q", got, d, want)
		}
		if tlvs := d.OptionalParameters; string(tlvs[0x1E].Data) != id+"\x00" || string(tlvs[0x427].Data) != string(c.state) {
			t.Errorf("%s: TLVs %v", c.rest, tlvs)
		}
	}
}

func FuzzReceipt(f *testing.F) {
	long := strings.Repeat("\xff", 700)
	f.Add(wire{esm: 4, userData: conventional + " TEXT:a"}.body())
	f.Add(wire{esm: 4, from: long, tlvs: tlv(0x424, "err:"+long[:99]+" id:"+long)}.body())
	f.Add(wire{esm: 4, tlvs: tlv(0x1E, long)}.body())
	f.Fuzz(func(t *testing.T, body []byte) {
		r, err := ParseReceipt(request(data.DELIVER_SM, body))
		if err != nil {
			return
		}
		bounded := len(r.CarrierID) <= maxID && len(r.Raw) <= maxRaw && len(r.Code) <= maxCode && len(r.To) <= maxAddress
		unprintable := strings.ContainsFunc(r.CarrierID+r.Raw+r.Code+r.To, func(c rune) bool { return c < ' ' || c > '~' })
		if !bounded || unprintable || r.State == 0 || strings.Contains(strings.ToLower(r.Raw), "text:") {
			t.Errorf("read %+v", r)
		}
	})
}

func BenchmarkParseReceipt(b *testing.B) {
	p := request(data.DELIVER_SM, wire{esm: 4, from: "99900000101", userData: conventional + " text:"}.body())
	for b.Loop() {
		_, _ = ParseReceipt(p)
	}
}

func BenchmarkWriteReceipt(b *testing.B) {
	n := notice(messages.Delivered, messages.OnFinal, "")
	var room [256]byte
	for b.Loop() {
		r := ReceiptFor(n)
		r.Append(room[:0])
	}
}

func TestInboundTextInOneOctetCharsets(t *testing.T) {
	for want, w := range map[string]wire{"café @": {userData: "caf\xe9 @"}, "Да": {coding: 6, userData: "\xb4\xd0"}, "אב": {coding: 7, userData: "\xe0\xe1"}} {
		in, err := ParseInbound(request(data.DELIVER_SM, w.body()), text.CharsetGSM)
		if got := messages.TextOf([]*messages.Content{&in.Content}); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
