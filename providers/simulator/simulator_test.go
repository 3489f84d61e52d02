package simulator_test

import (
	"context"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"
	"go.uber.org/goleak"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/providers/simulator"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	options = simulator.Options
	verdict = simulator.Verdict
)

func start(t testing.TB, o options) *simulator.Carrier {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	c := simulator.Start(listener, o)
	t.Cleanup(c.Close)
	return c
}

func await(t *testing.T, c *simulator.Carrier, done func(simulator.Counters) bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	if err := c.Await(ctx, done); err != nil {
		t.Fatalf("%v with %+v", err, c.Counters())
	}
}

// client takes one PDU at a time.
type client struct {
	*smpp.Conn
	t    testing.TB
	read []smpp.PDU
}

func dial(t testing.TB, c *simulator.Carrier) *client {
	socket, err := net.Dial("tcp", c.Addr())
	if err != nil {
		t.Fatal(err)
	}
	conn := smpp.NewConn(socket, smpp.Limits{})
	watchdog := time.AfterFunc(30*time.Second, conn.Close)
	t.Cleanup(func() {
		watchdog.Stop()
		conn.Close()
	})
	return &client{Conn: conn, t: t}
}

func bind(t testing.TB, c *simulator.Carrier, mode smpp.Command, systemID string) *client {
	cl := dial(t, c)
	if err := cl.Bind(t.Context(), mode, smpp.Bind{SystemID: systemID}); err != nil {
		t.Fatal(err)
	}
	return cl
}

func connect(t testing.TB, o options) (*simulator.Carrier, *client) {
	c := start(t, o)
	return c, bind(t, c, data.BIND_TRANSCEIVER, "gw")
}

func (c *client) submit(registered byte) {
	m := smpp.ShortMessage{To: messages.Address{Value: "99900000101"}, Content: messages.TextContent("hello"), RegisteredDelivery: registered}
	c.Request(data.SUBMIT_SM, m.Append(make([]byte, 0, 64)))
}

func (c *client) next() smpp.PDU {
	if len(c.read) == 0 {
		var err error
		if c.read, err = c.Read(); err != nil {
			c.t.Fatal(err)
		}
	}
	p := c.read[0]
	c.read = c.read[1:]
	return p
}

func (c *client) answer(want smpp.Status) string {
	c.t.Helper()
	p := c.next()
	if p.Command != data.SUBMIT_SM_RESP || p.Status != want {
		c.t.Fatalf("got %+v, want an answer with %v", p.Header, want)
	}
	return p.MessageID()
}

func (c *client) receipt(id string, state messages.State) smpp.Header {
	c.t.Helper()
	p := c.next()
	if r, err := smpp.ParseReceipt(p); err != nil || r.CarrierID != id || r.State != state || r.To != "99900000101" {
		c.t.Fatalf("got %+v in %v, %v; want %s %v", r, p.Command, err, id, state)
	}
	return p.Header
}

// drain returns all that the carrier sends before it answers an enquire_link.
func (c *client) drain() (pdus []smpp.PDU) {
	c.Request(data.ENQUIRE_LINK, nil)
	for p := c.next(); p.Command != data.ENQUIRE_LINK_RESP; p = c.next() {
		pdus = append(pdus, p)
	}
	return pdus
}

func (c *client) wantNothing() {
	c.t.Helper()
	if pdus := c.drain(); len(pdus) > 0 {
		c.t.Fatalf("got %v", pdus)
	}
}

func (c *client) wantClosed() {
	c.t.Helper()
	if pdus, err := c.Read(); err == nil || len(c.read) > 0 {
		c.t.Fatalf("got %v and %v", c.read, pdus)
	}
}

func TestByDefaultEverythingIsDelivered(t *testing.T) {
	c, gw := connect(t, options{})
	gw.submit(1)
	gw.Respond(gw.receipt(gw.answer(0), messages.Delivered), 0)
	for _, noReceipt := range []byte{0, 2} {
		gw.submit(noReceipt)
		gw.answer(0)
	}
	gw.wantNothing()
	gw.Request(data.UNBIND, nil)
	gw.next()
	gw.wantClosed()
	if got, want := c.Counters(), (simulator.Counters{MostBound: 1, Binds: 1, Unbinds: 1, Submits: 3, Accepted: 3, Receipts: 1, Acknowledged: 1}); got != want {
		t.Errorf("counted %+v", got)
	}
}

func TestBindsAreJudged(t *testing.T) {
	c := start(t, options{SystemID: "gw", Password: "pw"})
	try := func(systemID, password string, want smpp.Status) {
		t.Helper()
		err := dial(t, c).Bind(t.Context(), data.BIND_TRANSCEIVER, smpp.Bind{SystemID: systemID, Password: password})
		if (err == nil) != (want == 0) || err != nil && smpp.StatusOf(err) != want {
			t.Errorf("%s/%s: %v, want %v", systemID, password, err, want)
		}
	}
	try("other", "pw", data.ESME_RINVSYSID)
	try("gw", "nope", data.ESME_RINVPASWD)
	c.RefuseBinds(data.ESME_RALYBND)
	try("gw", "pw", data.ESME_RALYBND)
	c.RefuseBinds(data.ESME_ROK)
	try("gw", "pw", data.ESME_ROK)
}

func TestSubmitsNeedABindAndAWholeBody(t *testing.T) {
	c, gw := connect(t, options{})
	gw.Request(data.SUBMIT_SM, []byte("a"))
	gw.answer(data.ESME_RINVCMDLEN)
	for _, other := range []*client{dial(t, c), bind(t, c, data.BIND_RECEIVER, "gw")} {
		other.submit(0)
		other.answer(data.ESME_RINVBNDSTS)
	}
}

