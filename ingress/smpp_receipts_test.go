package ingress_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/providers/simulator"
)

func TestRegisteredDeliveryChoosesReceipts(t *testing.T) {
	g := start(t, answering(simulator.Verdict{NoReceipt: true}))
	c := g.bind(data.BIND_TRANSCEIVER)
	for _, story := range []struct {
		flags byte
		end   messages.State
		want  string
	}{
		{0, messages.Delivered, ""},
		{0, messages.Failed, ""},
		{2, messages.Delivered, ""},
		{3, messages.Failed, ""},
		{1, messages.Delivered, "DELIVRD"},
		{1, messages.Failed, "UNDELIV"},
		{2, messages.Expired, "EXPIRED"},
		{3, messages.Delivered, "DELIVRD"},
		{0x10, messages.Delivered, "ENROUTE"},
		{0x11, messages.Delivered, "ENROUTE DELIVRD"},
	} {
		id := c.send(shortMessage(registered(story.flags)))
		submit := next(t, g.submits)
		g.awaitState(id, "sent")
		g.carrier.SendReceipt(submit, messages.Sent, "")
		g.carrier.SendReceipt(submit, story.end, "")
		g.awaitState(id, story.end.String())
		for word := range strings.FieldsSeq(story.want) {
			p, about := c.receipt()
			equal(t, "the receipt's id", about, id)
			contains(t, string(p.Body), "stat:"+word)
			c.respond(p, data.ESME_ROK)
		}
	}
	c.quiet()
}

// owing has a transmitter send n messages, and waits until their receipts are due.
func (g *gateway) owing(n int) (ids []string) {
	g.t.Helper()
	c := g.bind(data.BIND_TRANSMITTER)
	for range n {
		ids = append(ids, g.awaitState(c.send(shortMessage(registered(1))), "delivered").text("id"))
	}
	c.quiet()
	return ids
}

func TestReceiptsWaitForReceiverAndKeepToItsWindow(t *testing.T) {
	g := start(t, func(s *settings) { s.smpp.Window = 2 })
	stranger := g.dial()
	equal(t, "another account's bind", stranger.login(data.BIND_RECEIVER, "other", password), data.ESME_ROK)
	ids := g.owing(4)
	c := g.bind(data.BIND_RECEIVER)
	for ; len(ids) > 0; ids = ids[2:] {
		first, one := c.receipt()
		second, two := c.receipt()
		equal(t, "a windowful", []string{one, two}, ids[:2])
		c.quiet()
		c.respond(second, data.ESME_ROK)
		c.respond(first, data.ESME_ROK)
	}
	stranger.quiet()
}

func TestReceiptIsRepeatedUntilAcknowledged(t *testing.T) {
	t.Parallel()
	nack := func(c *esme, p smpp.PDU) { c.write(frame(smpp.Header{Command: data.GENERIC_NACK, Seq: p.Seq}, nil)) }
	for name, setback := range map[string]func(*gateway, *esme, smpp.PDU) *esme{
		"an error status": func(_ *gateway, c *esme, p smpp.PDU) *esme { c.respond(p, data.ESME_RX_T_APPN); return c },
		"a generic_nack":  func(_ *gateway, c *esme, p smpp.PDU) *esme { nack(c, p); return c },
		"no answer":       func(_ *gateway, c *esme, _ smpp.PDU) *esme { return c },
		"a closed link":   func(g *gateway, c *esme, _ smpp.PDU) *esme { c.close(); return g.bind(data.BIND_RECEIVER) },
		"no answer, with another bind at hand": func(g *gateway, _ *esme, _ smpp.PDU) *esme {
			return g.bind(data.BIND_RECEIVER)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := start(t, func(s *settings) { s.smpp.ResponseTimeout = time.Second })
			id, c := g.owing(1)[0], g.bind(data.BIND_RECEIVER)
			p, _ := c.receipt()
			c = setback(g, c, p)
			p, again := c.receipt()
			equal(t, "the repeat", again, id)
			c.respond(p, data.ESME_ROK)
			until(t, "the outbox is empty", func() bool {
				for queue, depth := range must(g.store.Depths(t.Context())) {
					if queue.Parse().Kind == messages.DeliverQueue && depth > 0 {
						return false
					}
				}
				return true
			})
		})
	}
}

func TestBusyTransceiverGetsEveryReceiptOnce(t *testing.T) {
	const n = 1000
	c := start(t).bind(data.BIND_TRANSCEIVER)
	c.write(c.requests(n, data.SUBMIT_SM, shortMessage(registered(1))))
	var issued, reported []string
	for range n {
		issued = append(issued, c.response().MessageID())
	}
	for range n {
		p, id := c.receipt()
		reported = append(reported, id)
		c.respond(p, data.ESME_ROK)
	}
	c.quiet()
	equal(t, "the receipts", slices.Sorted(slices.Values(reported)), slices.Sorted(slices.Values(issued)))
}
