package smppserver

import (
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/receiptreturn"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/messages/text"
)

// delivery is one notice, as a client got it.
type delivery struct {
	*window
	pdus    []smpp.PDU
	results []receiptreturn.Result
}

func deliver(t *testing.T, d dialect, n *messages.Notice) *delivery {
	ours, theirs := net.Pipe()
	server, client := smpp.NewConn(ours, smpp.Limits{}), smpp.NewConn(theirs, smpp.Limits{})
	t.Cleanup(server.Close)
	t.Cleanup(client.Close)
	got := &delivery{window: newWindow(server, 1)}
	got.open(d, func() func() { return func() {} })
	got.Offer(n, func(_ *messages.Notice, r receiptreturn.Result) { got.results = append(got.results, r) })
	for len(got.pdus) < len(got.offers) {
		pdus, err := client.Read()
		if err != nil {
			t.Fatal(err)
		}
		got.pdus = append(got.pdus, pdus...)
	}
	return got
}

func (d *delivery) contents(t *testing.T) (list []*messages.Content) {
	for _, p := range d.pdus {
		m, err := smpp.ParseShortMessage(p)
		if err != nil || d.dialect.legacy && (len(m.Content.TLVs) > 0 || m.Content.Payload) {
			t.Fatalf("%+v, %v", m, err)
		}
		smpp.ReadAs(&m.Content, d.dialect.charset)
		list = append(list, &m.Content)
	}
	return list
}

func inboundNotice(c messages.Content) *messages.Notice {
	return &messages.Notice{Content: &c, Event: messages.Event{Type: messages.InboundEvent, To: messages.Address{Value: "9991"}}}
}

func TestLongInboundTextArrivesWholeInEveryDialect(t *testing.T) {
	for _, s := range []string{strings.Repeat("café {1} ", 40), strings.Repeat("привет 😀", 40)} {
		for charset := range text.CharsetASCII + 1 {
			for _, legacy := range []bool{false, true} {
				got := deliver(t, dialect{charset, legacy}, inboundNotice(messages.TextContent(s))).contents(t)
				if messages.TextOf(got) != s || legacy != (len(got) > 1) || legacy != got[0].Piece.Valid() {
					t.Errorf("%v, legacy %v: %d PDUs say %q", charset, legacy, len(got), messages.TextOf(got))
				}
			}
		}
	}
}

func TestSARBecomesAHeaderForVersion33(t *testing.T) {
	piece := messages.Piece{Ref: 7, Index: 2, Of: 3}
	c := messages.Content{Verbatim: true, Data: []byte("x"), Piece: piece, TLVs: smpp.AppendTLV(nil, data.OPT_PAR_SAR_TOT_SEG, []byte{3})}
	if got := deliver(t, dialect{legacy: true}, inboundNotice(c)).contents(t); got[0].Piece != piece {
		t.Errorf("got %+v", got[0])
	}
	if got := deliver(t, dialect{}, inboundNotice(c)).contents(t); !slices.Equal(got[0].TLVs, c.TLVs) || got[0].UDH != nil {
		t.Errorf("on 3.4, got %+v", got[0])
	}
}

func TestANoticeInPartsEndsOnce(t *testing.T) {
	for want, statuses := range map[receiptreturn.Result][]smpp.Status{
		receiptreturn.Acknowledged: {0, 0, 0}, receiptreturn.Refused: {0, 8, 0}, receiptreturn.Lost: {0},
	} {
		d := deliver(t, dialect{legacy: true}, inboundNotice(messages.TextContent(strings.Repeat("a", 400))))
		for i, status := range statuses {
			d.answered(smpp.Header{Command: data.DELIVER_SM_RESP, Status: status, Seq: d.pdus[i].Seq}, time.Now())
		}
		if d.loseAll(); !slices.Equal(d.results, []receiptreturn.Result{want}) || d.octets != 0 {
			t.Errorf("answers %v: results %v, %d octets held", statuses, d.results, d.octets)
		}
	}
}

func TestLargeOffersFillTheWindowEarly(t *testing.T) {
	w, n := openWindow(t, 256), inboundNotice(messages.TextContent(strings.Repeat("a", 60_000)))
	for w.Offer(n, func(*messages.Notice, receiptreturn.Result) {}) {
		if w.octets > roomForOffers(w.size)+smpp.MaxPDUSize {
			t.Fatalf("%d octets are out", w.octets)
		}
	}
}

func TestAForeignReceiptKeepsTheCarriersWords(t *testing.T) {
	const raw = "id:00A7 sub:001 dlvrd:000 submit date:2701020800 done date:2701020801 stat:UNDELIV err:034"
	for _, r := range []string{raw, "", strings.Repeat("x", 500)} {
		for _, legacy := range []bool{false, true} {
			sent := messages.Receipt{CarrierID: "00A7", To: "9991", From: "Shop", State: messages.Failed, Code: "034", Raw: r}
			d := deliver(t, dialect{legacy: legacy}, &messages.Notice{Event: messages.Event{Type: messages.ForeignEvent}, Receipt: sent})
			got, err := smpp.ParseReceipt(d.pdus[0])
			if err != nil || got.CarrierID != "00A7" || got.To != "9991" || got.State != messages.Failed || got.Code != "034" {
				t.Errorf("legacy %v, raw %.20q: %+v, %v", legacy, r, got, err)
			}
			if words := string(d.contents(t)[0].Data); r == raw && words != raw+" text:" {
				t.Errorf("the text is %q", words)
			}
		}
	}
}

func TestDeniedTLVsLeaveSAR(t *testing.T) {
	sar := smpp.AppendTLV(nil, data.OPT_PAR_SAR_MSG_REF_NUM, []byte{0, 7})
	c := messages.Content{Payload: true, TLVs: append(smpp.AppendTLV(nil, 0x1400, []byte("x")), sar...)}
	if newBind(&accounts.Account{DenyTLVs: true}, data.SMPP_V34).read(&c, false); !slices.Equal(c.TLVs, sar) || !c.Payload {
		t.Errorf("got %+v", c)
	}
}

func TestEveryRegisteredDelivery(t *testing.T) {
	for flags, want := range map[byte]messages.Occasion{
		0x00: 0, 0x01: messages.OnFinal, 0x02: messages.OnFailed, 0x03: messages.OnDelivered, 0x10: messages.OnBuffered,
		0x11: messages.OnFinal | messages.OnBuffered, 0x12: messages.OnFailed | messages.OnBuffered, 0x13: messages.OnDelivered | messages.OnBuffered,
	} {
		for _, ignored := range []byte{0, 0x04, 0x08, 0x0C, 0xE0} {
			if got := returnFor(flags | ignored); got.On != want || (got.Via == messages.ViaSMPP) != (want != 0) {
				t.Errorf("%#x: %+v", flags|ignored, got)
			}
		}
	}
}
