package simulator_test

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/providers/simulator"
)

// The gateway is meant to read all of these alike, so only a look at the wire shows that they differ.
func TestQuirksAreOnTheWire(t *testing.T) {
	const idTLV = `\x00\x1e\x00\x03ab\x00`
	for quirk, want := range map[simulator.Quirk]string{
		simulator.TextOnly:      `id:ab sub:001 dlvrd:001 submit date:\d{10} done date:\d{10} stat:DELIVRD err:000 text:Your code is 4821$`,
		simulator.WithTLVs:      `4821` + idTLV,
		simulator.TLVsOnly:      `\x04\x00{9}` + idTLV,
		simulator.Sparse:        `id:ab stat:DELIVRD$`,
		simulator.Reordered:     `err:000 stat:DELIVRD done .* id:ab text:`,
		simulator.UpperCase:     `ID:ab SUB:001 .* DONE DATE:`,
		simulator.SecondsDates:  `done date:\d{14} `,
		simulator.ISODates:      `done date:\d{4}-\d\d-\d\d \d\d:\d\d:\d\d \+00:00 `,
		simulator.LongStates:    `stat:DELIVERED `,
		simulator.OddStates:     `stat:Success `,
		simulator.NumericStates: `stat:2 `,
		simulator.DecoyText:     `stat:DELIVRD err:000 text:id:1 stat:UNDELIV`,
		simulator.InPayload:     `\x04\x00{9}\x04\x24\x00.id:ab`,
		simulator.InDataSM:      `\x04\x00{2}\x04\x24\x00.id:ab`,
		simulator.Padded:        `  id: ab  sub.*\r\n\x00\x00$`,
		simulator.NoAddresses:   `^\x00{7}\x04`,
	} {
		_, cl := connect(t, options{FirstID: 0xAA, Dialect: simulator.Dialect{quirk}})
		cl.submit(1)
		cl.next()
		if p := cl.next(); !regexp.MustCompile(want).Match(p.Body) || (p.Command == data.DATA_SM) != (quirk == simulator.InDataSM) {
			t.Errorf("%s: %v %q", quirk, p.Command, p.Body)
		}
	}
}

func TestIDStyles(t *testing.T) {
	for style, want := range map[simulator.IDStyle][2]string{
		"":                       {"ab", "ab"},
		simulator.HexThenDecimal: {"ab", "171"},
		simulator.DecimalThenHex: {"171", "ab"},
		simulator.ChangedCase:    {"msg-ab", "MSG-AB"},
		simulator.ZerosInAnswer:  {"0000ab", "ab"},
		simulator.ZerosInReceipt: {"ab", "0000ab"},
		simulator.LongIDs:        {strings.Repeat("smsc-east.", 13) + "ab", strings.Repeat("smsc-east.", 13) + "ab"},
	} {
		_, cl := connect(t, options{FirstID: 0xAA, IDs: style, ReuseIDs: 1})
		for range 2 {
			cl.submit(1)
			answer := cl.next().MessageID()
			if r, err := smpp.ParseReceipt(cl.next()); err != nil || [2]string{answer, r.CarrierID} != want {
				t.Errorf("%s: %s, then %s (%v)", style, answer, r.CarrierID, err)
			}
		}
	}
}

func TestErrorShapes(t *testing.T) {
	const status = data.ESME_RSYSERR
	response, words := smpp.Header{Command: data.SUBMIT_SM_RESP, Status: status, Seq: 2}, status.Desc()
	for shape, want := range map[simulator.ErrorShape]smpp.PDU{
		"":                         {Header: response},
		simulator.EmptyID:          {Header: response, Body: []byte{0}},
		simulator.WithID:           {Header: response, Body: []byte("ab\x00")},
		simulator.WithTLV:          {Header: response, Body: smpp.AppendTLV([]byte{0}, 0x1D, []byte(words+"\x00"))},
		simulator.Unterminated:     {Header: response, Body: []byte(words)},
		simulator.GenericNack:      {Header: smpp.Header{Command: data.GENERIC_NACK, Status: status, Seq: 2}},
		simulator.NackWithNoNumber: {Header: smpp.Header{Command: data.GENERIC_NACK, Status: status}},
	} {
		_, cl := connect(t, options{FirstID: 0xAA, Refused: 1, RefuseWith: status, ErrorShape: shape})
		cl.submit(0)
		if got := cl.next(); got.Header != want.Header || !bytes.Equal(got.Body, want.Body) {
			t.Errorf("%s: %+v", shape, got)
		}
	}
}

