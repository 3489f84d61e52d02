package simulator

import (
	"net"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages/smpp"
)

const systemID = "simulator"

// session is one connection. All but conn is guarded by the carrier's lock.
type session struct {
	conn     *smpp.Conn
	mode     smpp.Command // the bind that succeeded, if any
	systemID string
	dropped  bool
	unacked  map[smpp.Sequence]*receipt
}

func (s *session) transmits() bool { return s.mode != 0 && s.mode != data.BIND_RECEIVER }

func (s *session) receives() bool { return s.mode != 0 && s.mode != data.BIND_TRANSMITTER }

func (c *Carrier) serve(socket net.Conn) {
	s := &session{conn: smpp.NewConn(socket, smpp.Limits{}), unacked: map[smpp.Sequence]*receipt{}}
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
			if p.Command == data.SUBMIT_SM || p.Command == data.DATA_SM {
				c.onSubmit(s, p)
			} else {
				c.locked(func() { c.onOther(s, p) })
			}
		}
	}
}

func (c *Carrier) onOther(s *session, p smpp.PDU) {
	switch {
	case s.dropped:
	case p.IsBind():
		c.onBind(s, p)
	case p.Command == data.DELIVER_SM_RESP || p.Command == data.GENERIC_NACK:
		c.onReceiptAnswer(s, p.Header)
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
	if status := c.judge(login, err); status != data.ESME_ROK {
		c.counters.RefusedBinds++
		s.conn.Respond(p.Header, status)
		c.drop(s)
		return
	}
	s.mode, s.systemID = p.Command, login.SystemID
	c.counters.Binds++
	c.counters.Bound++
	c.counters.MostBound = max(c.counters.MostBound, c.counters.Bound)
	s.conn.AcceptBind(p.Header, systemID, login.Version)
	if s.receives() {
		c.addReceiver(s)
	}
}

func (c *Carrier) judge(login smpp.Bind, malformed error) smpp.Status {
	switch o := &c.options; {
	case malformed != nil:
		return smpp.StatusOf(malformed)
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
