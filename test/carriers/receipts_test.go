package carriers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

func TestEveryDialectIsRead(t *testing.T) {
	dialects := []simulator.Dialect{
		{simulator.Reordered, simulator.UpperCase, simulator.ISODates, simulator.LongStates, simulator.DecoyText, simulator.Padded},
		{simulator.Reordered, simulator.SecondsDates, simulator.OddStates, simulator.InDataSM, simulator.NoAddresses},
		{simulator.TLVsOnly, simulator.InDataSM, simulator.Padded},
	}
	for _, quirk := range simulator.Quirks {
		dialects = append(dialects, simulator.Dialect{quirk})
	}
	rows := map[string]story{"none": {}}
	for _, d := range dialects {
		rows[fmt.Sprint(d)] = story{carrier: options{Dialect: d, Intermediate: simulator.BeforeFinal}}
	}
	withoutCode := func(o outcome) outcome { return outcome{state: o.state} }
	for _, d := range []simulator.Dialect{{simulator.Sparse}, {simulator.Sparse, simulator.DecoyText}} {
		rows[fmt.Sprint(d)] = story{carrier: options{Dialect: d}, want: withoutCode}
	}
	each(t, rows, run)
}

func TestIDsMatchWithNoConfiguration(t *testing.T) {
	rows := map[string]story{
		"reused":                         {carrier: options{ReuseIDs: 3, ReceiptDelay: 200 * time.Millisecond}},
		"all the same":                   {carrier: options{ReuseIDs: 1, ReceiptDelay: 200 * time.Millisecond}},
		"reused and early":               {carrier: options{ReuseIDs: 3, ReceiptFirst: true}},
		"reused, converted and repeated": {carrier: options{ReuseIDs: 2, IDs: simulator.HexThenDecimal, RepeatReceipts: 1}},
		"converted, with no recipient":   {carrier: options{IDs: simulator.HexThenDecimal, Dialect: simulator.Dialect{simulator.NoAddresses}}},
		// Here one message's id in decimal is another's in hexadecimal.
		"short hex-decimal": {carrier: options{IDs: simulator.HexThenDecimal, FirstID: 9, ReceiptDelay: 200 * time.Millisecond}},
		"short decimal-hex": {carrier: options{IDs: simulator.DecimalThenHex, FirstID: 9, ReceiptDelay: 200 * time.Millisecond}},
	}
	for _, style := range simulator.IDStyles {
		rows[string(style)] = story{carrier: options{IDs: style}}
		rows[string(style)+" and early"] = story{carrier: options{IDs: style, ReceiptFirst: true}}
	}
	each(t, rows, run)
}

func TestAPinnedIDFormatNeedsNoRecipient(t *testing.T) {
	bare := simulator.Dialect{simulator.NoAddresses}
	each(t, map[string]story{
		"hex_decimal": {carrier: options{IDs: simulator.HexThenDecimal, FirstID: 9, Dialect: bare}, settings: settings{Provider: "id_format: hex_decimal"}},
		"decimal_hex": {carrier: options{IDs: simulator.DecimalThenHex, FirstID: 9, Dialect: bare}, settings: settings{Provider: "id_format: decimal_hex"}},
	}, run)
}

func TestReceiptsMatchWheneverTheyCome(t *testing.T) {
	times := func(n int) func(counters) bool { return func(c counters) bool { return c.Receipts == n*c.Accepted } }
	onePart, oneEach := settings{Provider: "part_receipts: one"}, func(c counters) bool { return c.Receipts == storyMessages }
	each(t, map[string]story{
		"early":               {carrier: options{ReceiptFirst: true}},
		"late":                {carrier: options{ReceiptDelay: 1500 * time.Millisecond}},
		"repeated":            {carrier: options{RepeatReceipts: 2}, played: times(3)},
		"intermediate before": {carrier: options{Intermediate: simulator.BeforeFinal}, played: times(2)},
		"intermediate after":  {carrier: options{Intermediate: simulator.AfterFinal}, played: times(2)},
		"on a sibling":        {carrier: options{SiblingReceipts: true}, settings: settings{Link: "transceivers: 2"}},
		"early, repeated and on a sibling": {
			carrier:  options{SiblingReceipts: true, ReceiptFirst: true, RepeatReceipts: 1, Intermediate: simulator.AfterFinal},
			settings: settings{Link: "transceivers: 3"}, played: times(3),
		},
		"for the first part": {carrier: options{Reports: simulator.FirstPart}, settings: onePart, played: oneEach},
		"for the last part":  {carrier: options{Reports: simulator.LastPart}, settings: onePart, played: oneEach},
		"never": {
			carrier: options{Reports: simulator.Never}, settings: settings{More: "receipts: {grace: 1ms}"}, validity: "6s",
			want: always(outcome{state: "unknown", reason: "no_receipt"}), played: times(0),
		},
	}, run)
}