func TestALateAnswerIsOvertaken(t *testing.T) {
	_, cl := connect(t, options{LateEvery: 2, LateBy: time.Hour})
	for range 3 {
		cl.submit(0)
	}
	if first, second := cl.next().Seq, cl.next().Seq; first != 2 || second != 4 {
		t.Errorf("answered %d and %d", first, second)
	}
}

func TestVersion33HasNoTransceiverAndNoTLVs(t *testing.T) {
	c := start(t, options{Version33: true})
	if err := dial(t, c).Bind(t.Context(), data.BIND_TRANSCEIVER, smpp.Bind{}); smpp.StatusOf(err) != data.ESME_RINVCMDID {
		t.Errorf("a transceiver got %v", err)
	}
	tx, rx := bind(t, c, data.BIND_TRANSMITTER, "gw"), bind(t, c, data.BIND_RECEIVER, "gw")
	tx.submit(1)
	if id, receipt := tx.next().MessageID(), rx.next().Body; len(id) > 8 || !bytes.HasSuffix(receipt, []byte("text:Your code is 4821")) {
		t.Errorf("the id is %s, and the receipt %q", id, receipt)
	}
	m := smpp.ShortMessage{To: handset, Content: messages.Content{Data: []byte("hello"), Payload: true}}
	tx.Request(data.SUBMIT_SM, m.Append(nil))
	if status := tx.next().Status; status != data.ESME_RINVCMDLEN {
		t.Errorf("message_payload got %v", status)
	}
}

var handset = messages.Address{Value: "99900000101"}

func TestInboundPartsAndTheirFaults(t *testing.T) {
	for _, row := range []struct {
		in   simulator.Inbound
		want []string // the end of each PDU, with runs of one octet cut short
	}{
		{simulator.Inbound{}, []string{"\x05\x00\x03\x02\x02\x01a", "\x05\x00\x03\x02\x02\x02b"}},
		{simulator.Inbound{Split: simulator.UDH16, Omit: 1}, []string{"\x06\x08\x04\x01\x02\x02\x02b"}},
		{simulator.Inbound{Split: simulator.SAR, Omit: 2}, []string{"a\x02\x0c\x00\x02\x01\x02\x02\x0e\x00\x01\x02\x02\x0f\x00\x01\x01"}},
		{simulator.Inbound{Split: simulator.Payload}, []string{"\x04\x24\x01\x30ab"}},
		{simulator.Inbound{Shuffle: true, Repeat: true}, []string{"\x02b", "\x02b", "\x01a"}},
		{simulator.Inbound{Straggle: true}, []string{"\x01a", "\x02b", "\x02b"}},
	} {
		c, cl := connect(t, options{FirstID: 0x0101})
		row.in.To, row.in.Text = handset, strings.Repeat("a", 152)+strings.Repeat("b", 152)
		if err := c.SendInbound(row.in); err != nil || c.Counters().Backlog != len(row.want) {
			t.Fatalf("%v with %+v", err, c.Counters())
		}
		for _, want := range row.want {
			if got := slices.Compact(cl.next().Body); !bytes.HasSuffix(got, slices.Compact([]byte(want))) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestInboundIsOfferedUntilAcknowledged(t *testing.T) {
	c, in := start(t, options{Backlog: 1, FirstSequence: simulator.MaxSequence}), simulator.Inbound{To: handset, Text: "hello"}
	if first, second := c.SendInbound(in), c.SendInbound(in); first != nil || !errors.Is(second, simulator.ErrBacklogFull) {
		t.Fatal(first, second)
	}
	quitter := bind(t, c, data.BIND_RECEIVER, "gw")
	quitter.next()
	quitter.Close()
	cl := bind(t, c, data.BIND_RECEIVER, "gw")
	refused := cl.next()
	cl.Respond(refused.Header, data.ESME_RX_T_APPN)
	again := cl.next()
	if refused.Seq != simulator.MaxSequence || again.Seq != 1 || !bytes.Equal(refused.Body, again.Body) {
		t.Errorf("offered %+v, then %+v", refused, again)
	}
	cl.Respond(again.Header, data.ESME_ROK)
	await(t, c, func(n simulator.Counters) bool { return n.Inbound == 3 && n.InboundAcknowledged == 1 && n.Backlog == 0 })
}
