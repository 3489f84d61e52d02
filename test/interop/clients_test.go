package interop_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

const (
	ourNumber = "99900000900"
	failing   = "99900000101" // the one number that carriers report undelivered
)

var samples = []stage.Message{
	{From: ourNumber, To: "99900000100", Text: stage.Plain},
	{From: ourNumber, To: failing, Text: stage.Plain},
	{From: ourNumber, To: "99900000102", Text: stage.Unicode},
	{From: ourNumber, To: "99900000103", Text: stage.Long},
	{From: ourNumber, To: "99900000104", Text: stage.LongUnicode},
}

// replies are what handsets send to a client, by their number.
var replies = map[string]string{"99900000100": "STOP please", "99900000102": stage.Unicode}

func ifDelivered[T any](number string, delivered, failed T) T {
	if strings.TrimPrefix(number, "+") == failing {
		return failed
	}
	return delivered
}

// clientScene is a gateway with a simulated carrier, ready for somebody else's client.
type clientScene struct {
	job
	carrier stage.Carrier
	gateway *stage.Gateway
	submits reports
}

func newClientScene(t *testing.T) *clientScene {
	s := &clientScene{submits: newReports()}
	s.carrier = stage.StartCarrier(t, simulator.Options{OnSubmit: func(m *simulator.Submit) simulator.Verdict {
		s.submits <- report{Number: m.To.Value, Text: text.Decode(m.Content.Alphabet, m.Content.Data), Part: partNumber(&m.Content)}
		return simulator.Verdict{State: ifDelivered(m.To.Value, messages.Delivered, messages.Failed)}
	}})
	s.gateway = stage.StartGateway(t, s.carrier.Addr(), stage.Settings{Account: `inbound: [{numbers: ["` + ourNumber + `"]}]`})
	s.job = job{s.gateway.SMPP, stage.Account, stage.Password, samples}
	return s
}

func partNumber(c *messages.Content) int {
	for tag, value := range smpp.TLVs(c.TLVs) {
		if tag == data.OPT_PAR_SAR_SEG_SNUM {
			return int(value[0])
		}
	}
	if len(c.UDH) > 0 {
		return int(c.UDH[len(c.UDH)-1])
	}
	return 1
}

// wantSamples reads a carrier's submits until they add up to the samples' length, and checks each handset's text.
func wantSamples(t *testing.T, submits reports) {
	t.Helper()
	var parts []report
	want, got, missing := map[string]string{}, map[string]string{}, 0
	for _, m := range samples {
		want[m.To], missing = m.Text, missing+len(m.Text)
	}
	for missing > 0 {
		part := submits.next(t)
		parts, missing = append(parts, part), missing-len(part.Text)
	}
	slices.SortFunc(parts, func(a, b report) int { return a.Part - b.Part })
	for _, part := range parts {
		got[part.Number] += part.Text
	}
	if !maps.Equal(got, want) {
		t.Errorf("handsets got %q\nwant %q", got, want)
	}
}

// wantReceipts checks that each of the client's submits is accepted, and gets the right receipt under the same id.
func wantReceipts(t *testing.T, client reports, submits int) {
	t.Helper()
	seen := map[string]map[string]report{"accepted": {}, "receipt": {}}
	for range 2 * submits {
		r := client.next(t)
		seen[r.Kind][r.ID] = r
	}
	if len(seen["accepted"]) != submits {
		t.Errorf("%d ids for %d submits", len(seen["accepted"]), submits)
	}
	for id, accepted := range seen["accepted"] {
		r, stat := seen["receipt"][id], ifDelivered(accepted.Number, " stat:DELIVRD ", " stat:UNDELIV ")
		if r.Number != accepted.Number || !strings.HasPrefix(r.Text, "id:"+id+" ") || !strings.Contains(r.Text, stat) {
			t.Errorf("%+v has the receipt %+v", accepted, r)
		}
	}
}

func (s *clientScene) wantReplies(t *testing.T, client reports, replies map[string]string) {
	t.Helper()
	for from, words := range replies {
		stage.Check(t, s.carrier.SendInbound(simulator.Inbound{
			From: messages.Address{Value: from, TON: 1, NPI: 1}, To: messages.Address{Value: ourNumber, TON: 1, NPI: 1}, Text: words,
		}))
		if r := client.next(t); r.Kind != "inbound" || r.Number != from || r.Text != words {
			t.Errorf("got %+v, want %q from %s", r, words, from)
		}
	}
}

func (s *clientScene) check(t *testing.T, client reports, submits int) {
	t.Helper()
	wantReceipts(t, client, submits)
	wantSamples(t, s.submits)
	s.wantReplies(t, client, replies)
}

// inParts is how many submits the samples make, from a client that splits the two long ones in three.
const inParts = 9

func TestNetSMPPAsClient(t *testing.T) {
	need(t, "apt-get install libnet-smpp-perl", "perl", "-MNet::SMPP", "-MJSON::PP", "-e", "1")
	s := newClientScene(t)
	s.check(t, script(t, "perl", "peers/client.pl", s.job), inParts)
}

func TestNodeSMPPAsClient(t *testing.T) {
	needNode(t)
	s := newClientScene(t)
	s.check(t, script(t, "node", "peers/client.js", s.job), len(samples))
}
