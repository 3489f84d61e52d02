package smpp

import (
	"cmp"
	"errors"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/linxGnu/gosmpp/data"
)

const (
	// FlushTimeout is how long a closing link goes on writing what was sent before.
	FlushTimeout = 500 * time.Millisecond

	maxSequence  = 0x7FFFFFFF // section 5.1.4
	maxPooledOut = 256 << 10
)

// The reasons, beside the socket's own errors, that Read gives for the end of a link.
var (
	ErrBacklog      = errors.New("the peer is not reading: too much waits to be written")
	ErrWriteTimeout = errors.New("the peer is not reading: a write timed out")
	ErrUnfinished   = errors.New("the peer began a PDU and did not finish it")
	ErrUnbound      = errors.New("the peer unbound")
)

// Limits bound what a peer can cost. A zero field takes its default.
type Limits struct {
	Unwritten    int           // octets that may wait behind the write in progress; 4 MiB
	WriteTimeout time.Duration // for one write; 30 s
	PDUTimeout   time.Duration // from a PDU's first octet to its last; 30 s
}

// Conn is an SMPP link, for either side. One goroutine reads; any may call the other methods.
//
// Sending never blocks and returns no error: a link that cannot send ends, and Read says why.
type Conn struct {
	socket   net.Conn
	limits   Limits
	in       inbox
	requests atomic.Uint64
	wake     chan struct{} // tells the writer that out or cause has changed
	done     chan struct{} // closed once the writer has closed the socket

	mu    sync.Mutex
	out   *[]byte // nil when nothing waits, so that an idle link holds no buffer
	cause error   // why the link is ending

	// The reader sets these under mu.
	tracer *Tracer
	party  Party
}

var outBuffers = sync.Pool{New: func() any { return new([]byte) }}

// NewConn takes over the socket and its deadlines, and starts a writer that Close waits for.
func NewConn(socket net.Conn, limits Limits) *Conn {
	c := &Conn{socket: socket, wake: make(chan struct{}, 1), done: make(chan struct{}), limits: Limits{
		Unwritten:    cmp.Or(limits.Unwritten, 4<<20),
		WriteTimeout: cmp.Or(limits.WriteTimeout, 30*time.Second),
		PDUTimeout:   cmp.Or(limits.PDUTimeout, 30*time.Second),
	}}
	go c.write()
	return c
}

// NextSeq numbers a request that must be recorded before it is sent.
func (c *Conn) NextSeq() Sequence { return Sequence((c.requests.Add(1)-1)%maxSequence + 1) }

// Request sends a request under the next sequence number.
func (c *Conn) Request(command Command, body []byte) Sequence {
	seq := c.NextSeq()
	c.Send(Header{Command: command, Seq: seq}, body)
	return seq
}

// Accept answers a submit_sm or data_sm with success and the message's id.
func (c *Conn) Accept(request Header, id string) {
	var body [data.SM_MSGID_LEN + 1]byte
	c.Send(request.response(data.ESME_ROK), appendCString(body[:0], id))
}

// Respond answers with a status alone. Only deliver_sm and data_sm get a body, their empty message_id.
func (c *Conn) Respond(request Header, status Status) {
	var body []byte
	if request.Command == data.DELIVER_SM || request.Command == data.DATA_SM {
		body = []byte{0}
	}
	c.Send(request.response(status), body)
}

// Nack answers with a generic_nack.
func (c *Conn) Nack(request Header, status Status) {
	c.Send(Header{data.GENERIC_NACK, status, request.Seq}, nil)
}

// Handle does what both sides do with a PDU for which they have no use of their own. It answers enquire_link,
// answers unbind and ends the link with ErrUnbound, and nacks any other command that expects an answer.
func (c *Conn) Handle(h Header) {
	switch {
	case h.Command == data.ENQUIRE_LINK:
		c.Respond(h, data.ESME_ROK)
	case h.Command == data.UNBIND:
		c.Respond(h, data.ESME_ROK)
		c.Shutdown(ErrUnbound)
	case !h.IsResponse() && h.Command != data.ALERT_NOTIFICATION && h.Command != data.OUTBIND:
		c.Nack(h, data.ESME_RINVCMDID)
	}
}

// Send copies a PDU behind those that wait to be written. On a link that is ending it does nothing.
func (c *Conn) Send(h Header, body []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cause != nil {
		return
	}
	if c.out == nil {
		c.out = outBuffers.Get().(*[]byte)
		c.wakeWriter()
	}
	if len(*c.out)+headerSize+len(body) > c.limits.Unwritten {
		c.end(ErrBacklog, 0)
		return
	}
	*c.out = appendPDU(*c.out, h, body)
	if c.tracer.follows(c.party) {
		c.record(Out, PDU{h, owned(body)}) // a copy, so that the caller's buffer can stay on its stack
	}
}

// Shutdown ends the link without waiting. What was sent before is flushed, and then Read returns cause.
func (c *Conn) Shutdown(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end(cmp.Or(cause, net.ErrClosed), FlushTimeout)
}

// Close is Shutdown, and waits until the socket is closed. Every Conn needs it; it may be repeated.
func (c *Conn) Close() {
	c.Shutdown(net.ErrClosed)
	<-c.done
}

// end keeps the first cause. The caller holds mu.
func (c *Conn) end(cause error, flush time.Duration) {
	if c.cause == nil {
		c.cause = cause
		_ = c.socket.SetWriteDeadline(time.Now().Add(flush)) // fails only on a closed socket, as the write then will
		c.wakeWriter()
	}
}

func (c *Conn) wakeWriter() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// write makes one system call of all that was sent during the one before.
func (c *Conn) write() {
	defer close(c.done)
	defer c.socket.Close()
	for range c.wake {
		out, last := c.takeOut()
		if out != nil {
			c.flush(out)
		}
		if last {
			return
		}
	}
}

func (c *Conn) takeOut() (out *[]byte, last bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cause == nil {
		_ = c.socket.SetWriteDeadline(time.Now().Add(c.limits.WriteTimeout)) // under mu, so as not to undo end's
	}
	out, c.out = c.out, nil
	return out, c.cause != nil
}

func (c *Conn) flush(out *[]byte) {
	if _, err := c.socket.Write(*out); err != nil {
		if errors.Is(err, os.ErrDeadlineExceeded) {
			err = ErrWriteTimeout
		}
		c.Shutdown(err)
		_ = c.socket.Close() // a PDU may be half written, so nothing can follow it
	}
	if cap(*out) <= maxPooledOut {
		*out = (*out)[:0]
		outBuffers.Put(out)
	}
}
