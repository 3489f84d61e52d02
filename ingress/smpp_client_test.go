package ingress_test

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

// esme is an SMPP client that does only what its test says.
type esme struct {
	t      *testing.T
	socket *net.TCPConn
	seq    smpp.Sequence
	unread []smpp.PDU // requests that came while an answer was awaited
}

func (g *gateway) dial() *esme {
	c := &esme{t: g.t, socket: must(net.Dial("tcp", g.smpp)).(*net.TCPConn)}
	equal(g.t, "setting a deadline", c.socket.SetDeadline(time.Now().Add(patience)), nil)
	g.t.Cleanup(c.close)
	return c
}

func (g *gateway) bind(command smpp.Command) *esme {
	g.t.Helper()
	c := g.dial()
	equal(g.t, "the bind's status", c.login(command, "app", password), data.ESME_ROK)
	return c
}

func (c *esme) close() { _ = c.socket.Close() }

func (c *esme) login(command smpp.Command, systemID, password string) smpp.Status {
	c.t.Helper()
	return c.call(command, (&smpp.Bind{SystemID: systemID, Password: password, Version: data.SMPP_V34}).Append(nil)).Status
}

func frame(h smpp.Header, body []byte) (b []byte) {
	for _, word := range []uint32{uint32(16 + len(body)), uint32(h.Command), uint32(h.Status), uint32(h.Seq)} {
		b = binary.BigEndian.AppendUint32(b, word)
	}
	return append(b, body...)
}

// requests frames n requests with the next sequence numbers.
func (c *esme) requests(n int, command smpp.Command, body []byte) (b []byte) {
	for range n {
		c.seq++
		b = append(b, frame(smpp.Header{Command: command, Seq: c.seq}, body)...)
	}
	return b
}

func (c *esme) write(b []byte) {
	c.t.Helper()
	if _, err := c.socket.Write(b); err != nil {
		c.t.Fatal(err)
	}
}

func (c *esme) respond(request smpp.PDU, status smpp.Status) {
	c.t.Helper()
	c.write(frame(smpp.Header{Command: request.Command | data.GENERIC_NACK, Status: status, Seq: request.Seq}, nil))
}

func (c *esme) read() smpp.PDU {
	c.t.Helper()
	var words [4]uint32
	if err := binary.Read(c.socket, binary.BigEndian, &words); err != nil {
		c.t.Fatalf("reading a PDU: %v", err)
	}
	body := make([]byte, words[0]-16)
	must(io.ReadFull(c.socket, body))
	return smpp.PDU{Header: smpp.Header{Command: smpp.Command(words[1]), Status: smpp.Status(words[2]), Seq: smpp.Sequence(words[3])}, Body: body}
}

func (c *esme) response() smpp.PDU {
	c.t.Helper()
	for {
		p := c.read()
		if p.IsResponse() {
			return p
		}
		c.unread = append(c.unread, p)
	}
}

func (c *esme) call(command smpp.Command, body []byte) smpp.PDU {
	c.t.Helper()
	c.write(c.requests(1, command, body))
	p := c.response()
	equal(c.t, "the answer's sequence number", p.Seq, c.seq)
	return p
}

// expect returns the next PDU that was not an awaited answer.
func (c *esme) expect(command smpp.Command) (p smpp.PDU) {
	c.t.Helper()
	if len(c.unread) > 0 {
		p, c.unread = c.unread[0], c.unread[1:]
	} else {
		p = c.read()
	}
	if p.Command != command {
		c.t.Fatalf("got %v, want %v", p.Command, command)
	}
	return p
}

// receipt returns the next deliver_sm, unanswered, and the id in it.
func (c *esme) receipt() (p smpp.PDU, id string) {
	c.t.Helper()
	p = c.expect(data.DELIVER_SM)
	return p, string(must(smpp.ParseShortMessage(p)).Content.Data[len("id:"):][:36])
}

// quiet shows that the server has sent nothing more, by a round trip.
func (c *esme) quiet() {
	c.t.Helper()
	equal(c.t, "the answer to an enquire_link", c.call(data.ENQUIRE_LINK, nil).Command, data.ENQUIRE_LINK_RESP)
	equal(c.t, "PDUs before it", len(c.unread), 0)
}

// awaitClose fails if anything more comes.
func (c *esme) awaitClose() {
	c.t.Helper()
	if rest, err := io.ReadAll(c.socket); len(rest) > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Errorf("waiting for the server to close the link: got %x, %v", rest, err)
	}
}

type change func(*smpp.ShortMessage)

func registered(flags byte) change {
	return func(m *smpp.ShortMessage) { m.RegisteredDelivery = flags }
}

func shortMessage(changes ...change) []byte {
	m := smpp.ShortMessage{From: messages.Address{Value: "Shop", TON: 5}, To: messages.Address{Value: recipient, TON: 1, NPI: 1}}
	m.Content.Data = []byte("hello")
	for _, apply := range changes {
		apply(&m)
	}
	return m.Append(nil)
}

func (c *esme) send(body []byte) (id string) {
	c.t.Helper()
	p := c.call(data.SUBMIT_SM, body)
	equal(c.t, "the submit's status", p.Status, data.ESME_ROK)
	return p.MessageID()
}

// statuses counts those of the next n answers.
func (c *esme) statuses(n int) map[smpp.Status]int {
	c.t.Helper()
	counts := map[smpp.Status]int{}
	for range n {
		counts[c.response().Status]++
	}
	return counts
}
