package smpp

import (
	"bytes"
	"errors"
	"flag"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"
	"github.com/linxGnu/gosmpp/pdu"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // unless the command line gives another
	goleak.VerifyTestMain(m)
}

// wire spells a short message by hand.
type wire struct {
	service, from, to, schedule, validity, userData, tlvs string
	esm, coding                                           byte
}

func (w wire) body() []byte {
	b := append([]byte(w.service+"\x00\x01\x01"+w.from+"\x00\x01\x01"+w.to+"\x00"), w.esm, 0, 0)
	b = append(append(b, w.schedule+"\x00"+w.validity+"\x00"...), 1, 0, w.coding, 0, byte(len(w.userData)))
	return append(b, w.userData+w.tlvs...)
}

func tlv(tag Tag, value string) string { return string(AppendTLV(nil, tag, []byte(value))) }

func request(command Command, body []byte) PDU { return PDU{Header{Command: command, Seq: 1}, body} }

func toGosmpp(t *testing.T, p PDU) pdu.PDU {
	t.Helper()
	theirs, err := pdu.Parse(bytes.NewReader(appendPDU(nil, p.Header, p.Body)))
	if err != nil {
		t.Fatal(err)
	}
	return theirs
}

func fromGosmpp(theirs pdu.PDU) PDU {
	b := pdu.NewBuffer(nil)
	theirs.Marshal(b)
	return PDU{readHeader(b.Bytes()), b.Bytes()[headerSize:]}
}

var sample = ShortMessage{
	From: messages.Address{Value: "Shop", TON: 5},
	To:   messages.Address{Value: "99900000101", TON: 1, NPI: 2},
	Content: messages.Content{
		Alphabet: text.UCS2, DataCoding: 8, Data: []byte("\x04\x36"), UDH: []byte{5, 0, 3, 42, 2, 1},
		TLVs: []byte(tlv(0x1400, "x")), Verbatim: true, ESMClass: 3, ProtocolID: 0x41, PriorityFlag: 2, ServiceType: "CMT",
		Piece: messages.Piece{Ref: 42, Index: 1, Of: 2},
	},
	Schedule:           Time{At: messages.At(time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC))},
	Validity:           Time{After: 49 * time.Hour},
	RegisteredDelivery: 0x11,
	ReplaceIfPresent:   1,
}

func TestGosmppAgreesOnSubmitSM(t *testing.T) {
	s := toGosmpp(t, request(data.SUBMIT_SM, sample.Append(nil))).(*pdu.SubmitSM)
	shown, _ := s.Message.GetMessage()
	total, part, ref, _ := s.Message.UDH().GetConcatInfo()
	got := []any{
		s.ServiceType, s.SourceAddr.Address(), s.DestAddr.Address(), s.ScheduleDeliveryTime, s.ValidityPeriod, shown,
		[]byte{s.SourceAddr.Ton(), s.SourceAddr.Npi(), s.DestAddr.Ton(), s.DestAddr.Npi(), total, part, ref},
		[]byte{s.EsmClass, s.ProtocolID, s.PriorityFlag, s.RegisteredDelivery, s.ReplaceIfPresentFlag},
		s.OptionalParameters[0x1400].Data,
	}
	want := []any{
		"CMT", "Shop", "99900000101", "300102030405000+", "000002010000000R", "ж",
		[]byte{5, 0, 1, 2, 2, 1, 42}, []byte{0x43, 0x41, 2, 0x11, 1}, []byte("x"),
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("gosmpp read %q, want %q", got, want)
	}
	if back, err := ParseShortMessage(fromGosmpp(s)); err != nil || !reflect.DeepEqual(back, sample) {
		t.Errorf("read back %+v, %v", back, err)
	}
}

func TestGosmppAgreesOnDataSM(t *testing.T) {
	m := sample
	m.DataSM = true
	d := toGosmpp(t, request(data.DATA_SM, m.Append(nil))).(*pdu.DataSM)
	payload := d.OptionalParameters[pdu.TagMessagePayload].Data
	if d.EsmClass != 0x43 || d.RegisteredDelivery != 0x11 || d.DataCoding != 8 || string(payload) != "\x05\x00\x03*\x02\x01\x04\x36" {
		t.Errorf("gosmpp read %+v", d)
	}
	back, err := ParseShortMessage(fromGosmpp(d))
	if c := back.Content; err != nil || !c.Payload || !bytes.Equal(c.UDH, m.Content.UDH) || !bytes.Equal(c.Data, m.Content.Data) {
		t.Errorf("read back %+v, %v", back, err)
	}
}

