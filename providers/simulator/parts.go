package simulator

import (
	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/messages/text"
)

// Split is how a long inbound message travels. The zero value is UDH8.
type Split string

// The ways to carry a long message.
const (
	UDH8    Split = "udh8"
	UDH16   Split = "udh16"
	SAR     Split = "sar"
	Payload Split = "payload"
)

// Splits lists them all.
var Splits = []Split{UDH8, UDH16, SAR, Payload}

// The elements that join parts, from 3GPP TS 23.040 sections 9.2.3.24.1 and 9.2.3.24.8.
const concat8, concat16 = 0x00, 0x08

// cut divides a text between characters, leaving room in each part for the longer header.
func (how Split) cut(s string) (alphabet text.Alphabet, parts [][]byte) {
	alphabet, whole := text.Encode(s)
	alone, room, encode := 140, 132, text.EncodeUCS2
	if alphabet == text.GSM {
		alone, room, encode = 160, 152, func(s string) []byte { _, septets := text.Encode(s); return septets }
	}
	if len(whole) <= alone || how == Payload {
		return alphabet, [][]byte{whole}
	}
	var part []byte
	for _, r := range s {
		character := encode(string(r))
		if len(part)+len(character) > room {
			parts, part = append(parts, part), nil
		}
		part = append(part, character...)
	}
	return alphabet, append(parts, part)
}

// mark makes c a part of a longer message.
func (how Split) mark(c *messages.Content, reference uint16, number, total byte) {
	high, low := byte(reference>>8), byte(reference)
	switch how {
	case SAR:
		c.TLVs = smpp.AppendTLV(c.TLVs, data.OPT_PAR_SAR_MSG_REF_NUM, []byte{high, low})
		c.TLVs = smpp.AppendTLV(c.TLVs, data.OPT_PAR_SAR_TOT_SEG, []byte{total})
		c.TLVs = smpp.AppendTLV(c.TLVs, data.OPT_PAR_SAR_SEG_SNUM, []byte{number})
	case UDH16:
		c.UDH = []byte{6, concat16, 4, high, low, total, number}
	default:
		c.UDH = []byte{5, concat8, 3, low, total, number}
	}
}

// partOf reads a submit's place in its message.
func partOf(c *messages.Content) (number, total byte) {
	number, total = 1, 1
	for tag, value := range smpp.TLVs(c.TLVs) {
		switch {
		case len(value) != 1:
		case tag == data.OPT_PAR_SAR_SEG_SNUM:
			number = value[0]
		case tag == data.OPT_PAR_SAR_TOT_SEG:
			total = value[0]
		}
	}
	// The parser has checked that the header's elements are whole.
	for rest := c.UDH[min(len(c.UDH), 1):]; len(rest) > 0; rest = rest[2+int(rest[1]):] {
		if size := rest[1]; rest[0] == concat8 && size == 3 || rest[0] == concat16 && size == 4 {
			number, total = rest[size+1], rest[size]
		}
	}
	return number, total
}
