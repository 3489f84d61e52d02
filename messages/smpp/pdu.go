// Package smpp reads and writes SMPP 3.4, and holds the one link type that servers and clients share.
//
// Commands and statuses are the constants of gosmpp's data package. Bodies are built by appending
// to the caller's buffer, which can stay on its stack. Section numbers are those of the SMPP 3.4 specification, revision 1.2.
package smpp

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"

	"github.com/linxGnu/gosmpp/data"
)

const (
	headerSize = 16

	// MaxPDUSize is the longest PDU that is read: a full message_payload, and a kibibyte for the rest.
	MaxPDUSize = 65 << 10
)

type (
	// Command is a command_id.
	Command = data.CommandIDType

	// Status is a command_status.
	Status = data.CommandStatusType

	// Sequence is a sequence_number, which pairs a response with its request.
	Sequence uint32
)

// Header is all that is needed to answer a request.
type Header struct {
	Command Command
	Status  Status
	Seq     Sequence
}

// PDU is one protocol data unit, with its body unread.
type PDU struct {
	Header
	Body []byte
}

// IsResponse reports whether the PDU answers a request, as a generic_nack does too.
func (h Header) IsResponse() bool { return h.Command&data.GENERIC_NACK != 0 }

func (h Header) response(status Status) Header {
	return Header{h.Command | data.GENERIC_NACK, status, h.Seq}
}

// MessageID reads the id in a response. Its terminator may be missing, and so may the whole body.
func (p PDU) MessageID() string { return token(p.Body, maxID) }

func readHeader(b []byte) Header {
	be := binary.BigEndian
	return Header{Command(be.Uint32(b[4:])), Status(be.Uint32(b[8:])), Sequence(be.Uint32(b[12:]))}
}

func appendPDU(b []byte, h Header, body []byte) []byte {
	for _, word := range [...]uint32{uint32(headerSize + len(body)), uint32(h.Command), uint32(h.Status), uint32(h.Seq)} {
		b = binary.BigEndian.AppendUint32(b, word)
	}
	return append(b, body...)
}

// Error is a refusal in SMPP's terms: ours of a malformed PDU, or a peer's of our bind.
type Error struct {
	Status Status
	Field  string
	Detail string
}

func (e *Error) Error() string { return e.Field + ": " + e.Detail }

// StatusOf gives the command_status that answers err.
func StatusOf(err error) Status {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return data.ESME_RSYSERR
}

// StatusCode spells a status as carriers' documents do: 0x0000000b.
func StatusCode(s Status) string {
	var word [4]byte
	binary.BigEndian.PutUint32(word[:], uint32(s))
	return "0x" + hex.EncodeToString(word[:])
}

// cursor reads a body field by field. Past the end it gives zeros, and remembers the first field that was cut.
type cursor struct {
	rest []byte
	cut  string
}

func (c *cursor) err() error {
	if c.cut == "" {
		return nil
	}
	return &Error{data.ESME_RINVCMDLEN, c.cut, "the PDU ends before this field does"}
}

func (c *cursor) end(field string) {
	if c.rest = nil; c.cut == "" {
		c.cut = field
	}
}

func (c *cursor) octet(field string) byte {
	if len(c.rest) == 0 {
		c.end(field)
		return 0
	}
	b := c.rest[0]
	c.rest = c.rest[1:]
	return b
}

func (c *cursor) cString(field string) []byte {
	n := bytes.IndexByte(c.rest, 0)
	if n < 0 {
		c.end(field)
		return nil
	}
	s := c.rest[:n]
	c.rest = c.rest[n+1:]
	return s
}

// appendCString stops at a NUL in s, which would otherwise shift every later field.
func appendCString(b []byte, s string) []byte {
	from := len(b)
	b = append(append(b, s...), 0)
	return b[:from+bytes.IndexByte(b[from:], 0)+1]
}