func TestBytesPassThrough(t *testing.T) {
	octets := func(limit int) *rapid.Generator[[]byte] { return rapid.SliceOfN(rapid.Byte(), 0, limit) }
	parameters := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
		return tlv(rapid.SampledFrom([]Tag{0, 0x020C, 0x1400, 0xFFFF}).Draw(t, "tag"), string(octets(9).Draw(t, "value")))
	}), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		udh := rapid.SampledFrom([]string{"", "\x00", "\x02\x70\x00", "\x06\x08\x04\x01\x02\x02\x01"}).Draw(t, "udh")
		content, inPayload := string(octets(240).Draw(t, "data")), rapid.Bool().Draw(t, "payload")
		w := wire{to: "999", coding: rapid.Byte().Draw(t, "coding"), esm: rapid.Byte().Draw(t, "esm") &^ 0x40}
		w.from, w.tlvs = rapid.StringMatching(`[ -~]{0,20}`).Draw(t, "from"), strings.Join(parameters.Draw(t, "tlvs"), "")
		if udh != "" {
			w.esm |= 0x40
		}
		if inPayload {
			w.tlvs += tlv(data.OPT_PAR_MSG_PAYLOAD, udh+content) + strings.Join(parameters.Draw(t, "later"), "")
		} else {
			w.userData = udh + content
		}

		body := w.body()
		m, err := ParseShortMessage(request(data.SUBMIT_SM, body))
		clear(body)
		if c := m.Content; err != nil || string(c.UDH) != udh || string(c.Data) != content || c.Payload != inPayload {
			t.Fatalf("read %+v, %v", m, err)
		}
		if got := m.Append(nil); !bytes.Equal(got, w.body()) {
			t.Fatalf("wrote %x, want %x", got, w.body())
		}
	})
}

func TestLongUserDataMovesToThePayload(t *testing.T) {
	for size, wantPayload := range map[int]bool{254: false, 255: true, 65535: true} {
		m := ShortMessage{To: sample.To, Content: messages.Content{Data: make([]byte, size)}}
		back, err := ParseShortMessage(request(data.SUBMIT_SM, m.Append(nil)))
		if c := back.Content; err != nil || len(c.Data) != size || c.Payload != wantPayload || c.TLVs != nil {
			t.Errorf("%d octets: read %d, payload %v, %v", size, len(c.Data), c.Payload, err)
		}
	}
}

func TestANULCannotShiftTheFields(t *testing.T) {
	m := sample
	m.Content.ServiceType = "a\x00\x01\x01Bank"
	if back, err := ParseShortMessage(request(data.SUBMIT_SM, m.Append(nil))); err != nil || back.From != m.From {
		t.Errorf("read %+v, %v", back, err)
	}
}

func TestMalformedShortMessages(t *testing.T) {
	payload, whole := tlv(data.OPT_PAR_MSG_PAYLOAD, "a"), wire{to: "9", userData: "hello"}.body()
	for _, c := range []struct {
		body   []byte
		status Status
		field  string
	}{
		{nil, data.ESME_RINVCMDLEN, "service_type"},
		{[]byte("\x00\x00\x00Sho"), data.ESME_RINVCMDLEN, "source_addr"},
		{whole[:len(whole)-6], data.ESME_RINVCMDLEN, "sm_length"},
		{whole[:len(whole)-1], data.ESME_RINVMSGLEN, "sm_length"},
		{wire{to: "9", userData: strings.Repeat("a", 255)}.body(), data.ESME_RINVMSGLEN, "sm_length"},
		{wire{to: "9", service: "sixsix"}.body(), data.ESME_RINVSERTYP, "service_type"},
		{wire{to: "9", from: strings.Repeat("9", 21)}.body(), data.ESME_RINVSRCADR, "source_addr"},
		{wire{to: strings.Repeat("9", 21)}.body(), data.ESME_RINVDSTADR, "destination_addr"},
		{wire{}.body(), data.ESME_RINVDSTADR, "destination_addr"},
		{wire{to: "9", schedule: "soon"}.body(), data.ESME_RINVSCHED, "schedule_delivery_time"},
		{wire{to: "9", validity: "301301000000000+"}.body(), data.ESME_RINVEXPIRY, "validity_period"},
		{wire{to: "9", esm: 0x40}.body(), data.ESME_RINVESMCLASS, "udh"},
		{wire{to: "9", esm: 0x40, userData: "hello"}.body(), data.ESME_RINVESMCLASS, "udh"},
		{wire{to: "9", esm: 0x40, userData: "\x03\x00\x03\x01abc"}.body(), data.ESME_RINVESMCLASS, "udh"},
		{wire{to: "9", tlvs: "\x14"}.body(), data.ESME_RINVOPTPARSTREAM, "tlvs"},
		{wire{to: "9", tlvs: "\x14\x00\x00\x02a"}.body(), data.ESME_RINVOPTPARSTREAM, "tlvs"},
		{wire{to: "9", tlvs: payload + payload}.body(), data.ESME_ROPTPARNOTALLWD, "message_payload"},
		{wire{to: "9", userData: "b", tlvs: payload}.body(), data.ESME_ROPTPARNOTALLWD, "message_payload"},
	} {
		_, err := ParseShortMessage(request(data.SUBMIT_SM, c.body))
		if e, ok := errors.AsType[*Error](err); !ok || e.Status != c.status || e.Field != c.field {
			t.Errorf("%q: %v (%v), want %s (%v)", c.body, err, StatusOf(err), c.field, c.status)
		}
	}
}

