package smppserver

import (
	"encoding/binary"
	"math"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/messages/text"
)

const (
	maxLegacyUserData = 160 // SMPP 3.3's short_message

	// maxSplit octets fit in 255 parts, even after they have become UCS-2.
	maxSplit = 16_000
)

// dialect is how a bind is written to.
type dialect struct {
	charset text.Charset
	legacy  bool // SMPP 3.3, which has no TLVs
}

func (d dialect) receipt(n *messages.Notice) smpp.DeliveryReceipt {
	r := smpp.ReceiptFor(n)
	if first, _ := multiID(n.Event.Reference); first != "" {
		r.ID = first
	}
	r.NoTLVs = d.legacy
	return r
}

// inbound gives the content of each deliver_sm that a handset's message needs.
func (d dialect) inbound(n *messages.Notice) []messages.Content {
	c := *n.Content
	if c.Piece.Valid() && !text.HasConcat(c.UDH) && (d.legacy || len(c.TLVs) == 0) { // numbered by SAR, or by an HTTP provider
		c.UDH = text.WithConcat8(c.UDH, c.Piece.Ref, c.Piece.Of, c.Piece.Index)
	}
	if whole := smpp.WriteAs(c, d.charset); !d.legacy && len(whole.UDH)+len(whole.Data) <= math.MaxUint16 {
		return []messages.Content{whole}
	}
	c.Data = c.Data[:min(len(c.Data), maxSplit)]
	c.Payload, c.TLVs = false, nil
	if whole := smpp.WriteAs(c, d.charset); len(whole.UDH)+len(whole.Data) <= maxLegacyUserData {
		return []messages.Content{whole}
	}
	return d.split(c, binary.BigEndian.Uint16(n.ID[14:]))
}

// split converts before it cuts, and packs after.
func (d dialect) split(c messages.Content, ref uint16) (parts []messages.Content) {
	if d.charset == text.CharsetGSMPacked {
		c = smpp.WriteAs(c, text.CharsetGSM)
	} else {
		c = smpp.WriteAs(c, d.charset)
	}
	// The header goes if it already numbers a piece, or leaves no room.
	if text.HasConcat(c.UDH) || text.Count(c.Alphabet, c.UDH, c.Data) > text.MaxSegments {
		c.UDH = nil
	}
	for _, segment := range text.Split(c.Alphabet, c.UDH, c.Data, ref) {
		c.UDH, c.Data = segment.UDH, segment.Data
		parts = append(parts, smpp.WriteAs(c, d.charset))
	}
	return parts
}

// fitted cuts an HTTP provider's address to what the field holds.
func fitted(a messages.Address) messages.Address {
	a.Value = a.Value[:min(len(a.Value), data.SM_ADDR_LEN-1)]
	return a
}
