package simulator

import (
	"net"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages/smpp"
)

const systemID = "simulator"

// MaxSequence is the highest sequence number, after which they wrap (SMPP 3.4 section 5.1.4).
const MaxSequence = 0x7FFFFFFF

// session is one connection. All but conn is guarded by the carrier's lock.
type session struct {
	conn     *smpp.Conn
	mode     smpp.Command // the bind that succeeded, if any
	systemID string
	dropped  bool
	silent   bool
	next     smpp.Sequence
	unacked  map[smpp.Sequence]*delivery
}

func (s *session) transmits() bool { return s.mode != 0 && s.mode != data.BIND_RECEIVER }

func (s *session) receives() bool { return s.mode != 0 && s.mode != data.BIND_TRANSMITTER }

// send is the way out for answers that may have waited, during which the link may have gone silent.
func (s *session) send(h smpp.Header, body []byte) {
	if !s.silent {
		s.conn.Send(h, body)
	}
}

func (s *session) request(command smpp.Command, body []byte) smpp.Sequence {
	seq := s.next
	s.next = seq%MaxSequence + 1
	s.send(smpp.Header{Command: command, Seq: seq}, body)
	return seq
}

func (c *Carrier) serve(socket net.Conn) {
	s := &session{conn: smpp.NewConn(socket, smpp.Limits{}), next: max(c.options.FirstSequence, 1), unacked: map[smpp.Sequence]*delivery{}}
	defer s.conn.Close()
	defer c.locked(func() { c.drop(s) })
	c.locked(func() {
		if c.sessions[s] = struct{}{}; c.closed {
			c.drop(s)
		}
	})
	for {
		pdus, err := s.conn.Read()
		if err != nil {
			return
		}
		for _, p := range pdus {
			if p.Command == data.SUBMIT_SM || p.Command == data.DATA_SM && !c.options.Version33 {
				c.onSubmit(s, p)
			} else {
				c.locked(func() { c.onOther(s, p) })
			}
		}
	}
}

func (c *Carrier) onOther(s *session, p smpp.PDU) {
	switch {
	case s.dropped || s.silent:
	case p.IsBind() && c.counters.IgnoredBinds < c.options.IgnoreBinds:
		c.counters.IgnoredBinds++
		s.silent = true
	case p.Command == data.BIND_TRANSCEIVER && c.options.Version33:
		c.counters.RefusedBinds++
		s.conn.Nack(p.Header, data.ESME_RINVCMDID)
	case p.IsBind():
		c.onBind(s, p)
	case p.Command == data.DELIVER_SM_RESP || p.Command == data.DATA_SM_RESP || p.Command == data.GENERIC_NACK:
		c.onDeliveryAnswer(s, p.Header)
	case p.Command == data.UNBIND:
		c.counters.Unbinds++
		s.conn.Handle(p.Header)
		c.drop(s)
	default:
		s.conn.Handle(p.Header)
	}
}

func (c *Carrier) onBind(s *session, p smpp.PDU) {
	if s.mode != 0 {
		s.conn.Respond(p.Header, data.ESME_RALYBND)
		return
	}
	login, err := smpp.ParseBind(p)
	if status := c.judge(p.Command, login, err); status != data.ESME_ROK {
		c.counters.RefusedBinds++
		s.conn.Respond(p.Header, status)
		c.drop(s)
		return
	}
	s.mode, s.systemID = p.Command, login.SystemID
	c.counters.Binds++
	c.counters.Bound++
	c.counters.MostBound = max(c.counters.MostBound, c.counters.Bound)
	if c.options.Version33 {
		login.Version = 0x33
	}
	s.conn.AcceptBind(p.Header, systemID, login.Version)
	if s.receives() {
		c.addReceiver(s)
	}
}

func (c *Carrier) judge(mode smpp.Command, login smpp.Bind, malformed error) smpp.Status {
	switch o := &c.options; {
	case malformed != nil:
		return smpp.StatusOf(malformed)
	case o.SeparateBinds && mode == data.BIND_TRANSCEIVER:
		return data.ESME_RINVCMDID
	case o.SystemID != "" && login.SystemID != o.SystemID:
		return data.ESME_RINVSYSID
	case o.Password != "" && login.Password != o.Password:
		return data.ESME_RINVPASWD
	}
	return c.bindStatus
}

func (c *Carrier) drop(s *session) {
	if s.dropped {
		return
	}
	s.dropped = true
	s.conn.Shutdown(nil)
	delete(c.sessions, s)
	if s.mode != 0 {
		c.counters.Bound--
	}
	if s.receives() {
		c.removeReceiver(s)
	}
}
