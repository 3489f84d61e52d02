package simulator

import (
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages/smpp"
)

// ErrorShape is how a refusal is laid out. The zero value is the standard's: a response with no body.
type ErrorShape string

// The shapes of a refusal.
const (
	EmptyID          ErrorShape = "empty-id"
	WithID           ErrorShape = "with-id" // as if the submit had been taken
	WithTLV          ErrorShape = "with-tlv"
	Unterminated     ErrorShape = "unterminated" // words with no NUL after them
	GenericNack      ErrorShape = "generic-nack"
	NackWithNoNumber ErrorShape = "nack-without-sequence"
)

// ErrorShapes lists every shape but the standard's.
var ErrorShapes = []ErrorShape{EmptyID, WithID, WithTLV, Unterminated, GenericNack, NackWithNoNumber}

const additionalStatusInfo = 0x001D // SMPP 3.4 section 5.3.2.11

func (c *Carrier) refuse(s *Submit, status smpp.Status) {
	c.counters.Refused++
	h := smpp.Header{Command: s.request.Command | data.GENERIC_NACK, Status: status, Seq: s.request.Seq}
	var body []byte
	switch c.options.ErrorShape {
	case EmptyID:
		body = []byte{0}
	case WithID:
		body = cString(s.id)
	case WithTLV:
		body = smpp.AppendTLV([]byte{0}, additionalStatusInfo, cString(status.Desc()))
	case Unterminated:
		body = []byte(status.Desc())
	case GenericNack:
		h.Command = data.GENERIC_NACK
	case NackWithNoNumber:
		h.Command, h.Seq = data.GENERIC_NACK, 0
	default:
		if s.DataSM {
			body = []byte{0}
		}
	}
	s.session.send(h, body)
}

func cString(s string) []byte { return append([]byte(s), 0) }

// meter counts submits second by second, as carriers do.
type meter struct {
	since time.Time
	count int
}

func (m *meter) take(now time.Time, rate int) smpp.Status {
	if rate == 0 {
		return data.ESME_ROK
	}
	if now.Sub(m.since) >= time.Second {
		*m = meter{since: now}
	}
	if m.count++; m.count > rate {
		return data.ESME_RTHROTTLED
	}
	return data.ESME_ROK
}
