package smpp

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
)

const (
	// TracedPDUs is how many a trace holds. Older ones make way.
	TracedPDUs = 4096

	// TraceKeptFor is how long a trace can be read after it has ended, since it holds phone numbers.
	TraceKeptFor = 15 * time.Minute
)

// Party is whom a link is with: a provider or an account.
type Party struct {
	Provider messages.ProviderName `json:"provider,omitempty"`
	Account  messages.AccountName  `json:"account,omitempty"`
}

// TracedPDU is what a trace keeps of a PDU. It holds no password and no text.
type TracedPDU struct {
	N         int64     `json:"n"` // counts from 1 in each trace
	At        time.Time `json:"at"`
	Direction Direction `json:"direction"`
	Local     string    `json:"local"`
	Remote    string    `json:"remote"`
	Command   string    `json:"command"`
	Status    string    `json:"status"`
	Sequence  Sequence  `json:"sequence"`
	Length    int       `json:"length"`
	Fields    []Field   `json:"fields"`
}

// Direction is a PDU's, as the gateway sees it.
type Direction string

// The directions.
const (
	In  Direction = "in"
	Out Direction = "out"
)

// Trace is a page of the latest trace.
type Trace struct {
	Party
	Active    bool        `json:"active"`
	StartedAt time.Time   `json:"started_at"`
	Until     time.Time   `json:"until"`
	Missed    int64       `json:"missed"` // PDUs that made way before this page was read
	PDUs      []TracedPDU `json:"pdus"`
}

// Tracer records the PDUs of one party at a time. The zero value is off. It is safe for concurrent use.
type Tracer struct {
	party atomic.Pointer[Party] // nil when off

	mu    sync.Mutex
	trace *Trace // nil when there is none to read; its PDUs are a ring
	count int64
	timer *time.Timer // ends the trace, and then forgets it
}

// Start begins a trace, in place of any other.
func (t *Tracer) Start(party Party, lasts time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now().UTC()
	t.trace, t.count = &Trace{Party: party, Active: true, StartedAt: now, Until: now.Add(lasts)}, 0
	t.party.Store(&party)
	t.after(lasts, t.end)
}

// after calls then under mu, unless another trace has begun.
func (t *Tracer) after(d time.Duration, then func()) {
	if t.timer != nil {
		t.timer.Stop()
	}
	trace := t.trace
	t.timer = time.AfterFunc(d, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.trace == trace {
			then()
		}
	})
}

// Stop ends the trace early. It returns the party, if one was being traced.
func (t *Tracer) Stop() *Party {
	t.mu.Lock()
	defer t.mu.Unlock()
	party := t.party.Load()
	if party != nil {
		t.trace.Until = time.Now().UTC()
		t.end()
	}
	return party
}

func (t *Tracer) end() {
	t.party.Store(nil)
	t.trace.Active = false
	t.after(TraceKeptFor, func() { t.trace = nil })
}

// Read gives the PDUs whose N is above after, or nil if there is no trace.
func (t *Tracer) Read(after int64) *Trace {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.trace == nil {
		return nil
	}
	page, ring := *t.trace, t.trace.PDUs
	page.Missed, page.PDUs = max(0, t.count-int64(len(ring))-after), nil
	for n := after + page.Missed; n < t.count; n++ {
		page.PDUs = append(page.PDUs, ring[n%TracedPDUs])
	}
	return &page
}

func (t *Tracer) add(party Party, p TracedPDU) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.follows(party) {
		return
	}
	p.N, p.At = t.count+1, time.Now().UTC()
	if t.count < TracedPDUs {
		t.trace.PDUs = append(t.trace.PDUs, p)
	} else {
		t.trace.PDUs[t.count%TracedPDUs] = p
	}
	t.count++
}

// follows costs one atomic load while no trace is on.
func (t *Tracer) follows(party Party) bool {
	if t == nil {
		return false
	}
	traced := t.party.Load()
	return traced != nil && *traced == party
}

// Identify says whom the link is with, so that a tracer can follow it. It is for the goroutine that reads,
// which passes the PDUs of the last Read that only now can be told to be the party's.
func (c *Conn) Identify(t *Tracer, party Party, read ...PDU) {
	c.mu.Lock()
	c.tracer, c.party = t, party
	c.mu.Unlock()
	c.traceRead(read)
}

func (c *Conn) traceRead(pdus []PDU) {
	if c.tracer.follows(c.party) {
		for _, p := range pdus {
			c.record(In, p)
		}
	}
}

func (c *Conn) record(direction Direction, p PDU) {
	if p.Command == data.GENERIC_NACK && p.Status == data.ESME_RINVCMDLEN {
		p.Seq = 0 // it echoes four octets from wherever the peer lost its place
	}
	c.tracer.add(c.party, TracedPDU{
		Direction: direction, Local: c.socket.LocalAddr().String(), Remote: c.socket.RemoteAddr().String(),
		Command: commandName(p.Command), Status: StatusCode(p.Status), Sequence: p.Seq, Length: headerSize + len(p.Body), Fields: Mask(p),
	})
}

func commandName(c Command) string {
	if _, known := bodies[c]; known {
		return strings.ToLower(c.String())
	}
	return StatusCode(Status(c))
}
