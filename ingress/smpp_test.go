package ingress_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp"
	"github.com/linxGnu/gosmpp/data"
	"github.com/linxGnu/gosmpp/pdu"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

func TestIndependentClientSubmitsAndGetsItsReceipt(t *testing.T) {
	g := start(t)
	came := make(chan pdu.PDU, 10)
	session := must(gosmpp.NewSession(
		gosmpp.TRXConnector(gosmpp.NonTLSDialer, gosmpp.Auth{SMSC: g.smpp, SystemID: "app", Password: password}),
		gosmpp.Settings{ReadTimeout: patience, OnPDU: func(p pdu.PDU, _ bool) { came <- p }}, 0))
	defer session.Close()

	submit := pdu.NewSubmitSM().(*pdu.SubmitSM)
	submit.RegisteredDelivery = 1
	equal(t, "building and sending the submit", []error{
		submit.SourceAddr.SetAddress("Shop"), submit.DestAddr.SetAddress(recipient),
		submit.Message.SetMessageWithEncoding("привет", data.UCS2), session.Transceiver().Submit(submit),
	}, make([]error, 4))
	id := next(t, came).(*pdu.SubmitSMResp).MessageID
	equal(t, "the text at the carrier", next(t, g.submits).Content.Data, must(data.UCS2.Encode("привет")))

	receipt := next(t, came).(*pdu.DeliverSM)
	equal(t, "the receipt",
		[]any{
			receipt.EsmClass, receipt.SourceAddr.Address(), receipt.DestAddr.Address(),
			receipt.OptionalParameters[pdu.TagReceiptedMessageID].Data, receipt.OptionalParameters[pdu.TagMessageStateOption].Data,
		},
		[]any{byte(4), recipient, "Shop", []byte(id + "\x00"), []byte{2}})
	contains(t, must(receipt.Message.GetMessage()), "id:"+id+" sub:001 dlvrd:001 ")
}

func TestBindDecidesWhatClientMayDo(t *testing.T) {
	g := start(t)
	for _, wrong := range [][2]string{{"app", "guess"}, {"nobody", password}, {"", ""}} {
		c := g.dial()
		equal(t, "a bind as "+wrong[0], c.login(data.BIND_TRANSCEIVER, wrong[0], wrong[1]), data.ESME_RINVPASWD)
		c.awaitClose()
	}
	c := g.dial()
	equal(t, "a bind that is cut short", c.call(data.BIND_RECEIVER, []byte("app")).Status, data.ESME_RINVCMDLEN)
	c.awaitClose()

	c = g.dial()
	equal(t, "a submit before the bind", c.call(data.SUBMIT_SM, shortMessage()).Status, data.ESME_RINVBNDSTS)
	equal(t, "the bind", c.login(data.BIND_RECEIVER, "app", password), data.ESME_ROK)
	equal(t, "a second bind", c.login(data.BIND_TRANSCEIVER, "app", password), data.ESME_RALYBND)
	equal(t, "a receiver's submit", c.call(data.SUBMIT_SM, shortMessage()).Status, data.ESME_RINVBNDSTS)
	g.sentNothing()

	session := g.actors()["/ingress/smpp/"+c.socket.LocalAddr().String()]
	equal(t, "the session in the tree", []string{session.text("kind"), session.text("state")}, []string{"smpp-session", "running"})
	c.close()
	until(t, "the sessions have left the tree", func() bool { return len(g.actors()["/ingress/smpp"].list("children")) == 0 })
}

