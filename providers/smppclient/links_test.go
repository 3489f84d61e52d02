package smppclient

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/providers"
	"github.com/baton/baton/providers/simulator"
)

func await(t *testing.T, c *simulator.Carrier, done func(simulator.Counters) bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if err := c.Await(ctx, done); err != nil {
		t.Fatalf("%v: %+v", err, c.Counters())
	}
}

// sendAll submits every part, and requires that each is accepted.
func (g *gateway) sendAll(t *testing.T, m *messages.Message) {
	t.Helper()
	for _, part := range g.provider.Split(m) {
		g.Submit(providers.Submission{Message: m, Content: &part, WantReceipt: true})
		if r := receive(t, g.results); r.Outcome != providers.Accepted {
			t.Fatalf("got %+v", r)
		}
	}
}

func TestTheFirstSlotsSendAndReceive(t *testing.T) {
	for _, c := range []struct {
		config Config
		want   []smpp.Command
	}{
		{Config{}, []smpp.Command{transceiver}},
		{Config{Receivers: 1}, []smpp.Command{receiver}},
		{Config{Version33: true}, []smpp.Command{transmitter, receiver}},
		{Config{Transmitters: 3, Receivers: 1}, []smpp.Command{transmitter, receiver, transmitter, transmitter}},
		{Config{Transceivers: 1, Transmitters: 1, Receivers: 1}, []smpp.Command{transceiver, transmitter, receiver}},
	} {
		var got []smpp.Command
		for _, s := range c.config.plan() {
			got = append(got, s.role)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}

func TestBindsAreSpreadAndMoveOnWhenAHostFails(t *testing.T) {
	a, b, backup := simulate(t, simulator.Options{}), simulate(t, simulator.Options{}), simulate(t, simulator.Options{})
	p := New(Config{Address: a.Addr(), Alternates: []string{b.Addr()}, Backups: []string{backup.Addr()}, Transceivers: 2})
	wantBinds := func(want [3]int) {
		t.Helper()
		if got := [3]int{a.Counters().Binds, b.Counters().Binds, backup.Counters().Binds}; got != want {
			t.Fatalf("binds %v, want %v", got, want)
		}
	}
	first := serveLink(t, p, 0)
	serveLink(t, p, 1)
	wantBinds([3]int{1, 1, 0})
	a.DropLinks()
	_ = receive(t, first.ended)
	serveLink(t, p, 0)
	wantBinds([3]int{1, 2, 0})
	b.RefuseBinds(data.ESME_RSYSERR)
	serveLink(t, p, 1)
	wantBinds([3]int{2, 2, 0})
}

func TestLeavingABackupPutsNothingInDoubt(t *testing.T) {
	held := make(chan *simulator.Submit, 1)
	primary := simulate(t, simulator.Options{})
	backup := simulate(t, simulator.Options{OnSubmit: func(s *simulator.Submit) simulator.Verdict {
		held <- s
		return simulator.Verdict{NoAnswer: true}
	}})
	primary.RefuseBinds(data.ESME_RSYSERR)
	g := serve(t, New(Config{Address: primary.Addr(), Backups: []string{backup.Addr()}, Failback: 5 * time.Millisecond, EnquireLink: 50 * time.Millisecond}))
	g.send(1)
	s := receive(t, held)
	primary.RefuseBinds(data.ESME_ROK)
	await(t, primary, func(c simulator.Counters) bool { return c.Binds == 1 })
	for !g.Link.(*link).moved() {
		runtime.Gosched()
	}
	g.sendAll(t, message("by the primary"))
	backup.Answer(s, s.Planned)
	if r := receive(t, g.results); r.Token != 1 || r.Outcome != providers.Accepted {
		t.Errorf("got %+v", r)
	}
	g.Acknowledge([]providers.Ticket{receive(t, g.receipts).ticket, receive(t, g.receipts).ticket})
	await(t, backup, func(c simulator.Counters) bool { return c.Unbinds == 1 && c.Acknowledged == 1 })
	g.sendAll(t, message("still by the primary"))
}

func TestReceiversUseTheirOwnAddress(t *testing.T) {
	out, in := simulate(t, simulator.Options{}), simulate(t, simulator.Options{})
	p := New(Config{Address: out.Addr(), ReceiveAddresses: []string{in.Addr()}, Transmitters: 1, Receivers: 1})
	sending, receiving := serveLink(t, p, 0), serveLink(t, p, 1)
	sending.sendAll(t, message("hello"))
	if receiving.Window() != 0 || in.Counters().Binds != 1 || out.Counters().Submits != 1 {
		t.Errorf("window %d, %+v", receiving.Window(), in.Counters())
	}
}

func TestACarrierWithoutTransceiversNeedsNoConfiguration(t *testing.T) {
	for _, o := range []simulator.Options{{Version33: true}, {SeparateBinds: true}} {
		seen := make(chan *simulator.Submit, 2)
		o.OnSubmit = func(s *simulator.Submit) simulator.Verdict {
			seen <- s
			return s.Planned
		}
		g := serve(t, New(Config{Address: simulate(t, o).Addr(), Concat: smpp.ConcatSAR, TLVs: []byte{0x14, 0, 0, 0}}))
		g.sendAll(t, message(strings.Repeat("a", 200)))
		receive(t, g.receipts)
		if c := receive(t, seen).Content; !c.Piece.Valid() || (len(c.TLVs) == 0) != o.Version33 {
			t.Errorf("sent %+v", c)
		}
	}
}

func TestAPeerThatCannotReadTLVsGetsNoMore(t *testing.T) {
	g := serve(t, New(Config{Address: simulate(t, simulator.Options{Version33: true}).Addr(), Transmitters: 1, Concat: smpp.ConcatPayload}))
	m := message(strings.Repeat("a", 200))
	g.Submit(providers.Submission{Message: m, Content: &g.provider.Split(m)[0]})
	g.want(t, result{Outcome: providers.Retry, Code: "0x00000002"})
	g.sendAll(t, m)
}

func TestABindThatTheCarrierHasForgottenIsReplaced(t *testing.T) {
	g, p := script(t, Config{}, "")
	g.send(1)
	p.write(frame(data.SUBMIT_SM_RESP, data.ESME_RINVBNDSTS, p.expect(data.SUBMIT_SM, 0), ""))
	g.want(t, result{Token: 1, Outcome: providers.Retry, Code: "0x00000004"})
	if err := receive(t, g.ended); !errors.Is(err, errForgotten) {
		t.Errorf("ended with %v", err)
	}
}

func TestAPeerThatHasTakenTLVsIsNotTakenForOld(t *testing.T) {
	s := &session{provider: New(Config{Address: "smsc.example:2775"}), config: new(Config), tlvs: tlvsTried, trial: 1}
	s.learnFrom(smpp.Header{Seq: 1}, result{Outcome: providers.Accepted})
	got := s.learnFrom(smpp.Header{Seq: 2, Status: data.ESME_RINVOPTPARSTREAM}, result{Outcome: providers.Delegate})
	if s.tlvs != tlvsTaken || got.Outcome != providers.Delegate {
		t.Errorf("support %d, outcome %d", s.tlvs, got.Outcome)
	}
}

func selfSigned(t *testing.T) ([]tls.Certificate, *x509.CertPool) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{"smsc.example"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	leaf, _ := x509.ParseCertificate(der)
	pool := x509.NewCertPool()
	pool.AddCert(leaf)
	return []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, pool
}

func TestTLSVerifiesBothSides(t *testing.T) {
	own, roots := selfSigned(t)
	address := simulate(t, simulator.Options{TLS: &tls.Config{Certificates: own, ClientCAs: roots, ClientAuth: tls.RequireAndVerifyClientCert}}).Addr()
	for name, c := range map[string]*tls.Config{
		"unknown authority": {ServerName: "smsc.example", Certificates: own},
		"another name":      {RootCAs: roots, Certificates: own},
		"no certificate":    {ServerName: "smsc.example", RootCAs: roots},
	} {
		if _, err := New(Config{Address: address, TLS: c}).Connect(t.Context(), 0); err == nil {
			t.Fatalf("%s: bound", name)
		}
	}
	serve(t, New(Config{Address: address, TLS: &tls.Config{ServerName: "smsc.example", RootCAs: roots, Certificates: own}})).sendAll(t, message("hello"))
}

func TestAnInboundMessageIsAcknowledgedOnlyOnRequest(t *testing.T) {
	g, p := script(t, Config{Charset: text.CharsetLatin1}, "")
	m := smpp.ShortMessage{From: messages.Address{Value: "99900000101"}, Content: messages.Content{Data: []byte("caf\xE9@")}, DataSM: true}
	p.write(frame(data.DATA_SM, 0, 9, string(m.Append(nil))))
	r := receive(t, g.inbound)
	if in := r.Inbound[0]; in.From != m.From || messages.TextOf([]*messages.Content{&in.Content}) != "café@" {
		t.Errorf("read %+v", in)
	}
	p.roundTrip()
	g.Acknowledge(r.Tickets)
	p.expect(data.DATA_SM_RESP, 0)
}

func TestAProvidersSettingsWinOverAMessagesOwn(t *testing.T) {
	m := message("hello")
	m.ExpiresAt, m.Content.ServiceType, m.Content.TLVs = 5, "own", []byte{0x14, 0, 0, 1, 'a', 0x14, 1, 0, 1, 'b'}
	for validity, want := range map[Validity]smpp.Time{Absolute: {At: 5}, NoValidity: {}} {
		c := Config{Validity: validity, ServiceType: "CMT", TLVs: []byte{0x14, 0, 0, 1, 'c'}}
		got := c.shortMessage(&providers.Submission{Message: m, Content: &m.Content})
		if got.Validity != want || got.Content.ServiceType != "CMT" || !reflect.DeepEqual(got.Content.TLVs, []byte{0x14, 1, 0, 1, 'b', 0x14, 0, 0, 1, 'c'}) {
			t.Errorf("sent %+v", got)
		}
	}
}

func TestOnlyTheLatestDoubtsAreKept(t *testing.T) {
	w := window{submits: map[smpp.Sequence]submit{}}
	for seq := range smpp.Sequence(mostDoubts + 1) {
		w.submits[seq] = submit{token: providers.Token(seq)}
	}
	w.endProbe(nil)
	_, oldest := w.settleLate(0)
	if token, found := w.settleLate(1); oldest || !found || token != 1 {
		t.Errorf("oldest %v; next %d, %v", oldest, token, found)
	}
}
