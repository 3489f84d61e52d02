package interop_test

import (
	"maps"
	"testing"

	"github.com/baton/baton/test/stage"
)

func TestNodeSMPPAsCarrier(t *testing.T) {
	needNode(t)
	var fromHandsets []stage.Message
	want, got := map[string]string{}, map[string]string{}
	for _, m := range samples {
		fromHandsets = append(fromHandsets, stage.Message{From: m.To, To: m.From, Text: m.Text})
		want["from +"+m.To], want["to +"+m.To] = m.Text, ifDelivered(m.To, "delivered", "failed")
	}
	carrier := script(t, "node", "peers/carrier.js", job{Messages: fromHandsets})
	g := stage.StartGateway(t, carrier.next(t).Text, stage.Settings{Account: "inbound: [{stream_only: true}]"})
	for _, m := range samples {
		m.To = "+" + m.To
		g.Send(m)
	}
	wantSamples(t, carrier)
	for _, e := range g.Events(len(want)) {
		if e.Type == "inbound" {
			got["from "+e.From] += e.Text
		} else {
			got["to "+e.To] += e.State
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