func TestSubmitReachesCarrierUntouched(t *testing.T) {
	g := start(t)
	c := g.bind(data.BIND_TRANSMITTER)
	tlvs := smpp.AppendTLV(smpp.AppendTLV(smpp.AppendTLV(nil, 0x1401, []byte("b")), 0x1400, nil), 0x1401, []byte("a"))
	for _, content := range []messages.Content{
		{UDH: []byte{2, 0x70, 0}, Data: []byte{0, 0xFF, 0x1B}, TLVs: tlvs, DataCoding: 0xF6, ESMClass: 3, ProtocolID: 0x7F, PriorityFlag: 2, ServiceType: "CMT"},
		{Data: bytes.Repeat([]byte("a"), 254)},
		{Data: bytes.Repeat([]byte("a"), 1530), Payload: true},
	} {
		body := shortMessage(func(m *smpp.ShortMessage) {
			m.Content, m.From, m.To = content, messages.Address{Value: "Caf\xe9"}, messages.Address{Value: "+9991", TON: 2, NPI: 8}
		})
		id := c.send(body)
		got := next(t, g.submits).ShortMessage
		got.Validity, got.RegisteredDelivery = smpp.Time{}, 0 // the gateway's own
		equal(t, "the submit_sm", got.Append(nil), body)
		equal(t, "the sender in a look-up", g.awaitState(id, "delivered").text("from"), "Caf\ufffd")
	}
	equal(t, "the sender in an event", g.api("GET /v1/events", "").list("events")[0].text("from"), "Caf\ufffd")
}

func TestSubmitTimes(t *testing.T) {
	g := start(t)
	c, now := g.bind(data.BIND_TRANSMITTER), messages.At(time.Now())
	for _, validity := range []smpp.Time{{After: time.Hour}, {At: now.Add(time.Hour)}} {
		c.send(shortMessage(func(m *smpp.ShortMessage) { m.Validity = validity }))
		near(t, "the validity at the carrier", next(t, g.submits).Validity.After, time.Hour)
	}
	id := c.send(shortMessage(func(m *smpp.ShortMessage) { m.Schedule.After, m.Validity.After = time.Hour, 3*time.Hour }))
	m := must(g.Message(t.Context(), must(messages.ParseSourceID(id))))
	near(t, "the wait", m.SendAt.Sub(now), time.Hour)
	near(t, "the expiry", m.ExpiresAt.Sub(now), 3*time.Hour)
	g.sentNothing()
}

func TestBadSubmitGetsItsStatusAndKeepsTheLink(t *testing.T) {
	g := start(t)
	c, day := g.bind(data.BIND_TRANSCEIVER), 24*time.Hour
	for i, bad := range []struct {
		status smpp.Status
		change
	}{
		{data.ESME_RINVSRCTON, func(m *smpp.ShortMessage) { m.From.TON = 7 }},
		{data.ESME_RINVSRCNPI, func(m *smpp.ShortMessage) { m.From.NPI = 2 }},
		{data.ESME_RINVSRCADR, func(m *smpp.ShortMessage) { m.From.Value = "TwelveLetter" }},
		{data.ESME_RINVSRCADR, func(m *smpp.ShortMessage) { m.From.Value = strings.Repeat("9", 21) }},
		{data.ESME_RINVDSTTON, func(m *smpp.ShortMessage) { m.To.TON = 7 }},
		{data.ESME_RINVDSTNPI, func(m *smpp.ShortMessage) { m.To.NPI = 255 }},
		{data.ESME_RINVDSTADR, func(m *smpp.ShortMessage) { m.To.Value = "" }},
		{data.ESME_RINVDSTADR, func(m *smpp.ShortMessage) { m.To.Value = "999x" }},
		{data.ESME_RINVDSTADR, func(m *smpp.ShortMessage) { m.To.Value = "0" }}, // no route
		{data.ESME_RINVPRTFLG, func(m *smpp.ShortMessage) { m.Content.PriorityFlag = 4 }},
		{data.ESME_RINVESMCLASS, func(m *smpp.ShortMessage) { m.Content.UDH = []byte{200} }},
		{data.ESME_RINVOPTPARSTREAM, func(m *smpp.ShortMessage) { m.Content.TLVs = []byte{0x14, 0, 0, 9} }},
		{data.ESME_RINVDFTMSGID, func(m *smpp.ShortMessage) { m.DefaultMessageID, m.Content.Data = 1, nil }},
		{data.ESME_RINVEXPIRY, func(m *smpp.ShortMessage) { m.Validity.At = messages.At(time.Now().Add(-time.Minute)) }},
		{data.ESME_RINVEXPIRY, func(m *smpp.ShortMessage) { m.Validity.After, m.Schedule.After = day, day }},
		{data.ESME_RINVEXPIRY, func(m *smpp.ShortMessage) { m.Validity.After = 31 * day }},
		{data.ESME_RINVSCHED, func(m *smpp.ShortMessage) { m.Schedule.After = 400 * day }},
	} {
		if p := c.call(data.SUBMIT_SM, shortMessage(bad.change)); p.Status != bad.status || p.Command != data.SUBMIT_SM_RESP {
			t.Errorf("case %d: got %v %v, want %v", i, p.Command, p.Status, bad.status)
		}
	}
	equal(t, "a submit that is cut short", c.call(data.SUBMIT_SM, shortMessage()[:6]).Status, data.ESME_RINVCMDLEN)
	equal(t, "an unknown command", c.call(0x777, nil).Header, smpp.Header{Command: data.GENERIC_NACK, Status: data.ESME_RINVCMDID, Seq: c.seq})
	c.write(frame(smpp.Header{Command: data.DELIVER_SM_RESP, Seq: 99}, nil))
	c.write(frame(smpp.Header{Command: data.UNBIND_RESP, Seq: 99}, nil))
	c.quiet()
	g.sentNothing()

	c.write(bytes.Repeat([]byte{0x7F}, 16))
	equal(t, "an impossible length", c.expect(data.GENERIC_NACK).Status, data.ESME_RINVCMDLEN)
	c.awaitClose()
}