func TestAReceiptFollowsItsAccountUntilAcknowledged(t *testing.T) {
	c, gw := connect(t, options{})
	gw.submit(1)
	id := gw.answer(0)
	gw.receipt(id, messages.Delivered)
	c.DropLinks()
	gw.wantClosed()

	bind(t, c, data.BIND_TRANSCEIVER, "other").wantNothing()
	bind(t, c, data.BIND_TRANSMITTER, "gw").wantNothing()
	rx := bind(t, c, data.BIND_RECEIVER, "gw")
	rx.Respond(rx.receipt(id, messages.Delivered), data.ESME_RX_T_APPN)
	rx.Respond(rx.receipt(id, messages.Delivered), data.ESME_ROK)
	await(t, c, func(n simulator.Counters) bool { return n.Receipts == 3 && n.Acknowledged == 1 && n.Backlog == 0 })
}

func TestAReceiptIsAbandonedInTheEnd(t *testing.T) {
	c, gw := connect(t, options{})
	gw.submit(1)
	id := gw.answer(0)
	for range 100 {
		gw.receipt(id, messages.Delivered)
		c.DropLinks()
		gw = bind(t, c, data.BIND_RECEIVER, "gw")
	}
	await(t, c, func(n simulator.Counters) bool { return n.Receipts == 100 && n.Abandoned == 1 && n.Backlog == 0 })
}

func TestReceiptsWaitForRoomAndAFullBacklogThrottles(t *testing.T) {
	c, gw := connect(t, options{Backlog: 1001})
	for range 1002 {
		gw.submit(1)
	}
	pdus := gw.drain()
	if n := c.Counters(); n.Accepted != 1001 || n.Receipts != 1000 || pdus[len(pdus)-1].Status != data.ESME_RTHROTTLED {
		t.Fatalf("counted %+v", n)
	}
	gw.Respond(pdus[1].Header, 0)
	gw.receipt(pdus[2000].MessageID(), messages.Delivered)
	gw.submit(0)
	gw.answer(0)
}

func TestSharesAreSeeded(t *testing.T) {
	run := func(seed uint64) (fates []string) {
		_, gw := connect(t, options{Throttled: 0.1, Refused: 0.2, Unanswered: 0.3, Undelivered: 0.15, Seed: seed})
		for range 1000 {
			gw.submit(1)
		}
		for _, p := range gw.drain() {
			if r, err := smpp.ParseReceipt(p); err == nil {
				fates = append(fates, r.State.String())
			} else {
				fates = append(fates, p.Status.String())
			}
		}
		return fates
	}
	fates, counts := run(1), map[string]int{}
	for _, fate := range fates {
		counts[fate]++
	}
	for fate, want := range map[string]int{"ESME_RTHROTTLED": 100, "ESME_RINVDSTADR": 200, "ESME_ROK": 400, "failed": 150, "delivered": 250} {
		if got := counts[fate]; got < want-45 || got > want+45 {
			t.Errorf("%d %s, want about %d", got, fate, want)
		}
	}
	if !slices.Equal(fates, run(1)) || slices.Equal(fates, run(2)) {
		t.Error("the seed does not decide the fates")
	}
}

func TestDelaysKeepTheOrder(t *testing.T) {
	const delay = 20 * time.Millisecond
	_, gw := connect(t, options{Latency: delay, ReceiptDelay: delay})
	for range 2 {
		began := time.Now()
		gw.submit(0)
		gw.submit(1)
		gw.answer(0)
		answered := time.Since(began)
		gw.receipt(gw.answer(0), messages.Delivered)
		if reported := time.Since(began); answered < delay || reported < 2*delay {
			t.Errorf("answered after %v, reported after %v", answered, reported)
		}
	}
}

func TestEveryNthSubmitDropsTheLink(t *testing.T) {
	c, gw := connect(t, options{DropEvery: 3})
	for range 2 {
		for range 2 {
			gw.submit(0)
			gw.answer(0)
		}
		gw.submit(0)
		gw.wantClosed()
		gw = bind(t, c, data.BIND_TRANSCEIVER, "gw")
	}
}

func TestTheHookDecides(t *testing.T) {
	held := make(chan *simulator.Submit, 1)
	c, gw := connect(t, options{ReceiptFirst: true, OnSubmit: func(s *simulator.Submit) verdict {
		if s.N == 5 {
			held <- s
		}
		planned := s.Planned
		planned.ID = "early"
		return []verdict{{Status: 0x45}, {ID: "a", State: messages.Expired}, {NoReceipt: true}, planned, {NoAnswer: true, ID: "late"}}[s.N-1]
	}})
	for range 5 {
		gw.submit(1)
	}
	gw.answer(0x45)
	gw.answer(0)
	gw.receipt("a", messages.Expired)
	gw.answer(0)
	gw.receipt("early", messages.Delivered)
	gw.answer(0)
	gw.wantNothing()

	s := <-held
	if string(s.Content.Data) != "hello" || s.SystemID != "gw" {
		t.Errorf("the hook saw %+v", s)
	}
	c.SendReceipt(s, messages.Sent, "")
	gw.receipt("late", messages.Sent)
	c.Answer(s, verdict{State: messages.Failed})
	gw.receipt(gw.answer(0), messages.Failed)
}

// BenchmarkCycle is a submit, its answer, its receipt and the acknowledgement, with 100 under way.
func BenchmarkCycle(b *testing.B) {
	_, gw := connect(b, options{})
	for range 100 {
		gw.submit(1)
	}
	for b.Loop() {
		gw.next()
		gw.Respond(gw.next().Header, 0)
		gw.submit(1)
	}
}
