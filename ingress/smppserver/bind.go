package smppserver

import (
	"cmp"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/messages/text"
)

// bind is what a client logged in as.
type bind struct {
	*accounts.Account
	dialect
	command  smpp.Command
	idFormat messages.IDFormat
	sender   messages.Address // for a message that has none
	presence *cluster.Connection
}

func newBind(account *accounts.Account, version byte) *bind {
	b := &bind{idFormat: account.IDFormat, dialect: dialect{account.Charset, version < data.SMPP_V34}}
	b.adopt(account)
	if b.legacy {
		b.idFormat = cmp.Or(b.idFormat, messages.HexID)
	}
	return b
}

func (b *bind) adopt(account *accounts.Account) {
	b.Account = account
	b.sender, _ = messages.ParseSender(account.DefaultSender) // none gives the zero Address
}

// read applies the account's settings to content as it came.
func (b *bind) read(c *messages.Content, dataSM bool) {
	smpp.ReadAs(c, b.charset)
	if b.DenyTLVs {
		c.TLVs = keepTLVs(c.TLVs, isSAR)
	}
	// A data_sm has no other place for its text, and many carriers take no message_payload.
	if dataSM && text.Count(c.Alphabet, c.UDH, c.Data) == 1 {
		leavePayload(c)
	}
	if b.Transliterate && c.DataCoding == text.UCS2.DataCoding() && len(c.UDH) == 0 && !c.Piece.Valid() {
		transliterate(c)
	}
}

// transliterate changes a client's own encoding only where that saves a part.
func transliterate(c *messages.Content) {
	if parts := text.Count(text.UCS2, nil, c.Data); parts > 1 {
		plain := messages.TextContent(text.Transliterate(text.Decode(text.UCS2, c.Data)))
		if plain.Parts() < parts {
			c.Alphabet, c.Data, c.DataCoding, c.Verbatim = plain.Alphabet, plain.Data, plain.DataCoding, false
			leavePayload(c)
		}
	}
}

// leavePayload drops the empty message_payload that may be keeping a place among the TLVs.
func leavePayload(c *messages.Content) {
	c.Payload, c.TLVs = false, keepTLVs(c.TLVs, func(tag smpp.Tag) bool { return tag != data.OPT_PAR_MSG_PAYLOAD })
}

func isSAR(tag smpp.Tag) bool {
	return tag == data.OPT_PAR_SAR_MSG_REF_NUM || tag == data.OPT_PAR_SAR_TOT_SEG || tag == data.OPT_PAR_SAR_SEG_SNUM
}

func keepTLVs(raw []byte, keep func(smpp.Tag) bool) (kept []byte) {
	for tag, value := range smpp.TLVs(raw) {
		if keep(tag) {
			kept = smpp.AppendTLV(kept, tag, value)
		}
	}
	return kept
}
