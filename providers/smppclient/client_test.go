package smppclient

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/providers"
	"github.com/baton/baton/providers/simulator"
)

type result = providers.Result

// watched connects to a simulator that shows each submit.
func watched(t *testing.T, config Config) (*gateway, <-chan *simulator.Submit) {
	seen := make(chan *simulator.Submit, 10)
	config.Address = simulate(t, simulator.Options{OnSubmit: func(s *simulator.Submit) simulator.Verdict {
		seen <- s
		return s.Planned
	}}).Addr()
	return serve(t, New(config)), seen
}

func TestALongMessageGoesOutInPartsAndEachIsReported(t *testing.T) {
	g, seen := watched(t, Config{SourceTON: 2, DestTON: 2, DestNPI: 8})
	m := message(strings.Repeat("a", 161))
	m.ExpiresAt = messages.Instant(1).Add(90 * time.Minute)
	segments := g.provider.Split(m)
	if len(segments) != 2 || g.Window() != 10 || g.provider.Links() != 1 {
		t.Fatalf("%d segments, window %d, %d links", len(segments), g.Window(), g.provider.Links())
	}
	for i, segment := range segments {
		g.Submit(providers.Submission{Token: providers.Token(i), Message: m, Content: &segment, WantReceipt: true, Now: 1})
		want := smpp.ShortMessage{
			From: m.From, To: messages.Address{Value: "99900000101", TON: 2, NPI: 8}, Content: m.Content,
			Validity: smpp.Time{After: 90 * time.Minute}, RegisteredDelivery: 1,
		}
		want.Content.UDH, want.Content.Data, want.Content.Verbatim = []byte{5, 0, 3, 7, 2, byte(i + 1)}, segment.Data, true
		want.Content.Piece = messages.Piece{Ref: 7, Index: byte(i + 1), Of: 2}
		if got := receive(t, seen).ShortMessage; !reflect.DeepEqual(got, want) {
			t.Errorf("sent %+v, want %+v", got, want)
		}
		g.want(t, result{Token: providers.Token(i), Outcome: providers.Accepted, CarrierID: receive(t, g.receipts).CarrierID})
	}
}

func TestVerbatimContentIsOneSubmit(t *testing.T) {
	g, seen := watched(t, Config{})
	for _, payload := range []bool{false, true} {
		m := message("")
		m.ExpiresAt, m.Content = 1, messages.Content{
			Verbatim: true, Payload: payload, Alphabet: 3, DataCoding: 0xF6, UDH: []byte{2, 0x70, 0}, Data: make([]byte, 250),
			TLVs: []byte{0x14, 1, 0, 1, 9, 0x14, 0, 0, 0, 0x14, 0, 0, 0}, ESMClass: 0x83, ProtocolID: 0x7F, PriorityFlag: 1, ServiceType: "WAP",
		}
		g.Submit(providers.Submission{Message: m, Content: &g.provider.Split(m)[0], Now: 2})
		if s := receive(t, seen); !reflect.DeepEqual(s.Content, m.Content) || s.RegisteredDelivery != 0 || s.Validity.After != time.Second {
			t.Errorf("sent %+v", s.ShortMessage)
		}
	}
}

func TestEveryAnswerSettlesItsSubmit(t *testing.T) {
	g, p := script(t, Config{Policy: map[uint32]providers.Outcome{0x401: providers.Reject, 0x402: providers.Accepted}}, "")
	const resp, nack = data.SUBMIT_SM_RESP, data.GENERIC_NACK
	for i, c := range []struct {
		command smpp.Command
		status  smpp.Status
		body    string
		want    result
	}{
		{resp, 0, "7a\x00", result{Outcome: providers.Accepted, CarrierID: "7a"}},
		{resp, 0, "7b", result{Outcome: providers.Accepted, CarrierID: "7b"}},
		{resp, 0, "", result{Outcome: providers.Accepted}},
		{resp, 0x58, "", result{Outcome: providers.Throttled, Code: "0x00000058"}},
		{resp, 0x14, "\x00", result{Outcome: providers.Throttled, Code: "0x00000014"}},
		{resp, 0x08, "7c\x00", result{Outcome: providers.Retry, Code: "0x00000008"}},
		{resp, 0x64, "", result{Outcome: providers.Retry, Code: "0x00000064"}},
		{resp, 0x01, "", result{Outcome: providers.Reject, Code: "0x00000001"}},
		{resp, 0x0B, "", result{Outcome: providers.Reject, Code: "0x0000000b"}},
		{resp, -1, "", result{Outcome: providers.Delegate, Code: "0xffffffff"}},
		{resp, 0x401, "", result{Outcome: providers.Reject, Code: "0x00000401"}},
		{data.DATA_SM_RESP, 0x58, "", result{Outcome: providers.Throttled, Code: "0x00000058"}},
		{nack, 0x58, "a", result{Outcome: providers.Throttled, Code: "0x00000058"}},
		{nack, 0, "", result{Outcome: providers.Delegate, Code: "0x00000000"}},
		{nack, 0x402, "", result{Outcome: providers.Delegate, Code: "0x00000402"}},
	} {
		c.want.Token = providers.Token(i)
		g.send(c.want.Token)
		seq := p.expect(data.SUBMIT_SM, 0)
		answer := frame(c.command, c.status, seq, c.body)
		p.write(frame(data.DELIVER_SM_RESP, 0, seq, "") + frame(nack, 2, 0, "") + answer + answer)
		g.want(t, c.want)
	}
}

