package smpp

import (
	"encoding/binary"
	"strconv"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
)

// Unsuccess is a recipient of a submit_multi that was refused.
type Unsuccess struct {
	To     messages.Address
	Status Status
}

// AcceptMulti answers a submit_multi of which some recipients were accepted (section 4.5.2).
func (c *Conn) AcceptMulti(request Header, id string, refused []Unsuccess) {
	body := append(appendCString(nil, id), byte(len(refused)))
	for _, u := range refused {
		body = binary.BigEndian.AppendUint32(appendAddress(body, u.To), uint32(u.Status))
	}
	c.Send(request.response(data.ESME_ROK), body)
}

// AnswerQuery tells how a message stands, under the id that was asked for (section 4.8.2).
func (c *Conn) AnswerQuery(request Header, id string, m *messages.Message) {
	var final Time
	if m.Final() {
		final.At = m.ChangedAt()
	}
	code, err := strconv.ParseUint(string(appendErrorCode(nil, m.Code)), 10, 8)
	if err != nil {
		code = 0 // error_code is one octet
	}
	body := append(final.Append(appendCString(nil, id)), 0, numberOfState(m.State, !m.Final()), byte(code))
	c.Send(request.response(data.ESME_ROK), body)
}