func TestFullGatewayThrottles(t *testing.T) {
	c := start(t, roomFor(3)).bind(data.BIND_TRANSMITTER)
	c.write(c.requests(5, data.SUBMIT_SM, shortMessage()))
	equal(t, "the answers", c.statuses(5), map[smpp.Status]int{data.ESME_ROK: 3, data.ESME_RTHROTTLED: 2})
}

func TestUnansweredSubmitsAreBounded(t *testing.T) {
	later := func(m *smpp.ShortMessage) { m.Schedule.After = time.Hour }
	large := func(m *smpp.ShortMessage) {
		m.Content.Data, m.Content.TLVs = make([]byte, 1200), smpp.AppendTLV(nil, 0x1400, make([]byte, 2000))
	}
	for room, body := range map[int][]byte{4096: shortMessage(later), 1024: shortMessage(later, large)} {
		g := start(t)
		c := g.bind(data.BIND_TRANSMITTER)
		_, resume := g.store.stall(t)
		c.write(c.requests(room+2, data.SUBMIT_SM, body))
		equal(t, "before the commit", c.statuses(2), map[smpp.Status]int{data.ESME_RTHROTTLED: 2})
		resume()
		equal(t, "after it", c.statuses(room), map[smpp.Status]int{data.ESME_ROK: room})
		c.send(body)
	}
}

func TestSubmitsAreAnsweredBeforeLinkEnds(t *testing.T) {
	t.Parallel()
	answerUnbind := func(c *esme) { c.respond(c.expect(data.UNBIND), data.ESME_ROK) }
	for name, ending := range map[string]struct {
		begin func(*gateway, *esme)
		end   func(*esme)
	}{
		"the client unbinds": {
			func(_ *gateway, c *esme) { c.write(c.requests(1, data.UNBIND, nil)) },
			func(c *esme) { c.expect(data.UNBIND_RESP) },
		},
		"the client closes its half":    {func(_ *gateway, c *esme) { _ = c.socket.CloseWrite() }, func(*esme) {}},
		"the gateway shuts down":        {func(g *gateway, _ *esme) { go g.shutdown() }, answerUnbind},
		"the listener fails":            {func(g *gateway, _ *esme) { g.Restart("/ingress/smpp") }, answerUnbind},
		"the session fails":             {func(g *gateway, c *esme) { g.Restart("/ingress/smpp/" + c.socket.LocalAddr().String()) }, answerUnbind},
		"the client ignores the unbind": {func(g *gateway, _ *esme) { go g.shutdown() }, func(c *esme) { c.expect(data.UNBIND) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := start(t)
			c := g.bind(data.BIND_TRANSCEIVER)
			waiting, resume := g.store.stall(t)
			c.write(c.requests(3, data.SUBMIT_SM, shortMessage()))
			next(t, waiting)
			ending.begin(g, c)
			time.AfterFunc(50*time.Millisecond, resume) // a slow commit, which a hasty server would not wait for
			for range 3 {
				equal(t, "a submit's status", c.expect(data.SUBMIT_SM_RESP).Status, data.ESME_ROK)
			}
			ending.end(c)
			c.awaitClose()
		})
	}
}

