package smppclient

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"
	"go.uber.org/goleak"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/providers"
	"github.com/baton/baton/providers/simulator"
)

const patience = 20 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func receive[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func listen(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func simulate(t testing.TB, o simulator.Options) *simulator.Carrier {
	carrier := simulator.Start(listen(t), o)
	t.Cleanup(carrier.Close)
	return carrier
}

// gateway serves one link, and takes its reports apart.
type gateway struct {
	providers.Link
	provider *Provider
	results  chan providers.Result
	receipts chan ticketed
	inbound  chan providers.Report
	ended    chan error
	stop     context.CancelFunc
}

type ticketed struct {
	messages.Receipt
	ticket providers.Ticket
}

func serve(t testing.TB, p *Provider) *gateway { return serveLink(t, p, 0) }

func serveLink(t testing.TB, p *Provider, index int) *gateway {
	link, err := p.Connect(t.Context(), index)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	g := &gateway{link, p, make(chan providers.Result, 100), make(chan ticketed, maxUnacknowledged+1), make(chan providers.Report, 10), make(chan error, 1), stop}
	go func() {
		defer close(g.ended)
		g.ended <- link.Serve(ctx, func(r providers.Report) {
			for _, result := range r.Results {
				g.results <- result
			}
			if len(r.Inbound) > 0 {
				g.inbound <- r
			}
			for i, receipt := range r.Receipts {
				g.receipts <- ticketed{receipt, r.Tickets[i]}
			}
		})
	}()
	t.Cleanup(func() { _ = receive(t, g.ended) })
	return g
}

func message(text string) *messages.Message {
	return &messages.Message{ConcatRef: 0x0107, Request: &messages.Request{
		From: messages.Address{Value: "Shop", TON: 5}, To: messages.Address{Value: "99900000101", Bare: true}, Content: messages.TextContent(text),
	}}
}

func (g *gateway) send(token providers.Token) {
	m := message("hello")
	g.Submit(providers.Submission{Token: token, Message: m, Content: &g.provider.Split(m)[0], WantReceipt: true})
}

func (g *gateway) want(t *testing.T, want providers.Result) {
	t.Helper()
	if got := receive(t, g.results); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// peer is a carrier on a bare socket, which does only what the test writes.
type peer struct {
	net.Conn
	t *testing.T
}

func frame(command smpp.Command, status smpp.Status, seq smpp.Sequence, body string) string {
	b, _ := binary.Append(nil, binary.BigEndian, [4]uint32{uint32(16 + len(body)), uint32(command), uint32(status), uint32(seq)})
	return string(b) + body
}

// script binds to a peer that has already written its answer, and then the greeting.
func script(t *testing.T, config Config, greeting string) (*gateway, peer) {
	listener, accepted := listen(t), make(chan net.Conn, 1)
	go func() {
		if socket, err := listener.Accept(); err == nil {
			_ = socket.SetDeadline(time.Now().Add(patience))
			_, _ = io.WriteString(socket, frame(data.BIND_TRANSCEIVER_RESP, 0, 1, "")+greeting)
			accepted <- socket
		}
	}()
	config.Address = listener.Addr().String()
	g, p := serve(t, New(config)), peer{receive(t, accepted), t}
	t.Cleanup(func() { p.Close() })
	p.expect(data.BIND_TRANSCEIVER, 0)
	return g, p
}

func (p peer) write(frames string) {
	if _, err := io.WriteString(p, frames); err != nil {
		p.t.Fatal(err)
	}
}

func (p peer) expect(command smpp.Command, status smpp.Status) smpp.Sequence {
	p.t.Helper()
	var h struct {
		Length uint32
		smpp.Header
	}
	if err := binary.Read(p, binary.BigEndian, &h); err != nil || h.Command != command || h.Status != status {
		p.t.Fatalf("read %+v, %v; want %v with %v", h, err, command, status)
	}
	_, _ = io.CopyN(io.Discard, p, int64(h.Length-16))
	return h.Seq
}

// roundTrip shows that the client has read all before, and has written nothing else.
func (p peer) roundTrip() {
	p.t.Helper()
	p.write(frame(data.ENQUIRE_LINK, 0, 77, ""))
	p.expect(data.ENQUIRE_LINK_RESP, 0)
}

func (p peer) expectClose() {
	p.t.Helper()
	if rest, err := io.ReadAll(p); err != nil || len(rest) > 0 {
		p.t.Fatalf("read %x, %v", rest, err)
	}
}

func receipt(seq smpp.Sequence, id string) string {
	r := smpp.DeliveryReceipt{ID: id, State: messages.Delivered}
	return frame(data.DELIVER_SM, 0, seq, string(r.Append(nil)))
}
