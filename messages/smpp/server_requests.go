package smpp

import (
	"slices"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
)

// Reference is how a query_sm, cancel_sm or replace_sm names its message.
type Reference struct {
	ID   string
	From messages.Address // may be left out
	To   messages.Address // in a cancel_sm alone, and may be left out
}

// ParseReference reads a query_sm or a cancel_sm (sections 4.8.1 and 4.9.1). An error is an *Error.
func ParseReference(p PDU) (Reference, error) {
	c := cursor{rest: p.Body}
	if p.Command == data.CANCEL_SM {
		c.cString("service_type")
	}
	r := c.reference()
	if p.Command == data.CANCEL_SM {
		r.To = c.address("destination_addr")
	}
	return r, c.err()
}

func (c *cursor) reference() Reference {
	return Reference{ID: token(c.cString("message_id"), data.SM_MSGID_LEN), From: c.address("source_addr")}
}

// address keeps enough of a value that is too long to show that it is.
func (c *cursor) address(field string) messages.Address {
	ton, npi, value := c.octet(field), c.octet(field), c.cString(field)
	return messages.Address{TON: ton, NPI: npi, Value: string(value[:min(len(value), data.SM_ADDR_LEN)])}
}

// Replacement is the body of a replace_sm.
type Replacement struct {
	Reference
	Schedule, Validity Time // zero keeps the message's own
	RegisteredDelivery byte
	UserData           []byte // in the message's own data_coding, with a header if the message had one
}

// ParseReplacement follows section 4.10.1, and takes the message_payload that SMPP 5.0 added. An error is an *Error.
func ParseReplacement(p PDU) (r Replacement, err error) {
	c := cursor{rest: p.Body}
	r.Reference = c.reference()
	schedule, validity := c.cString("schedule_delivery_time"), c.cString("validity_period")
	r.RegisteredDelivery = c.octet("registered_delivery")
	c.octet("sm_default_msg_id")
	size := int(c.octet("sm_length"))
	if err = c.err(); err != nil {
		return r, err
	}
	if size > min(len(c.rest), data.SM_MSG_LEN) {
		return r, &Error{data.ESME_RINVMSGLEN, "sm_length", "must be at most 254, and within the PDU"}
	}
	if r.Schedule, err = ParseTime(schedule); err != nil {
		return r, &Error{data.ESME_RINVSCHED, "schedule_delivery_time", err.Error()}
	}
	if r.Validity, err = ParseTime(validity); err != nil {
		return r, &Error{data.ESME_RINVEXPIRY, "validity_period", err.Error()}
	}
	if r.UserData = owned(c.rest[:size]); size == 0 {
		_, payload, _, _ := cutPayload(c.rest)
		r.UserData = owned(payload)
	}
	return r, checkTLVs(c.rest[size:])
}

// Content is what a submit_sm would have brought, with the old content's fields and the new user data.
func (r *Replacement) Content(old messages.Content) (messages.Content, error) {
	if len(old.UDH) > 0 {
		old.ESMClass |= data.SM_UDH_GSM
	}
	old.UDH, old.Data = nil, r.UserData
	m := ShortMessage{To: anyRecipient, Content: old}
	m, err := ParseShortMessage(PDU{Header{Command: data.SUBMIT_SM}, m.Append(nil)})
	return m.Content, err
}

// anyRecipient stands in where the rest of a PDU is read as a submit_sm.
var anyRecipient = messages.Address{Value: "0"}

// The dest_flag of a submit_multi (section 5.2.25).
const (
	destinationAddress = 1
	destinationList    = 2
)

// ParseMulti reads a submit_multi (section 4.5.1) as a message to the first of its recipients. An error is an *Error.
func ParseMulti(p PDU) (m ShortMessage, recipients []messages.Address, err error) {
	c := cursor{rest: p.Body}
	c.cString("service_type")
	c.address("source_addr")
	head := p.Body[:len(p.Body)-len(c.rest)]
	if recipients, err = c.recipients(); err != nil {
		return m, nil, err
	}
	m, err = ParseShortMessage(PDU{Header{Command: data.SUBMIT_SM}, slices.Concat(head, appendAddress(nil, anyRecipient), c.rest)})
	m.To = recipients[0]
	return m, recipients, err
}

func (c *cursor) recipients() (list []messages.Address, _ error) {
	for range c.octet("number_of_dests") {
		switch flag, to := c.octet("dest_flag"), c.address("destination_addr"); {
		case flag == destinationList:
			return nil, &Error{data.ESME_RCNTSUBDL, "dl_name", "there are no distribution lists"}
		case c.cut != "":
		case flag != destinationAddress:
			return nil, &Error{data.ESME_RINVDESTFLAG, "dest_flag", "must be 1"}
		case len(to.Value) >= data.SM_ADDR_LEN:
			return nil, &Error{data.ESME_RINVDSTADR, "destination_addr", "must be at most 20 characters"}
		default:
			list = append(list, to)
		}
	}
	if len(list) == 0 && c.cut == "" {
		return nil, &Error{data.ESME_RINVNUMDESTS, "number_of_dests", "must be at least 1"}
	}
	return list, c.err()
}
