package smpp

import (
	"slices"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

// A link's charset gives the meaning of data_coding 0 alone. The coding groups of 3GPP TS 23.038, which carry
// a message class, name the GSM alphabet themselves; they are packed wherever the link packs.

// ReadAs gives content that came over a link its true Alphabet, and unpacks it.
func ReadAs(c *messages.Content, charset text.Charset) {
	switch {
	case c.Alphabet != text.GSM:
	case charset == text.CharsetGSMPacked:
		c.Data = text.Unpack(len(c.UDH), c.Data, c.Piece.Index < c.Piece.Of)
	case c.DataCoding == 0:
		c.Alphabet = charset.Alphabet()
	}
}

// WriteAs readies one PDU's content for a link: byte for byte unless the alphabets differ, and in UCS-2 if the link's
// cannot hold it. The result may be longer than a short message. Packed data is marked Binary.
func WriteAs(c messages.Content, charset text.Charset) messages.Content {
	if converts(&c, charset) {
		c = recoded(c, charset.Alphabet())
	}
	if charset == text.CharsetGSMPacked && c.Alphabet == text.GSM {
		c.Alphabet, c.Data = text.Binary, text.Pack(len(c.UDH), c.Data)
	}
	return c
}

// inDefaultAlphabet reports whether the content leaves its alphabet to the link.
func inDefaultAlphabet(c *messages.Content) bool {
	return c.DataCoding == 0 && (c.Alphabet == text.GSM || c.Alphabet == text.Latin1 || c.Alphabet == text.ASCII)
}

// converts reports whether the link needs other characters than those in c.Data. Packing would lose an eighth bit.
func converts(c *messages.Content, charset text.Charset) bool {
	return inDefaultAlphabet(c) && c.Alphabet != charset.Alphabet() ||
		charset == text.CharsetGSMPacked && c.Alphabet == text.GSM && slices.ContainsFunc(c.Data, func(b byte) bool { return b > 0x7F })
}

// recoded gives the same text in the alphabet, or else in UCS-2.
func recoded(c messages.Content, a text.Alphabet) messages.Content {
	c.Alphabet, c.Data = text.EncodeIn(a, text.DecodeUnder(c.Alphabet, c.UDH, c.Data))
	if c.UDH = text.WithoutShifts(c.UDH); c.Alphabet == text.UCS2 {
		c.DataCoding = asUCS2(c.DataCoding)
	}
	return c
}

// asUCS2 keeps what a GSM data_coding says beside its alphabet (3GPP TS 23.038 section 4).
func asUCS2(dataCoding byte) byte {
	switch dataCoding >> 4 {
	case 0xC, 0xD: // message waiting
		return 0xE0 | dataCoding&0x0F
	case 0xF: // this group has a class, but no UCS-2
		return 0x18 | dataCoding&0x03
	}
	return dataCoding | 0x08
}
