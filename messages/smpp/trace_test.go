package smpp

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/linxGnu/gosmpp/data"
	"pgregory.net/rapid"
)

const secret = "ZQZQZQZQ"

func shown(p PDU) string { return fmt.Sprint(Mask(p)) }

func leaks(fields string) bool {
	return strings.Contains(fields, "ZQ") || strings.Contains(fields, "QZ") || strings.Contains(fields, "5a51") || strings.Contains(fields, "515a")
}

func tracedBody(esmClass, userData string) string {
	return "\x00\x05\x00Shop\x00\x01\x019991\x00" + esmClass + "\x00\x00\x00\x00\x01\x00\x00\x00" + string([]byte{byte(len(userData))}) + userData
}

var secretPDUs = []struct {
	command    Command
	body, want string
}{
	{data.BIND_TRANSCEIVER, "app\x00" + secret + "\x00VMA\x00\x34\x00\x00\x00", "{system_id app} {password [masked]} {system_type VMA}"},
	{data.OUTBIND, "smsc\x00" + secret + "\x00", "{password [masked]}"},
	{data.SUBMIT_SM, tracedBody("\x00", secret) + "\x00\x00\x00", "{short_message [8 octets masked]}"},
	{data.SUBMIT_SM, tracedBody("\x04", "id:"+secret), "{destination_addr 9991}"},
	{data.SUBMIT_SM, tracedBody("\x40", "\x05\x00\x03\x07\x02\x01"+secret), "{udh 050003070201} {short_message [8 octets masked]}"},
	{data.SUBMIT_SM, tracedBody("\x40", "\x0a\x11\x08"+secret), "{short_message [11 octets masked]}"},
	{data.SUBMIT_SM, tracedBody("\x00", "") + tlv(data.OPT_PAR_MSG_PAYLOAD, secret) + tlv(0x1400, secret) + tlv(data.OPT_PAR_SAR_TOT_SEG, "\x02"),
		"{message_payload [8 octets masked]} {tlv_0x1400 [8 octets masked]} {sar_total_segments 0x02}"},
	{data.SUBMIT_SM, tracedBody("\x00", "a") + secret, "{malformed_at tlvs}"},
	{data.SUBMIT_SM, secret + tracedBody("\x00", ""), "{malformed_at service_type}"},
	{data.DELIVER_SM, tracedBody("\x00", "id:"+secret), "{short_message [11 octets masked]}"},
	{data.DELIVER_SM, tracedBody("\x04", "id:7 submit date:2701021200 stat:DELIVRD err:000 Text:"+secret+" id:"+secret), "id:7 submit date:2701021200 stat:DELIVRD err:000 ["},
	{data.DELIVER_SM, tracedBody("\x04", "id:7 err:0 "+secret), "id:7 err:0 ["},
	{data.DELIVER_SM, tracedBody("\x04", "") + tlv(data.OPT_PAR_MSG_PAYLOAD, "id:7 text:"+secret), "{message_payload id:7 ["},
	{data.DATA_SM, "\x00\x05\x00Shop\x00\x01\x019991\x00\x00\x01\x00" + tlv(data.OPT_PAR_MSG_PAYLOAD, secret), "{message_payload [8 octets masked]}"},
	{data.REPLACE_SM, "7\x00\x05\x00Shop\x00\x00\x00\x01\x00\x08" + secret, "{short_message [8 octets masked]}"},
	{data.SUBMIT_MULTI, "\x00\x05\x00Shop\x00\x01\x01\x01\x019991\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x08" + secret, "{short_message [8 octets masked]}"},
	{data.SUBMIT_SM_RESP, "1f\x1b" + "\x00" + tlv(data.OPT_PAR_ADD_STAT_INFO, secret), `{message_id 1f\x1b}`},
	{data.ENQUIRE_LINK, secret, "{malformed_at tlvs}"},
	{0x111, secret, "{body [8 octets masked]}"},
}

func TestMaskHidesSecretsInWholeAndCutPDUs(t *testing.T) {
	for _, c := range secretPDUs {
		if got := shown(request(c.command, []byte(c.body))); !strings.Contains(got, c.want) {
			t.Errorf("%v: %s lacks %s", c.command, got, c.want)
		}
		for size := range len(c.body) + 1 {
			if got := shown(request(c.command, []byte(c.body[:size]))); leaks(got) {
				t.Errorf("%v cut to %d: %s", c.command, size, got)
			}
		}
	}
	if got := shown(PDU{Header{Command: data.SUBMIT_SM_RESP, Status: data.ESME_RSYSERR}, []byte(secret)}); leaks(got) {
		t.Errorf("a refusal that echoes the text: %s", got)
	}
}

func TestMaskIsBoundedAndPrintable(t *testing.T) {
	commands := slices.Sorted(maps.Keys(bodies))
	rapid.Check(t, func(t *rapid.T) {
		body := []byte(secretPDUs[rapid.IntRange(0, len(secretPDUs)-1).Draw(t, "pdu")].body + strings.Repeat(tlv(0x1400, "x"), rapid.IntRange(0, 100).Draw(t, "tlvs")))
		body[rapid.IntRange(0, len(body)-1).Draw(t, "place")] = rapid.Byte().Draw(t, "octet")
		for _, command := range commands {
			fields := Mask(request(command, body))
			if len(fields) > mostFields+1 || strings.ContainsFunc(fmt.Sprint(fields), func(r rune) bool { return r < ' ' || r > '~' }) {
				t.Fatalf("%v: %q", command, fields)
			}
		}
	})
}

func TestTraceIsBoundedInSizeAndTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tracer Tracer
		party := Party{Provider: "north"}
		tracer.Start(Party{Account: "north"}, time.Second)
		tracer.add(party, TracedPDU{})
		if page := tracer.Read(0); len(page.PDUs) > 0 {
			t.Errorf("an account's trace has a provider's PDU: %+v", page)
		}
		tracer.Start(party, time.Minute)
		for range TracedPDUs + 10 {
			tracer.add(party, TracedPDU{})
		}
		time.Sleep(time.Minute - time.Second)
		if page := tracer.Read(4); !page.Active || page.Missed != 6 || len(page.PDUs) != TracedPDUs || page.PDUs[0].N != 11 || page.PDUs[TracedPDUs-1].N != TracedPDUs+10 {
			t.Errorf("active %v, missed %d, with %d from %d", page.Active, page.Missed, len(page.PDUs), page.PDUs[0].N)
		}
		if time.Sleep(2 * time.Second); tracer.follows(party) || tracer.Read(0).Active || tracer.Stop() != nil {
			t.Error("the trace outlasted its time")
		}
		if time.Sleep(TraceKeptFor); tracer.Read(0) != nil {
			t.Error("the trace was not forgotten")
		}
	})
}
