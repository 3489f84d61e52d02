package ingress_test

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"
	"github.com/linxGnu/gosmpp/pdu"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/inbound"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/providers/simulator"
)

func appIs(apply func(*accounts.Account)) func(*settings) {
	return func(s *settings) { apply(&s.Accounts[0]) }
}

func inAnHour(m *smpp.ShortMessage) { m.Schedule.After = time.Hour }

func (c *esme) query(id string) smpp.PDU {
	c.t.Helper()
	return c.call(data.QUERY_SM, []byte(id+"\x00\x05\x00Shop\x00"))
}

func cancelBody(id, to string) []byte {
	return []byte("\x00" + id + "\x00\x00\x00\x00\x01\x01" + to + "\x00")
}

func replaceBody(id string, schedule time.Duration, userData string) []byte {
	b := smpp.Time{After: schedule}.Append([]byte(id + "\x00\x05\x00Shop\x00"))
	return append(append(b, 0, 0, 1, 0, byte(len(userData))), userData...)
}

// byGosmpp reads an answer with a parser that is not ours.
func byGosmpp[T pdu.PDU](p smpp.PDU) T {
	return must(pdu.Parse(bytes.NewReader(frame(p.Header, p.Body)))).(T)
}

func (c *esme) nextReceipt() messages.Receipt {
	c.t.Helper()
	p := c.expect(data.DELIVER_SM)
	c.respond(p, data.ESME_ROK)
	return must(smpp.ParseReceipt(p))
}

func TestQueryAndCancel(t *testing.T) {
	g := start(t, appIs(func(a *accounts.Account) { a.IDFormat = messages.DecimalID }))
	c, other := g.bind(data.BIND_TRANSCEIVER), g.dial()
	other.login(data.BIND_TRANSMITTER, "other", password)
	id := c.send(shortMessage(inAnHour, registered(1)))
	equal(t, "a decimal id: "+id, regexp.MustCompile(`^\d{1,10}$`).MatchString(id), true)

	waiting := byGosmpp[*pdu.QuerySMResp](c.query(id))
	equal(t, "while it waits", []any{waiting.MessageID, waiting.FinalDate, waiting.MessageState}, []any{id, "", byte(data.SM_STATE_EN_ROUTE)})
	equal(t, "another account's query", other.query(id).Status, data.ESME_RINVMSGID)
	equal(t, "another account's cancel", other.call(data.CANCEL_SM, cancelBody(id, "")).Status, data.ESME_RINVMSGID)
	equal(t, "a receiver's query", g.bind(data.BIND_RECEIVER).unbound(id), data.ESME_RINVBNDSTS)
	equal(t, "a cancel for another recipient", c.call(data.CANCEL_SM, cancelBody(id, "9991")).Status, data.ESME_RCANCELFAIL)
	equal(t, "a cancel with no id", c.call(data.CANCEL_SM, cancelBody("", recipient)).Status, data.ESME_RCANCELFAIL)
	equal(t, "a cut query", c.call(data.QUERY_SM, []byte(id)).Status, data.ESME_RINVCMDLEN)

	equal(t, "the cancel", c.call(data.CANCEL_SM, cancelBody(id, recipient)).Status, data.ESME_ROK)
	equal(t, "the receipt's id", c.nextReceipt().CarrierID, id)
	gone := byGosmpp[*pdu.QuerySMResp](c.query("00" + id))
	equal(t, "afterwards", []any{len(gone.FinalDate), gone.MessageState}, []any{16, byte(data.SM_STATE_DELETED)})
	equal(t, "a second cancel", c.call(data.CANCEL_SM, cancelBody(id, "")).Status, data.ESME_RCANCELFAIL)
	g.sentNothing()
}

// unbound queries, and leaves.
func (c *esme) unbound(id string) smpp.Status {
	status := c.query(id).Status
	c.call(data.UNBIND, nil)
	return status
}

