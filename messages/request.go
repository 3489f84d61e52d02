package messages

import (
	"strconv"
	"time"

	"github.com/baton/baton/messages/text"
)

// Request is what a client asked for. It does not change once admitted.
type Request struct {
	Account   AccountName
	From, To  Address
	AskedFrom string // the sender that the client gave, if a route has rewritten it
	Content   Content
	Return    Return
	Reference string
	Label     string // Kannel's smsc, for routes to match
	IDFormat  IDFormat
	Lane      LaneName // empty lets the gate choose
	Priority  Priority
	Ranked    bool          // the client chose Priority, so the lane's does not apply
	SendAt    Instant       // zero is at once
	Validity  time.Duration // from SendAt or admission; zero is the default

	// ReplaceKey makes it supersede the account's last message to this recipient with the same key.
	ReplaceKey string
}

// IDFormat is how a client wants its ids. The numbers are stored.
type IDFormat uint8

// The formats. Zero is the UUID; the others fit a signed 32-bit integer, and SMPP 3.3's message_id when in hex.
const (
	DecimalID IDFormat = 1
	HexID     IDFormat = 2
)

// Spell writes a short id.
func (f IDFormat) Spell(n uint32) string {
	if f == HexID {
		return strconv.FormatUint(uint64(n), 16)
	}
	return strconv.FormatUint(uint64(n), 10)
}

// Priority runs from 0 to MaxPriority, which goes first.
type Priority uint8

// MaxPriority is the most urgent priority.
const MaxPriority Priority = 3

// Content is what reaches the handset, with the submit_sm fields that describe it.
type Content struct {
	Alphabet text.Alphabet
	Data     []byte // in Alphabet, without the header
	UDH      []byte // with its length octet
	TLVs     []byte // as on the wire, in order
	Verbatim bool   // it came in one PDU, and leaves as it is unless the provider is configured otherwise
	Piece    Piece  // what its UDH or its SAR parameters say of it
	Payload  bool   // UDH and Data came in message_payload, and leave that way

	DataCoding   byte
	ESMClass     byte // without the UDH indicator, which follows from UDH
	ProtocolID   byte
	PriorityFlag byte
	ServiceType  string
}

// TextContent encodes UTF-8 as GSM where it fits, and otherwise as UCS-2.
func TextContent(s string) Content {
	alphabet, data := text.Encode(s)
	return Content{Alphabet: alphabet, Data: data, DataCoding: alphabet.DataCoding()}
}

// Parts is how many submit_sm the content needs.
func (c *Content) Parts() int {
	if c.Verbatim {
		return 1
	}
	return text.Count(c.Alphabet, c.UDH, c.Data)
}

// Type is the kind of content, as lanes and routes tell them apart.
type Type string

// The types.
const (
	GSM     Type = "gsm"
	Unicode Type = "unicode"
	Binary  Type = "binary"
	Flash   Type = "flash"
)

// Types lists them all.
var Types = []Type{GSM, Unicode, Binary, Flash}

// Type puts class 0 before the alphabet, but for binary content (3GPP TS 23.038 section 4).
func (c *Content) Type() Type {
	hasClass := c.DataCoding&0xF0 == 0xF0 || c.DataCoding&0x90 == 0x10
	switch {
	case c.Alphabet == text.Binary:
		return Binary
	case hasClass && c.DataCoding&3 == 0:
		return Flash
	case c.Alphabet == text.UCS2:
		return Unicode
	}
	return GSM
}

// Return says how a client wants to hear of its message, beside the account's event stream.
type Return struct {
	Via Channel
	On  Occasion // a mask
	URL string   // for ViaCallback, and as a template for Kannel's channels
}

// Channel is a way back to the client. The numbers are stored.
type Channel uint8

// The channels. Zero is the event stream alone.
const (
	ViaCallback Channel = 1 // a JSON POST
	ViaDLRURL   Channel = 2 // Kannel's GET
	ViaSMPP     Channel = 3 // deliver_sm

	ViaGetURL      Channel = 4 // Kannel's GET, for an inbound message
	ViaGetURLReply Channel = 5 // the same, and the answer's body goes back to the handset
)

// OverHTTP reports whether the channel needs a URL.
func (c Channel) OverHTTP() bool { return c != 0 && c != ViaSMPP }

// Occasion is a moment that a client can ask to hear of. The low bits are Kannel's dlr-mask.
type Occasion uint8

// The occasions.
const (
	OnDelivered Occasion = 1
	OnFailed    Occasion = 2  // every final state but delivered and sent
	OnBuffered  Occasion = 4  // the carrier's first intermediate receipt
	OnSent      Occasion = 8  // the carrier took every part
	OnRejected  Occasion = 16 // rejected alone
	OnExpired   Occasion = 32 // expired alone
	OnFinal     Occasion = 128
)
