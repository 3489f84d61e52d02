package smpp

import (
	"context"
	"errors"
	"fmt"

	"github.com/linxGnu/gosmpp/data"
)

const (
	// maxBindField is well above the 15 and 8 characters of section 4.1.1, which many peers exceed.
	maxBindField = 128

	// maxEarlyPDUs bounds what a peer may send before it answers a bind.
	maxEarlyPDUs = 100
)

// Bind is the body of a bind_transmitter, bind_receiver or bind_transceiver.
type Bind struct {
	SystemID, Password, SystemType string
	Version                        byte // data.SMPP_V34; anything lower takes no TLVs
	TON, NPI                       byte
	AddressRange                   string
}

// IsBind reports whether the PDU is one of the three bind requests.
func (h Header) IsBind() bool {
	return h.Command == data.BIND_TRANSCEIVER || h.Command == data.BIND_TRANSMITTER || h.Command == data.BIND_RECEIVER
}

// ParseBind reads a bind request. An error is an *Error.
func ParseBind(p PDU) (Bind, error) {
	c := cursor{rest: p.Body}
	b := Bind{
		string(c.cString("system_id")), string(c.cString("password")), string(c.cString("system_type")),
		c.octet("interface_version"), c.octet("addr_ton"), c.octet("addr_npi"), string(c.cString("address_range")),
	}
	const tooLong = "must be at most 128 characters"
	switch {
	case len(b.SystemID) > maxBindField:
		return Bind{}, &Error{data.ESME_RINVSYSID, "system_id", tooLong}
	case len(b.Password) > maxBindField:
		return Bind{}, &Error{data.ESME_RINVPASWD, "password", tooLong}
	case len(b.SystemType) > maxBindField:
		return Bind{}, &Error{data.ESME_RINVSYSTYP, "system_type", tooLong}
	case len(b.AddressRange) > maxBindField:
		return Bind{}, &Error{data.ESME_RBINDFAIL, "address_range", tooLong}
	}
	return b, c.err()
}

// Append writes the body.
func (b *Bind) Append(body []byte) []byte {
	body = appendCString(appendCString(appendCString(body, b.SystemID), b.Password), b.SystemType)
	return appendCString(append(body, b.Version, b.TON, b.NPI), b.AddressRange)
}

// AcceptBind answers a bind with success. A peer whose version takes TLVs is told that ours does too.
func (c *Conn) AcceptBind(request Header, systemID string, peerVersion byte) {
	body := appendCString(nil, systemID)
	if peerVersion >= data.SMPP_V34 {
		body = AppendTLV(body, data.OPT_PAR_SC_IF_VER, []byte{data.SMPP_V34})
	}
	c.Send(request.response(data.ESME_ROK), body)
}

// Bind logs in, and waits for the answer until ctx ends. A refusal is an *Error with the peer's status.
// Whatever else arrives meanwhile is kept for Read. After an error the link is good only for Close.
func (c *Conn) Bind(ctx context.Context, command Command, login Bind) error {
	stop := context.AfterFunc(ctx, func() { c.Shutdown(context.Cause(ctx)) })
	c.Request(command, login.Append(nil))
	answer, err := c.awaitBindResponse()
	switch {
	case !stop():
		return fmt.Errorf("no answer to the bind: %w", context.Cause(ctx))
	case err != nil:
		return fmt.Errorf("no answer to the bind: %w", err)
	case answer.Status != data.ESME_ROK || answer.Command == data.GENERIC_NACK:
		return &Error{answer.Status, "bind", "refused with " + StatusCode(answer.Status) + " (" + answer.Status.Desc() + ")"}
	}
	c.in.peerVersion = versionIn(answer)
	return nil
}

// PeerVersion is the sc_interface_version in the answer to Bind, or 0 if it had none.
func (c *Conn) PeerVersion() byte { return c.in.peerVersion }

func versionIn(answer PDU) byte {
	c := cursor{rest: answer.Body}
	c.cString("system_id")
	for tag, value := range TLVs(c.rest) {
		if tag == data.OPT_PAR_SC_IF_VER && len(value) == 1 {
			return value[0]
		}
	}
	return 0
}

func (c *Conn) awaitBindResponse() (answer PDU, err error) {
	var others []PDU
	for !answer.IsResponse() {
		if len(others) > maxEarlyPDUs {
			return answer, errors.New("the peer sends other PDUs instead")
		}
		pdus, err := c.Read()
		if err != nil {
			return answer, err
		}
		for _, p := range pdus {
			switch {
			case p.IsResponse() && !answer.IsResponse(): // the bind is our only request so far
				answer = p
			case p.Command == data.ENQUIRE_LINK:
				c.Handle(p.Header)
			default:
				others = append(others, p)
			}
		}
	}
	c.in.held = others
	return answer, nil
}