func TestTimes(t *testing.T) {
	now := messages.At(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	for field, want := range map[string]time.Duration{
		"300101120000500+": 12*time.Hour + 500*time.Millisecond,
		"300101120000022+": 6*time.Hour + 30*time.Minute,
		"300101120000020-": 17 * time.Hour,
		"000002030405000R": 51*time.Hour + 4*time.Minute + 5*time.Second,
		"000000729000000R": 73*time.Hour + 30*time.Minute,
		"010100000000000R": 395 * day,
	} {
		if got, err := ParseTime([]byte(field)); err != nil || got.Resolve(now).Sub(now) != want {
			t.Errorf("%s is in %v, %v; want %v", field, got.Resolve(now).Sub(now), err, want)
		}
	}
	for _, field := range []string{"", "000000000000000R"} {
		if got, err := ParseTime([]byte(field)); err != nil || got.Resolve(now) != 0 {
			t.Errorf("%q is %v, %v", field, got, err)
		}
	}
	for _, field := range []string{"3001011200", "300230120000000+", "300101240000000+", "300101120000099+", "300101120000000Z", "30010112000a000R"} {
		if got, err := ParseTime([]byte(field)); err == nil {
			t.Errorf("%s is %v", field, got)
		}
	}
	if got := (Time{After: 48*time.Hour - time.Millisecond}).Append(nil); string(got) != "000002000000000R" {
		t.Errorf("rounded to %s", got)
	}
}

func TestTimesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := time.Duration(rapid.Int64Range(1, int64(99*year/time.Second)).Draw(t, "seconds")) * time.Second
		for _, want := range []Time{{After: d}, {At: messages.At(time.Date(2000, 1, 1, 0, 0, 0, 7e8, time.UTC).Add(d))}} {
			if got, err := ParseTime(want.Append(nil)); err != nil || got != want {
				t.Fatalf("%v came back as %v, %v", want, got, err)
			}
		}
	})
}

func TestMessageIDInEveryShape(t *testing.T) {
	for body, want := range map[string]string{
		"": "", "\x00": "", "a1\x00": "a1", "a1": "a1", "a1  \x00\x00\x00": "a1", "a1\x00" + tlv(0x1400, "x"): "a1", "\xffa": "%FFa",
	} {
		if got := (PDU{Body: []byte(body)}).MessageID(); got != want {
			t.Errorf("%q holds %q, want %q", body, got, want)
		}
	}
}

func FuzzShortMessage(f *testing.F) {
	f.Add(false, sample.Append(nil))
	f.Add(true, []byte("\x00\x01\x01\x00\x01\x019\x00\x40\x00\x00"+tlv(data.OPT_PAR_MSG_PAYLOAD, "\x00a")+tlv(1, "")))
	f.Fuzz(func(t *testing.T, dataSM bool, body []byte) {
		command := map[bool]Command{false: data.SUBMIT_SM, true: data.DATA_SM}[dataSM]
		m, err := ParseShortMessage(request(command, body))
		if err != nil {
			return
		}
		m.Schedule, m.Validity = Time{}, Time{}
		if again, err := ParseShortMessage(request(command, m.Append(nil))); err != nil || !reflect.DeepEqual(again, m) {
			t.Errorf("%+v came back as %+v, %v", m, again, err)
		}
	})
}

func FuzzTime(f *testing.F) {
	f.Add([]byte("300101120000522-"))
	f.Add([]byte("999999999999000R"))
	f.Fuzz(func(t *testing.T, field []byte) {
		if parsed, err := ParseTime(field); err == nil {
			if _, err := ParseTime(parsed.Append(nil)); err != nil {
				t.Errorf("wrote %s: %v", parsed.Append(nil), err)
			}
		}
	})
}

func BenchmarkParseShortMessage(b *testing.B) {
	p := request(data.SUBMIT_SM, wire{from: "Shop", to: "99900000101", userData: "Your code is 482193"}.body())
	for b.Loop() {
		_, _ = ParseShortMessage(p)
	}
}