type unmatched struct {
	Reason, Raw string
	CarrierID   string `json:"carrier_id"`
}

func awaitUnmatched(t *testing.T, g *stage.Gateway, n int) []unmatched {
	t.Helper()
	var page struct{ Items []unmatched }
	stage.Eventually(t, func() error {
		if g.Inspect("/admin/receipts/unmatched", &page); len(page.Items) != n {
			return fmt.Errorf("%d unmatched receipts, want %d", len(page.Items), n)
		}
		return nil
	})
	return page.Items
}

func TestReceiptsForUnknownIDsAreListedWithoutTheirText(t *testing.T) {
	t.Parallel()
	s := story{carrier: options{StrayReceipts: true, Dialect: simulator.Dialect{simulator.TextOnly}}}
	sc := s.start(t)
	s.finish(t, sc)
	for _, r := range awaitUnmatched(t, sc.Gateway, sc.Counters().Accepted) {
		if !strings.HasPrefix(r.CarrierID, "stray-") || r.Reason != "no_such_id" || !strings.HasSuffix(r.Raw, "stat:UNDELIV err:001") {
			t.Errorf("listed %+v", r)
		}
	}
}

func TestAReceiptThatFitsTwoMessagesSettlesNeither(t *testing.T) {
	t.Parallel()
	submits := make(chan *simulator.Submit, 2)
	c := stage.StartCarrier(t, options{ReuseIDs: 1, Reports: simulator.Never, OnSubmit: func(s *simulator.Submit) simulator.Verdict {
		submits <- s
		return s.Planned
	}})
	g := stage.StartGateway(t, c.Addr(), settings{})
	for range 2 {
		id := g.Send(stage.Message{From: "Shop", To: recipient(0), Text: stage.Plain})
		stage.Eventually(t, func() error {
			var m struct{ State string }
			if g.Inspect("/admin/messages/"+id, &m); m.State != "sent" {
				return fmt.Errorf("the message is %s", m.State)
			}
			return nil
		})
	}
	c.SendReceipt(<-submits, fates[0].state, "")
	if r, ended := awaitUnmatched(t, g, 1)[0], g.Events(0); r.Reason != "ambiguous" || len(ended) > 0 {
		t.Errorf("listed %+v, and ended %+v", r, ended)
	}
}

// The ids a to 13 are reported as 10 to 19, so that with no recipient 10 to 13 each fit two live messages.
func TestCompetingReadingsAreNotGuessedBetween(t *testing.T) {
	t.Parallel()
	c := stage.StartCarrier(t, options{
		IDs: simulator.HexThenDecimal, FirstID: 9, Dialect: simulator.Dialect{simulator.NoAddresses}, ReceiptDelay: time.Second,
		OnSubmit: func(s *simulator.Submit) simulator.Verdict {
			return simulator.Verdict{State: fates[1].state, Code: s.To.Value}
		},
	})
	g := stage.StartGateway(t, c.Addr(), settings{})
	for i := range 10 {
		g.Send(stage.Message{From: "Shop", To: recipient(i), Text: stage.Plain})
	}
	stage.Eventually(t, func() error {
		var kept struct{ Total int }
		if g.Inspect("/admin/receipts/unmatched", &kept); kept.Total+len(g.Events(0)) != 10 {
			return fmt.Errorf("%d unmatched, and ended %+v", kept.Total, g.Events(0))
		}
		return nil
	})
	for _, e := range g.Events(1) {
		if "+"+e.Code != e.To {
			t.Errorf("the message to %s got the receipt for %s", e.To, e.Code)
		}
	}
}
