package smpp

import (
	"encoding/binary"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

// pieceOf reads the header, which is what a handset goes by, and failing that the SAR parameters (section 5.3.2.22).
func pieceOf(c *messages.Content) (p messages.Piece) {
	if p.Ref, p.Of, p.Index = text.Concat(c.UDH); p.Valid() {
		return p
	}
	p, hasRef := messages.Piece{}, false
	for tag, v := range TLVs(c.TLVs) {
		switch {
		case len(v) == 0:
		case tag == data.OPT_PAR_SAR_MSG_REF_NUM:
			if p.Ref, hasRef = uint16(v[0]), true; len(v) > 1 {
				p.Ref = binary.BigEndian.Uint16(v[len(v)-2:])
			}
		case tag == data.OPT_PAR_SAR_TOT_SEG:
			p.Of = v[len(v)-1] // some peers send a wider integer
		case tag == data.OPT_PAR_SAR_SEG_SNUM:
			p.Index = v[len(v)-1]
		}
	}
	if !hasRef || !p.Valid() {
		return messages.Piece{}
	}
	return p
}
