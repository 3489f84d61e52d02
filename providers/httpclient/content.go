package httpclient

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strconv"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/providers"
)

// Split leaves text whole, for the provider to cut, and cuts data that it can give a header.
// What the request has no placeholder for is not sent without it: there are no parts.
func (p *Provider) Split(m *messages.Message) (parts []messages.Content) {
	pieces := m.Pieces()
	if slices.ContainsFunc(pieces, func(c *messages.Content) bool { return !p.expresses(c) || p.asText(c) != p.asText(pieces[0]) }) {
		return nil
	}
	if p.asText(pieces[0]) {
		parts = p.wholeText(pieces)
	} else {
		for _, c := range pieces {
			parts = append(parts, p.cutData(c, m.ConcatRef)...)
		}
	}
	for i := range parts {
		parts[i].Piece = messages.Piece{Index: byte(i + 1), Of: byte(len(parts))}
	}
	return parts
}

func (p *Provider) asText(c *messages.Content) bool {
	return p.blueprint.uses[phText] && c.Alphabet != text.Binary
}

func (p *Provider) expresses(c *messages.Content) bool {
	uses, class := &p.blueprint.uses, classOf(c.DataCoding)
	ordinary := c.DataCoding < 0x10 || class == "1" // class 1 is where a handset keeps any message
	switch {
	case !ordinary && !uses[phDataCoding] && (class == "" || !uses[phClass]), c.ProtocolID != 0 && !uses[phProtocolID]:
		return false
	case p.asText(c):
		return len(c.UDH) == 0 || onlyConcatenates(c.UDH)
	}
	return uses[phData] && (len(c.UDH) == 0 || uses[phUDH])
}

// classOf reads the coding groups that have one (3GPP TS 23.038 section 4).
func classOf(dataCoding byte) string {
	if group := dataCoding >> 4; group == 0x1 || group == 0xF {
		return strconv.Itoa(int(dataCoding & 3))
	}
	return ""
}

// onlyConcatenates knows the elements with an 8-bit and a 16-bit reference (3GPP TS 23.040 section 9.2.3.24).
func onlyConcatenates(udh []byte) bool {
	return len(udh) == 6 && udh[1] == 0x00 || len(udh) == 7 && udh[1] == 0x08
}

// wholeText is one part, unless the provider gives an id for each that it makes. Then there are as many,
// so that each is tracked: the first carries the request, and the others share its answer.
func (p *Provider) wholeText(pieces []*messages.Content) []messages.Content {
	whole, first := messages.TextContent(messages.TextOf(pieces)), pieces[0]
	if whole.ProtocolID = first.ProtocolID; first.DataCoding >= 0x10 {
		whole.DataCoding = first.DataCoding
	}
	if !p.reader.idPerPart {
		return []messages.Content{whole}
	}
	return slices.Repeat([]messages.Content{whole}, min(whole.Parts(), text.MaxSegments))
}

// follows reports whether a part went out in the request of the one before it.
func (p *Provider) follows(c *messages.Content) bool { return p.asText(c) && c.Piece.Index > 1 }

func (p *Provider) cutData(c *messages.Content, ref uint16) (parts []messages.Content) {
	if whole := *c; c.Piece.Valid() || !p.blueprint.uses[phUDH] {
		if c.Piece.Valid() && !text.HasConcat(c.UDH) { // SAR parameters do not travel over HTTP
			whole.UDH = text.WithConcat8(c.UDH, c.Piece.Ref, c.Piece.Of, c.Piece.Index)
		}
		return []messages.Content{whole}
	}
	for _, segment := range text.Split(c.Alphabet, c.UDH, c.Data, ref) {
		part := *c
		part.UDH, part.Data = segment.UDH, segment.Data
		parts = append(parts, part)
	}
	return parts
}

func (p *Provider) valuesOf(s *providers.Submission) *values {
	m, c := s.Message, s.Content
	validity := max(m.ExpiresAt.Sub(s.Now), p.config.MinValidity, time.Second)
	validity = min(validity, cmp.Or(p.config.MaxValidity, validity))
	v := &values{
		phTo: m.To.String(), phToDigits: m.To.Digits(), phFrom: m.From.String(), phFromDigits: m.From.Digits(), phID: ownID(s),
		phEncoding: cmp.Or(p.config.Encodings[c.Alphabet.String()], c.Alphabet.String()),
		phClass:    classOf(c.DataCoding), phDataCoding: strconv.Itoa(int(c.DataCoding)),
		phValidity: strconv.Itoa(int(validity.Seconds())), phValidityMS: strconv.FormatInt(validity.Milliseconds(), 10),
	}
	if p.asText(c) {
		v[phText] = messages.TextOf([]*messages.Content{c})
	} else {
		v[phData], v[phUDH] = hex.EncodeToString(c.Data), hex.EncodeToString(c.UDH)
	}
	if c.ProtocolID != 0 {
		v[phProtocolID] = strconv.Itoa(int(c.ProtocolID))
	}
	if s.WantReceipt {
		v[phReceiptURL] = p.receiptURL
	}
	return v
}

// ownID is the same each time that a part is sent, so a provider can take it as an idempotency key.
func ownID(s *providers.Submission) string {
	if index := s.Content.Piece.Index; index > 1 {
		return s.Message.ID.String() + "-" + strconv.Itoa(int(index))
	}
	return s.Message.ID.String()
}
