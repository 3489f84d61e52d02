package carriers_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

const ourNumber = "+99900000900"

var listening = settings{Account: `inbound: [{numbers: ["` + ourNumber + `"], stream_only: true}]`, Link: "transceivers: 2"}

func international(number string) messages.Address {
	return messages.Address{Value: strings.TrimPrefix(number, "+"), TON: 1, NPI: 1}
}

func sendInbound(t *testing.T, c stage.Carrier, in simulator.Inbound, words string) {
	t.Helper()
	in.From, in.To, in.Text = international(recipient(1)), international(ourNumber), words
	stage.Check(t, c.SendInbound(in))
}

func TestInboundTextsArriveWholeAndOnce(t *testing.T) {
	rows := map[string]simulator.Inbound{"payload": {Split: simulator.Payload}}
	for _, split := range []simulator.Split{simulator.UDH8, simulator.UDH16, simulator.SAR} {
		rows[string(split)] = simulator.Inbound{Split: split}
		rows[string(split)+" shuffled"] = simulator.Inbound{Split: split, Shuffle: true}
		rows[string(split)+" shuffled and repeated"] = simulator.Inbound{Split: split, Shuffle: true, Repeat: true}
	}
	each(t, rows, func(t *testing.T, in simulator.Inbound) {
		c := stage.StartCarrier(t, options{})
		g := stage.StartGateway(t, c.Addr(), listening)
		c.Until(func(n counters) bool { return n.Bound == 2 })
		awaited := map[string]bool{stage.Plain: true, stage.Unicode: true, stage.Long: true, stage.LongUnicode: true, "@ 5€ [ä]": true}
		for words := range awaited {
			sendInbound(t, c, in, words)
		}
		c.Settled()
		for _, e := range g.Events(len(awaited)) {
			if !awaited[e.Text] || e.Type != "inbound" || e.From != recipient(1) || e.To != ourNumber || e.Incomplete {
				t.Errorf("got %+v", e)
			}
			delete(awaited, e.Text)
		}
	})
}

func TestInboundTextsInTheCarriersAlphabet(t *testing.T) {
	each(t, map[string]string{"packed": "gsm_packed", "latin1": "latin1", "ascii": "ascii"}, func(t *testing.T, name string) {
		c, s := stage.StartCarrier(t, options{}), listening
		s.Link += ", charset: " + name
		g := stage.StartGateway(t, c.Addr(), s)
		charset, _ := text.ParseCharset(name)
		for i, words := range []string{"user_1@", "café [5]", stage.Long} {
			sendInbound(t, c, simulator.Inbound{Charset: charset}, words)
			if e := g.Events(i + 1)[i]; e.Text != words {
				t.Errorf("got %q, want %q", e.Text, words)
			}
		}
	})
}

func TestAMessageWithAPartMissingArrivesMarked(t *testing.T) {
	const room = 152 // characters in each of the simulator's parts
	each(t, map[string]simulator.Split{"udh8": simulator.UDH8, "udh16": simulator.UDH16, "sar": simulator.SAR}, func(t *testing.T, split simulator.Split) {
		c, s := stage.StartCarrier(t, options{}), listening
		s.More = "parts: {wait: 3s}"
		g := stage.StartGateway(t, c.Addr(), s)
		sendInbound(t, c, simulator.Inbound{Split: split, Omit: 2}, stage.Long)
		if e := g.Events(1)[0]; !e.Incomplete || e.Parts != 2 || e.Text != stage.Long[:room]+stage.Long[2*room:] {
			t.Errorf("got %+v", e)
		}
	})
}

func TestAnInboundMessageForNobodyIsKept(t *testing.T) {
	t.Parallel()
	c := stage.StartCarrier(t, options{})
	sendInbound(t, c, simulator.Inbound{Shuffle: true}, stage.LongUnicode)
	g := stage.StartGateway(t, c.Addr(), settings{})
	stage.Eventually(t, func() error {
		var page struct {
			Items []struct{ Message stage.Event }
		}
		if g.Inspect("/admin/inbound/unclaimed", &page); len(page.Items) != 1 || page.Items[0].Message.Text != stage.LongUnicode {
			return fmt.Errorf("unclaimed: %+v", page.Items)
		}
		return nil
	})
}

func TestAPartRepeatedAfterItsMessageIsDropped(t *testing.T) {
	t.Parallel()
	c, s := stage.StartCarrier(t, options{}), listening
	s.More = "parts: {wait: 3s}"
	g := stage.StartGateway(t, c.Addr(), s)
	sendInbound(t, c, simulator.Inbound{Straggle: true}, stage.Long)
	c.Settled()
	// This one's deadline comes after the straggler's would.
	sendInbound(t, c, simulator.Inbound{Omit: 2}, stage.LongUnicode)
	if events := g.Events(2); len(events) != 2 || events[0].Text != stage.Long || events[1].Parts != 2 {
		t.Errorf("got %+v", events)
	}
}