func TestReplace(t *testing.T) {
	g := start(t)
	c := g.bind(data.BIND_TRANSCEIVER)
	id := c.send(shortMessage(inAnHour, func(m *smpp.ShortMessage) { m.Content.DataCoding, m.Content.UDH = 4, []byte("\x02\x70\x00") }))
	equal(t, "text without its header", c.call(data.REPLACE_SM, replaceBody(id, 0, "new")).Status, data.ESME_RINVESMCLASS)
	equal(t, "new text", c.call(data.REPLACE_SM, replaceBody(id, 0, "\x02\x71\x00new")).Status, data.ESME_ROK)
	g.sentNothing()
	equal(t, "a new time", c.call(data.REPLACE_SM, replaceBody(id, time.Second, "")).Status, data.ESME_ROK)
	got := next(t, g.submits).Content
	equal(t, "at the carrier", []any{got.DataCoding, string(got.UDH), string(got.Data)}, []any{byte(4), "\x02\x71\x00", "new"})
	equal(t, "the receipt that the replace_sm asked for", c.nextReceipt().CarrierID, id)
	equal(t, "too late", c.call(data.REPLACE_SM, replaceBody(id, 0, "late")).Status, data.ESME_RREPLACEFAIL)
}

func TestErrandsAreBoundedAndDoNotHoldUpTheLink(t *testing.T) {
	g := start(t)
	c := g.bind(data.BIND_TRANSMITTER)
	id := c.send(shortMessage(inAnHour))
	waiting, resume := g.store.stall(t)
	c.write(c.requests(1, data.CANCEL_SM, cancelBody(id, "")))
	next(t, waiting)
	c.write(c.requests(300, data.CANCEL_SM, cancelBody(id, "")))
	equal(t, "beyond the bound", c.statuses(44), map[smpp.Status]int{data.ESME_RTHROTTLED: 44})
	c.quiet()
	resume()
	equal(t, "the rest", c.statuses(257), map[smpp.Status]int{data.ESME_ROK: 1, data.ESME_RCANCELFAIL: 256})
}

func multiBody(destinations ...string) []byte {
	b := append([]byte("\x00\x05\x00Shop\x00"), byte(len(destinations)))
	for _, to := range destinations {
		if to[0] > 2 {
			b = append(b, 1, 1, 1)
		}
		b = append(append(b, to...), 0)
	}
	return append(b, "\x00\x00\x00\x00\x00\x01\x00\x00\x00\x02hi"...)
}

func TestSubmitMulti(t *testing.T) {
	for _, format := range []messages.IDFormat{0, messages.HexID} {
		g := start(t, appIs(func(a *accounts.Account) { a.IDFormat = format }))
		c := g.bind(data.BIND_TRANSCEIVER)
		answer := byGosmpp[*pdu.SubmitMultiResp](c.call(data.SUBMIT_MULTI, multiBody("0001", "9991", "nobody", "9992", "0002", "9993")))
		var refused, reported []string
		for _, u := range answer.UnsuccessSMEs.Get() {
			refused = append(refused, u.Address.Address())
			equal(t, "the status of "+u.Address.Address(), u.ErrorStatusCode(), data.ESME_RINVDSTADR)
		}
		equal(t, "the refused", refused, []string{"nobody", "0001", "0002"})
		for range 3 {
			r := c.nextReceipt()
			reported = append(reported, r.To)
			equal(t, "the id in the receipt from "+r.To, r.CarrierID, answer.MessageID)
		}
		equal(t, "the receipts", slices.Sorted(slices.Values(reported)), []string{"9991", "9992", "9993"})
		equal(t, "a query", c.query(answer.MessageID).Status, data.ESME_RQUERYFAIL)
		for status, body := range map[smpp.Status][]byte{
			data.ESME_RINVDSTADR: multiBody("0001", "nobody"), data.ESME_RCNTSUBDL: multiBody("9991", "\x02friends"),
			data.ESME_RINVNUMDESTS: multiBody(), data.ESME_RINVCMDLEN: multiBody("9991", "9992")[:20],
		} {
			equal(t, "a refusal", c.call(data.SUBMIT_MULTI, body).Status, status)
		}
	}
}

func TestDataSMLeavesAsAShortMessage(t *testing.T) {
	g := start(t)
	c := g.bind(data.BIND_TRANSCEIVER)
	answer := c.call(data.DATA_SM, shortMessage(registered(1), func(m *smpp.ShortMessage) { m.DataSM = true }))
	equal(t, "the answer", answer.Command, data.DATA_SM_RESP)
	got := next(t, g.submits).Content
	equal(t, "at the carrier", []any{string(got.Data), got.Payload}, []any{"hello", false})
	equal(t, "the receipt's id", c.nextReceipt().CarrierID, answer.MessageID())
}