// roomy is a time-out that a test waits for, and that a good client must also meet on a busy machine.
const roomy = 3 * time.Second

func TestClientThatDoesNotBindIsClosed(t *testing.T) {
	t.Parallel()
	g := start(t, func(s *settings) { s.smpp.BindTimeout = roomy })
	good := g.bind(data.BIND_TRANSMITTER)
	g.dial().awaitClose()
	good.send(shortMessage())

	chatty := start(t, func(s *settings) { s.smpp.BindTimeout = time.Hour }).dial()
	chatty.write(chatty.requests(17, data.ENQUIRE_LINK, nil))
	chatty.statuses(16)
	chatty.awaitClose()
}

func TestSilentClientIsAskedAndThenClosed(t *testing.T) {
	t.Parallel()
	c := start(t, func(s *settings) { s.smpp.IdleTimeout = roomy }).bind(data.BIND_RECEIVER)
	for range 2 {
		c.respond(c.expect(data.ENQUIRE_LINK), data.ESME_ROK)
	}
	c.expect(data.ENQUIRE_LINK)
	c.awaitClose()
}

func TestClientThatStallsInsideAPDUIsClosed(t *testing.T) {
	t.Parallel()
	g := start(t, func(s *settings) { s.smpp.ResponseTimeout = roomy })
	good, halfway := g.bind(data.BIND_TRANSMITTER), g.bind(data.BIND_TRANSMITTER)
	halfway.write(halfway.requests(1, data.SUBMIT_SM, shortMessage())[:20])
	halfway.awaitClose()
	good.send(shortMessage())
}

// No time-out is in reach here: a full TCP window can hold back half a PDU, which would end the link for another reason.
func TestClientThatDoesNotReadIsClosed(t *testing.T) {
	g := start(t, func(s *settings) { s.smpp.ResponseTimeout = time.Hour })
	good, deaf := g.bind(data.BIND_TRANSMITTER), g.bind(data.BIND_TRANSMITTER)
	questions := deaf.requests(10_000, data.ENQUIRE_LINK, nil)
	for range 1000 {
		if _, err := deaf.socket.Write(questions); err != nil {
			break
		}
	}
	until(t, "the deaf client is dropped", func() bool { return strings.Contains(g.log.String(), "the peer is not reading") })
	good.send(shortMessage())
}

func TestSubmitAfterOurUnbindIsThrottled(t *testing.T) {
	g := start(t)
	c := g.bind(data.BIND_TRANSMITTER)
	g.Restart("/ingress/smpp")
	unbind := c.expect(data.UNBIND)
	equal(t, "the status", c.call(data.SUBMIT_SM, shortMessage()).Status, data.ESME_RTHROTTLED)
	c.respond(unbind, data.ESME_ROK)
	c.awaitClose()
	g.sentNothing()
}

func TestAnOpenBindFollowsItsAccount(t *testing.T) {
	g := start(t, func(s *settings) { s.smpp.ResponseTimeout = 2 * time.Second })
	c, changed := g.bind(data.BIND_TRANSMITTER), *g.Accounts().Find("app")
	changed.DenyTLVs = true
	g.Accounts().Update([]accounts.Account{changed})
	until(t, "its TLVs are dropped", func() bool {
		c.send(shortMessage(func(m *smpp.ShortMessage) { m.Content.TLVs = smpp.AppendTLV(nil, 0x1400, []byte{1}) }))
		return len(next(t, g.submits).Content.TLVs) == 0
	})
}