func TestRefusedLogins(t *testing.T) {
	carrier := simulate(t, simulator.Options{Password: "right"})
	_, err := New(Config{Address: carrier.Addr(), Password: "wrong"}).Connect(t.Context(), 0)
	if !errors.Is(err, providers.ErrCredentials) || strings.Contains(err.Error(), "wrong") {
		t.Errorf("a wrong password: %v", err)
	}
	carrier.RefuseBinds(data.ESME_RALYBND)
	_, err = New(Config{Address: carrier.Addr(), Password: "right"}).Connect(t.Context(), 0)
	if errors.Is(err, providers.ErrCredentials) || smpp.StatusOf(err) != data.ESME_RALYBND {
		t.Errorf("already bound: %v", err)
	}
}

func TestAnUnansweredBindEnds(t *testing.T) {
	address := listen(t).Addr().String()
	if _, err := New(Config{Address: address, ResponseTimeout: 50 * time.Millisecond}).Connect(t.Context(), 0); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("by its deadline: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	if _, err := New(Config{Address: address}).Connect(ctx, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("by its context: %v", err)
	}
}

func TestAReceiptIsAcknowledgedOnlyOnRequest(t *testing.T) {
	inDataSM := "\x00\x01\x01999\x00\x00\x00\x00\x04\x00\x00\x00\x1e\x00\x02b\x00\x04\x27\x00\x01\x05"
	g, p := script(t, Config{}, receipt(5, "a")+frame(data.DATA_SM, 0, 6, inDataSM))
	a, b := receive(t, g.receipts), receive(t, g.receipts)
	if a.CarrierID != "a" || b.CarrierID != "b" || b.State != messages.Failed {
		t.Errorf("got %+v and %+v", a, b)
	}
	p.roundTrip()
	g.Acknowledge([]providers.Ticket{b.ticket, a.ticket, a.ticket})
	if first, second := p.expect(data.DATA_SM_RESP, 0), p.expect(data.DELIVER_SM_RESP, 0); first != 6 || second != 5 {
		t.Errorf("acknowledged %d and %d", first, second)
	}
	p.roundTrip()
}

func TestATicketFromALostLinkAcknowledgesNothing(t *testing.T) {
	carrier := simulate(t, simulator.Options{})
	g := serve(t, New(Config{Address: carrier.Addr()}))
	g.send(1)
	old := receive(t, g.receipts)
	carrier.DropLinks()
	if err := receive(t, g.ended); err == nil {
		t.Error("Serve gave no reason")
	}
	g.send(2)
	g.Acknowledge([]providers.Ticket{old.ticket})

	g = serve(t, g.provider)
	again := receive(t, g.receipts)
	g.Acknowledge([]providers.Ticket{old.ticket})
	g.send(3)
	receive(t, g.results)
	if n := carrier.Counters(); again.Receipt != old.Receipt || n.Acknowledged != 0 || n.Submits != 2 {
		t.Errorf("got %+v again, and counted %+v", again, n)
	}
}

func TestTooManyReceiptsAreLeftWithTheCarrier(t *testing.T) {
	g, p := script(t, Config{}, "")
	p.write(strings.Repeat(receipt(1, "a"), maxUnacknowledged) + receipt(2, "b"))
	if seq := p.expect(data.DELIVER_SM_RESP, data.ESME_RX_T_APPN); seq != 2 {
		t.Errorf("refused %d", seq)
	}
	g.Acknowledge([]providers.Ticket{receive(t, g.receipts).ticket})
	p.expect(data.DELIVER_SM_RESP, 0)
	p.write(receipt(3, "b"))
	p.roundTrip()
}

func TestTheCarriersOtherRequests(t *testing.T) {
	g, p := script(t, Config{}, "")
	p.write(frame(data.ALERT_NOTIFICATION, 0, 1, "\x00\x00\x00\x00\x00\x00") + frame(data.OUTBIND, 0, 1, "a\x00b\x00") + frame(data.DELIVER_SM, 0, 2, "a") +
		frame(0x777, 0, 3, "") + frame(data.UNBIND, 0, 4, ""))
	p.expect(data.DELIVER_SM_RESP, data.ESME_RINVCMDLEN)
	p.expect(data.GENERIC_NACK, data.ESME_RINVCMDID)
	p.expect(data.UNBIND_RESP, 0)
	p.expectClose()
	if err := receive(t, g.ended); !errors.Is(err, smpp.ErrUnbound) {
		t.Errorf("ended with %v", err)
	}
}