func TestVersion33GetsHexIDsAndNoTLVs(t *testing.T) {
	c := start(t).dial()
	bound := c.call(data.BIND_TRANSCEIVER, (&smpp.Bind{SystemID: "app", Password: password, Version: 0x33}).Append(nil))
	equal(t, "the bind's answer", string(bound.Body), "baton\x00")
	id := c.send(shortMessage(registered(1)))
	equal(t, "a hex id: "+id, regexp.MustCompile(`^[0-9a-f]{1,8}$`).MatchString(id), true)
	receipt := must(smpp.ParseShortMessage(c.expect(data.DELIVER_SM))).Content
	contains(t, string(receipt.Data), "id:"+id+" ")
	equal(t, "its TLVs", len(receipt.TLVs), 0)
}

func TestMaxBinds(t *testing.T) {
	g := start(t, appIs(func(a *accounts.Account) { a.MaxBinds = 2 }))
	first, second := g.bind(data.BIND_TRANSMITTER), g.bind(data.BIND_RECEIVER)
	equal(t, "a third", g.dial().login(data.BIND_TRANSMITTER, "app", password), data.ESME_RBINDFAIL)
	first.call(data.UNBIND, nil)
	g.bind(data.BIND_TRANSMITTER)
	second.close()
	until(t, "a dropped link frees its place", func() bool { return g.dial().login(data.BIND_RECEIVER, "app", password) == data.ESME_ROK })
}

func TestAccountSettingsShapeASubmit(t *testing.T) {
	g := start(t, appIs(func(a *accounts.Account) {
		a.Charset, a.DenyTLVs, a.DefaultSender, a.Transliterate = text.CharsetLatin1, true, "Bakery", true
	}))
	c := g.bind(data.BIND_TRANSMITTER)
	c.send(shortMessage(func(m *smpp.ShortMessage) {
		m.From, m.Content.Data, m.Content.TLVs = messages.Address{}, []byte("caf\xe9"), smpp.AppendTLV(nil, 0x1400, []byte("x"))
	}))
	got := next(t, g.submits)
	equal(t, "at the carrier", []any{got.From.Value, string(got.Content.Data), len(got.Content.TLVs)}, []any{"Bakery", "caf\x05", 0})

	c.send(shortMessage(func(m *smpp.ShortMessage) {
		m.Content.DataCoding, m.Content.Data = 8, text.EncodeUCS2(strings.Repeat("it’s ", 20))
	}))
	equal(t, "transliterated", string(next(t, g.submits).Content.Data), strings.Repeat("it's ", 20))
}

func TestInboundMessageReachesABindInItsCharset(t *testing.T) {
	g := start(t, appIs(func(a *accounts.Account) { a.Charset = text.CharsetLatin1 }), func(s *settings) {
		s.Inbound = []inbound.Rule{{Account: "app", Return: messages.Return{Via: messages.ViaSMPP}}}
	})
	in := simulator.Inbound{From: messages.Address{Value: recipient, TON: 1, NPI: 1}, To: messages.Address{Value: "9990"}, Text: "café"}
	equal(t, "sending it", g.carrier.SendInbound(in), nil)
	got := must(smpp.ParseShortMessage(g.bind(data.BIND_RECEIVER).expect(data.DELIVER_SM)))
	equal(t, "the deliver_sm", []any{got.From, got.To, got.Content.ESMClass, string(got.Content.Data)}, []any{in.From, in.To, byte(0), "caf\xe9"})
}

func TestGuessesOverManyLinksAreThrottled(t *testing.T) {
	g := start(t)
	var links []*esme
	for i := range 30 {
		c := g.dial()
		c.write(c.requests(1, data.BIND_TRANSMITTER, (&smpp.Bind{SystemID: "other", Password: strconv.Itoa(i)}).Append(nil)))
		links = append(links, c)
	}
	g.bind(data.BIND_TRANSMITTER)
	counts := map[smpp.Status]int{}
	for _, c := range links {
		counts[c.response().Status]++
	}
	if wrong := counts[data.ESME_RINVPASWD]; wrong < 10 || wrong > 20 || wrong+counts[data.ESME_RTHROTTLED] != len(links) {
		t.Errorf("the answers: %v", counts)
	}
}
