package smpp

import (
	"bytes"
	"math"
	"slices"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

// Concat is how a long message is framed.
type Concat string

// The styles. With none, our own splitting uses ConcatUDH, and a client's framing stays.
const (
	ConcatUDH     Concat = "udh"
	ConcatUDH16   Concat = "udh16"
	ConcatSAR     Concat = "sar"
	ConcatPayload Concat = "payload"
)

// Framing is how a link takes text.
type Framing struct {
	Charset text.Charset
	Concat  Concat
	NoTLVs  bool // the peer speaks SMPP 3.3, so SAR and message_payload give way to a header
}

// Split gives the contents of the PDUs that carry a message, or nil if the link cannot carry it.
// The pieces are in order, and ref joins the parts of whatever has no reference of its own.
func (f Framing) Split(pieces []*messages.Content, ref uint16) (parts []messages.Content) {
	if f.NoTLVs && (f.Concat == ConcatSAR || f.Concat == ConcatPayload) {
		f.Concat = ConcatUDH
	}
	if !slices.ContainsFunc(pieces, f.reframes) {
		for _, c := range pieces {
			parts = append(parts, WriteAs(*c, f.Charset))
		}
		return parts
	}
	if whole, ok := join(pieces); ok {
		if p := pieceOf(pieces[0]); p.Valid() {
			ref = p.Ref
		}
		return f.cut(whole, ref)
	}
	return f.restyle(pieces, ref)
}

// reframes reports whether the content cannot go as the one PDU that it is.
func (f Framing) reframes(c *messages.Content) bool {
	isPiece := pieceOf(c).Valid()
	switch {
	case !c.Verbatim && !isPiece, f.blurs(c, c.Data, capacity(c, len(c.UDH))):
		return true
	case f.NoTLVs && (c.Payload || isPiece && !text.HasConcat(c.UDH)):
		return true
	case f.Concat != "" && (isPiece || c.Payload || len(c.Data) > capacity(c, len(c.UDH))):
		return true
	case !converts(c, f.Charset):
		return false
	}
	// Converted alone, a piece might outgrow its part, differ in coding from the others, or lose half a character.
	air := f.onAir(*c)
	room := capacity(&air, len(air.UDH))
	return c.Payload || len(air.Data) > room || f.blurs(&air, air.Data, room) ||
		isPiece && (air.Alphabet != text.GSM || c.Alphabet == text.GSM && text.EndsInEscape(c.Data))
}

func capacity(c *messages.Content, headerSize int) int {
	if inDefaultAlphabet(c) {
		return text.Capacity(text.GSM, headerSize)
	}
	return text.Capacity(c.Alphabet, headerSize)
}

// onAir gives the text as the network will carry it, which is what sizes its parts:
// a carrier that takes Latin-1 or ASCII turns it into GSM, where some characters count twice.
func (f Framing) onAir(c messages.Content) messages.Content {
	if converts(&c, f.Charset) {
		c = recoded(c, f.Charset.Alphabet())
	}
	if inDefaultAlphabet(&c) && c.Alphabet != text.GSM {
		c = recoded(c, text.GSM)
	}
	return c
}

// unframed is the content with nothing that says how it was split.
func unframed(c messages.Content) messages.Content {
	c.UDH, c.Piece = text.WithoutConcat(c.UDH), messages.Piece{}
	c.TLVs = WithoutTLVs(c.TLVs, data.OPT_PAR_SAR_MSG_REF_NUM, data.OPT_PAR_SAR_TOT_SEG, data.OPT_PAR_SAR_SEG_SNUM,
		data.OPT_PAR_MSG_PAYLOAD, data.OPT_PAR_MORE_MSGS)
	return c
}

// join fails if a piece is missing, or has a coding or header elements of its own.
func join(pieces []*messages.Content) (whole messages.Content, ok bool) {
	if p := pieceOf(pieces[0]); !p.Valid() || int(p.Of) != len(pieces) {
		return unframed(*pieces[0]), !p.Valid() && len(pieces) == 1
	}
	whole = unframed(*pieces[0])
	whole.Data, whole.Payload = nil, false
	for _, c := range pieces {
		if c.DataCoding != whole.DataCoding || c.Alphabet != whole.Alphabet || !bytes.Equal(text.WithoutConcat(c.UDH), whole.UDH) {
			return whole, false
		}
		whole.Data = append(whole.Data, c.Data...)
	}
	return whole, true
}

// cut frames a whole message.
func (f Framing) cut(c messages.Content, ref uint16) []messages.Content {
	payload := f.Concat == ConcatPayload || f.Concat == "" && c.Payload && !f.NoTLVs
	c = f.onAir(c)
	room := capacity(&c, len(c.UDH))
	if fits := len(c.Data) <= room; (fits || payload) && !f.blurs(&c, c.Data, room) {
		c.Payload = payload && (c.Payload || !fits)
		if c = WriteAs(c, f.Charset); len(c.UDH)+len(c.Data) > math.MaxUint16 {
			return nil
		}
		return []messages.Content{c}
	}
	room = f.room(&c)
	runs := text.Chop(c.Alphabet, c.Data, room)
	if slices.ContainsFunc(runs, func(run []byte) bool { return f.blurs(&c, run, room) }) {
		runs = text.Chop(c.Alphabet, c.Data, room-1)
	}
	parts := slices.Grow([]messages.Content(nil), len(runs))
	for i, run := range runs {
		c.Data = run
		parts = append(parts, f.part(c, messages.Piece{Ref: ref, Index: byte(i + 1), Of: byte(len(runs))}))
	}
	return parts
}

// blurs reports whether a packed part would end in a character that looks like padding, with no room to say otherwise.
func (f Framing) blurs(c *messages.Content, run []byte, room int) bool {
	return f.Charset == text.CharsetGSMPacked && c.Alphabet == text.GSM && len(run) == room && text.EndsLikePadding(run)
}

// room is how much of the content one part holds. Of SAR the carrier makes a header, whose reference may be 16 bits.
func (f Framing) room(c *messages.Content) int {
	header := max(len(c.UDH), 1) + 5
	if f.Concat == ConcatUDH16 || f.Concat == ConcatSAR {
		header++
	}
	return capacity(c, header)
}

func (f Framing) part(c messages.Content, p messages.Piece) messages.Content {
	switch c.Payload = false; f.Concat {
	case ConcatSAR:
		c.TLVs = AppendTLV(slices.Clip(c.TLVs), data.OPT_PAR_SAR_MSG_REF_NUM, []byte{byte(p.Ref >> 8), byte(p.Ref)})
		c.TLVs = AppendTLV(c.TLVs, data.OPT_PAR_SAR_TOT_SEG, []byte{p.Of})
		c.TLVs = AppendTLV(c.TLVs, data.OPT_PAR_SAR_SEG_SNUM, []byte{p.Index})
	case ConcatUDH16:
		c.UDH = text.WithConcat16(c.UDH, p.Ref, p.Of, p.Index)
	default:
		c.UDH = text.WithConcat8(c.UDH, p.Ref, p.Of, p.Index)
	}
	return WriteAs(c, f.Charset)
}

// restyle frames pieces that cannot be joined. Each keeps its number, so that the handset can still join them,
// in the link's style or else behind the smallest header. One that fits neither becomes a message of its own.
func (f Framing) restyle(pieces []*messages.Content, ref uint16) (parts []messages.Content) {
	smallest := Framing{Charset: f.Charset, Concat: ConcatUDH}
	airs, style := make([]messages.Content, len(pieces)), f
	for i, c := range pieces {
		if airs[i] = f.onAir(unframed(*c)); len(airs[i].Data) > f.room(&airs[i]) {
			style = smallest
		}
	}
	for i, air := range airs {
		if p := pieceOf(pieces[i]); p.Valid() && len(air.Data) <= style.room(&air) {
			parts = append(parts, style.part(air, p))
		} else if own := f.cut(air, ref+uint16(i)); own != nil {
			parts = append(parts, own...)
		} else {
			return nil
		}
	}
	return parts
}
