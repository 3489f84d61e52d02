package smpp

import (
	"bytes"
	"slices"

	"github.com/linxGnu/gosmpp/data"
	"golang.org/x/text/encoding/charmap"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

// padding is the tag that zeros behind the last field appear to have. Section 5.3.2 reserves it.
const padding Tag = 0

// ParseInbound reads a handset's message from a deliver_sm or data_sm. The result shares no memory with p.
//
// A carrier repeats what is refused and then drops it, so all but a body cut short in its fixed fields is read
// as far as it goes. The content is well formed, whatever came.
func ParseInbound(p PDU, charset text.Charset) (messages.Inbound, error) {
	var l layout
	if err := l.read(p); err != nil {
		return messages.Inbound{}, err
	}
	c := l.described()
	c.ServiceType = token(l.serviceType, data.SM_SRVTYPE_LEN-1)
	c.Data, c.TLVs = owned(l.userData), WithoutTLVs(l.tlvs, data.OPT_PAR_MSG_PAYLOAD, padding)
	if _, payload, _, _ := cutPayload(l.tlvs); len(payload) > 0 {
		c.Data, c.Payload = owned(payload), true
	}
	if l.esmClass&data.SM_UDH_GSM != 0 {
		c.UDH, c.Data = cutAnyUDH(c.Data)
	}
	c.Piece = pieceOf(&c)
	ReadAs(&c, charset) // before the header is mended, since its size gives the fill bits
	readOctets(&c)
	c.UDH, c.Data = text.Mend(c.UDH), withoutTerminator(c.Alphabet, c.Data)
	return messages.Inbound{From: l.from.lenient(), To: l.to.lenient(), Content: c}, nil
}

// otherCharsets are the one-octet codings of section 5.2.19 that no Alphabet stands for.
var otherCharsets = map[byte]*charmap.Charmap{6: charmap.ISO8859_5, 7: charmap.ISO8859_8}

// readOctets saves text that would otherwise come out as hexadecimal, or as replacement characters.
func readOctets(c *messages.Content) {
	if charset := otherCharsets[c.DataCoding]; charset != nil {
		decoded, _ := charset.NewDecoder().Bytes(c.Data) // what it cannot read, it replaces
		c.Alphabet, c.DataCoding, c.Data = text.UCS2, text.UCS2.DataCoding(), text.EncodeUCS2(string(decoded))
	}
	// GSM has no eighth bit, so this carrier's default alphabet is Latin-1.
	if c.Alphabet == text.GSM && c.DataCoding == 0 && slices.ContainsFunc(c.Data, func(b byte) bool { return b > 0x7F }) {
		c.Alphabet = text.Latin1
	}
}

func (a rawAddress) lenient() messages.Address {
	return messages.Address{Value: token(a.value, maxAddress), TON: a.ton, NPI: a.npi}
}

// cutAnyUDH takes a malformed header for one too, unless its length octet could be the first character of a text.
func cutAnyUDH(userData []byte) (udh, rest []byte) {
	if len(userData) > 0 {
		if n := 1 + int(userData[0]); n <= len(userData) && (n <= ' ' || text.ValidUDH(userData[:n])) {
			return userData[:n:n], userData[n:]
		}
	}
	return nil, userData
}

// withoutTerminator drops the NUL that some carriers count into the text. In GSM that octet is a character.
func withoutTerminator(a text.Alphabet, b []byte) []byte {
	switch {
	case a == text.Latin1 || a == text.ASCII:
		return bytes.TrimRight(b, "\x00")
	case a == text.UCS2 && len(b)%2 == 1:
		return bytes.TrimSuffix(b, []byte{0})
	}
	return b
}