// brief is waited for, but the bind and the probe must also be answered within it on a busy machine.
const brief = 2500 * time.Millisecond

func TestAnOverdueSubmitIsInDoubtOnceTheProbeIsAnswered(t *testing.T) {
	t.Parallel()
	g, p := script(t, Config{ResponseTimeout: brief}, "")
	g.send(1)
	g.send(2)
	first, second := p.expect(data.SUBMIT_SM, 0), p.expect(data.SUBMIT_SM, 0)
	probe := p.expect(data.ENQUIRE_LINK, 0)
	p.roundTrip()
	p.write(frame(data.SUBMIT_SM_RESP, 0, second, "b") + frame(data.ENQUIRE_LINK_RESP, 0, probe, ""))
	g.want(t, result{Token: 2, Outcome: providers.Accepted, CarrierID: "b"})
	g.want(t, result{Token: 1, Outcome: providers.InDoubt})
	p.write(strings.Repeat(frame(data.SUBMIT_SM_RESP, 0, first, "a"), 2))
	g.want(t, result{Token: 1, Outcome: providers.Accepted, CarrierID: "a"})
	p.Close()
	if _ = receive(t, g.ended); len(g.results) > 0 {
		t.Errorf("a further result: %+v", <-g.results)
	}
}

func TestACarrierThatTalksButIgnoresTheProbeIsAlive(t *testing.T) {
	t.Parallel()
	g, p := script(t, Config{ResponseTimeout: brief}, "")
	g.send(1)
	p.expect(data.SUBMIT_SM, 0)
	p.expect(data.ENQUIRE_LINK, 0)
	p.roundTrip()
	g.want(t, result{Token: 1, Outcome: providers.InDoubt})
	p.roundTrip()
}

func TestASilentCarrierFailsTheLinkWithoutAResult(t *testing.T) {
	t.Parallel()
	g, p := script(t, Config{ResponseTimeout: brief, EnquireLink: 10 * time.Millisecond}, "")
	p.write(frame(data.ENQUIRE_LINK_RESP, 0, p.expect(data.ENQUIRE_LINK, 0), ""))
	p.expect(data.ENQUIRE_LINK, 0)
	g.send(1)
	p.expect(data.SUBMIT_SM, 0)
	p.expectClose()
	if err := receive(t, g.ended); !errors.Is(err, errSilent) || len(g.results) > 0 {
		t.Errorf("ended with %v and %d results", err, len(g.results))
	}
}

func TestOnlyWhatWasOverdueAtTheProbeIsInDoubt(t *testing.T) {
	at := func(seconds int64) time.Time { return time.Unix(seconds, 0) }
	w := window{timeout: 30 * time.Second, interval: time.Hour, probed: at(0), submits: map[smpp.Sequence]submit{1: {1, at(0)}, 2: {2, at(5)}}}
	if early, due := w.next(at(29)), w.next(at(30)); early != wait || due != sendProbe {
		t.Fatalf("steps %v and %v", early, due)
	}
	w.startProbe(3, at(30))
	if early, due := w.next(at(59)), w.next(at(60)); early != wait || due != failLink {
		t.Fatalf("steps %v and %v", early, due)
	}
	if got := w.endProbe(nil); len(got) != 1 || got[0].Token != 1 || w.next(at(59)) != sendProbe {
		t.Errorf("in doubt: %+v", got)
	}
}

func TestLeaving(t *testing.T) {
	t.Parallel()
	for _, answered := range []bool{true, false} {
		g, p := script(t, Config{}, "")
		g.send(1)
		seq := p.expect(data.SUBMIT_SM, 0)
		g.stop()
		unbind := p.expect(data.UNBIND, 0)
		g.send(2)
		if answered {
			p.write(frame(data.SUBMIT_SM_RESP, 0, seq, "a") + frame(data.UNBIND_RESP, 0, unbind, ""))
			g.want(t, result{Token: 1, Outcome: providers.Accepted, CarrierID: "a"})
		}
		p.expectClose()
		if err := receive(t, g.ended); !errors.Is(err, context.Canceled) {
			t.Errorf("ended with %v", err)
		}
	}
}

// BenchmarkCycle is a submit and its acknowledged receipt through the simulator, whose work is included.
func BenchmarkCycle(b *testing.B) {
	g, m := serve(b, New(Config{Address: simulate(b, simulator.Options{}).Addr(), Window: 50})), message("Your code is 482193")
	s := providers.Submission{Message: m, Content: &g.provider.Split(m)[0], WantReceipt: true}
	for range g.Window() {
		g.Submit(s)
	}
	for b.Loop() {
		<-g.results
		g.Submit(s)
		g.Acknowledge([]providers.Ticket{(<-g.receipts).ticket})
	}
}
