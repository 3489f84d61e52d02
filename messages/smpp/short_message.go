package smpp

import (
	"slices"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

// ShortMessage is the body of a submit_sm, deliver_sm or data_sm.
//
// User data that came in message_payload is taken out of Content.TLVs. If other parameters followed it,
// an empty message_payload keeps its place, so that Append gives back the same bytes.
type ShortMessage struct {
	From, To           messages.Address
	Content            messages.Content
	Schedule, Validity Time
	RegisteredDelivery byte
	ReplaceIfPresent   byte
	DefaultMessageID   byte
	DataSM             bool // laid out as a data_sm, which has fewer fields and only message_payload
}

// layout is a short message cut into its fields, before any is judged. Its slices point into the PDU.
type layout struct {
	serviceType, schedule, validity, userData, tlvs []byte
	from, to                                        rawAddress
	esmClass, protocolID, priority, registered      byte
	replace, dataCoding, defaultID, smLength        byte
}

type rawAddress struct {
	ton, npi byte
	value    []byte
}

// read follows sections 4.4.1, 4.6.1 and 4.7.1.
func (l *layout) read(p PDU) error {
	c := cursor{rest: p.Body}
	l.serviceType = c.cString("service_type")
	l.from = rawAddress{c.octet("source_addr_ton"), c.octet("source_addr_npi"), c.cString("source_addr")}
	l.to = rawAddress{c.octet("dest_addr_ton"), c.octet("dest_addr_npi"), c.cString("destination_addr")}
	l.esmClass = c.octet("esm_class")
	if p.Command == data.DATA_SM {
		l.registered, l.dataCoding = c.octet("registered_delivery"), c.octet("data_coding")
	} else {
		l.protocolID, l.priority = c.octet("protocol_id"), c.octet("priority_flag")
		l.schedule, l.validity = c.cString("schedule_delivery_time"), c.cString("validity_period")
		l.registered, l.replace = c.octet("registered_delivery"), c.octet("replace_if_present_flag")
		l.dataCoding, l.defaultID = c.octet("data_coding"), c.octet("sm_default_msg_id")
		l.smLength = c.octet("sm_length")
	}
	n := min(int(l.smLength), len(c.rest))
	l.userData, l.tlvs = c.rest[:n], c.rest[n:]
	return c.err()
}

func (l *layout) check() error {
	switch {
	case len(l.serviceType) >= data.SM_SRVTYPE_LEN:
		return &Error{data.ESME_RINVSERTYP, "service_type", "must be at most 5 characters"}
	case len(l.from.value) >= data.SM_ADDR_LEN:
		return &Error{data.ESME_RINVSRCADR, "source_addr", "must be at most 20 characters"}
	case len(l.to.value) >= data.SM_ADDR_LEN || len(l.to.value) == 0:
		return &Error{data.ESME_RINVDSTADR, "destination_addr", "must be 1 to 20 characters"}
	case int(l.smLength) > min(len(l.userData), data.SM_MSG_LEN):
		return &Error{data.ESME_RINVMSGLEN, "sm_length", "must be at most 254, and within the PDU"}
	}
	return checkTLVs(l.tlvs)
}

// ParseShortMessage reads a submit_sm, deliver_sm or data_sm as Verbatim content.
// The result shares no memory with p. An error is an *Error.
func ParseShortMessage(p PDU) (m ShortMessage, err error) {
	var l layout
	if err = l.read(p); err != nil {
		return m, err
	}
	if err = l.check(); err != nil {
		return m, err
	}
	if m.Schedule, err = ParseTime(l.schedule); err != nil {
		return m, &Error{data.ESME_RINVSCHED, "schedule_delivery_time", err.Error()}
	}
	if m.Validity, err = ParseTime(l.validity); err != nil {
		return m, &Error{data.ESME_RINVEXPIRY, "validity_period", err.Error()}
	}
	both := string(l.from.value) + string(l.to.value)
	m.From = messages.Address{Value: both[:len(l.from.value)], TON: l.from.ton, NPI: l.from.npi}
	m.To = messages.Address{Value: both[len(l.from.value):], TON: l.to.ton, NPI: l.to.npi}
	m.RegisteredDelivery, m.ReplaceIfPresent, m.DefaultMessageID = l.registered, l.replace, l.defaultID
	m.DataSM = p.Command == data.DATA_SM
	m.Content, err = l.content()
	return m, err
}

// described is the content without its user data and parameters.
func (l *layout) described() messages.Content {
	return messages.Content{
		Alphabet: text.AlphabetOf(l.dataCoding), Verbatim: true, ServiceType: string(l.serviceType),
		DataCoding: l.dataCoding, ESMClass: l.esmClass &^ data.SM_UDH_GSM, ProtocolID: l.protocolID, PriorityFlag: l.priority,
	}
}

func (l *layout) content() (messages.Content, error) {
	c := l.described()
	before, payload, after, found := cutPayload(l.tlvs)
	switch c.Payload = found && len(l.userData) == 0; {
	case c.Payload && len(after) > 0:
		c.Data, c.TLVs = owned(payload), slices.Concat(before, appendTLVHeader(nil, data.OPT_PAR_MSG_PAYLOAD, 0), after)
	case c.Payload:
		c.Data, c.TLVs = owned(payload), owned(before)
	case len(payload) > 0: // section 5.3.2.32
		return c, &Error{data.ESME_ROPTPARNOTALLWD, "message_payload", "must not come with a short_message"}
	default:
		c.Data, c.TLVs = owned(l.userData), owned(l.tlvs)
	}
	if l.esmClass&data.SM_UDH_GSM != 0 {
		if c.UDH, c.Data = cutUDH(c.Data); c.UDH == nil {
			return c, &Error{data.ESME_RINVESMCLASS, "udh", "esm_class announces a header, but no whole one begins the user data"}
		}
	}
	c.Piece = pieceOf(&c)
	return c, nil
}

// cutUDH gives no header unless the user data begins with a valid one.
func cutUDH(userData []byte) (udh, rest []byte) {
	if len(userData) > 0 {
		if n := 1 + int(userData[0]); n <= len(userData) && text.ValidUDH(userData[:n]) {
			return userData[:n:n], userData[n:]
		}
	}
	return nil, userData
}

// owned copies b, so that a queued message does not keep a whole socket read in memory.
func owned(b []byte) []byte { return append([]byte(nil), b...) }

// Append writes the body. User data that is too long for short_message goes in message_payload.
func (m *ShortMessage) Append(b []byte) []byte {
	c := &m.Content
	b = appendAddress(appendAddress(appendCString(b, c.ServiceType), m.From), m.To)
	if b = append(b, c.ESMClass); len(c.UDH) > 0 {
		b[len(b)-1] |= data.SM_UDH_GSM
	}
	size := len(c.UDH) + len(c.Data)
	if m.DataSM {
		return appendParameters(append(b, m.RegisteredDelivery, c.DataCoding), c, c.Payload || size > 0)
	}
	b = append(b, c.ProtocolID, c.PriorityFlag)
	b = append(m.Schedule.Append(b), 0)
	b = append(m.Validity.Append(b), 0)
	b = append(b, m.RegisteredDelivery, m.ReplaceIfPresent, c.DataCoding, m.DefaultMessageID)
	if c.Payload || size > data.SM_MSG_LEN {
		return appendParameters(append(b, 0), c, true)
	}
	return appendParameters(appendUserData(append(b, byte(size)), c), c, false)
}

func appendAddress(b []byte, a messages.Address) []byte {
	return appendCString(append(b, a.TON, a.NPI), a.Value)
}

func appendUserData(b []byte, c *messages.Content) []byte {
	return append(append(b, c.UDH...), c.Data...)
}

func appendParameters(b []byte, c *messages.Content, withPayload bool) []byte {
	if !withPayload {
		return append(b, c.TLVs...)
	}
	before, _, after, _ := cutPayload(c.TLVs)
	b = appendTLVHeader(append(b, before...), data.OPT_PAR_MSG_PAYLOAD, len(c.UDH)+len(c.Data))
	return append(appendUserData(b, c), after...)
}
