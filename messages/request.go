package messages

import (
	"time"

	"github.com/baton/baton/messages/text"
)

// Request is what a client asked for. It does not change once admitted.
type Request struct {
	Account   AccountName
	From, To  Address
	Content   Content
	Return    Return
	Reference string
	Priority  Priority
	SendAt    Instant       // zero is at once
	Validity  time.Duration // from SendAt or admission; zero is the default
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
	Verbatim bool   // from an SMPP client: one submit_sm, never split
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

// Return says how a client wants to hear of its message, beside the account's event stream.
type Return struct {
	Via Channel
	On  Occasion // a mask
	URL string   // for ViaCallback, and as a template for ViaDLRURL
}

// Channel is a way back to the client. The numbers are stored.
type Channel uint8

// The channels. Zero is the event stream alone.
const (
	ViaCallback Channel = 1 // a JSON POST
	ViaDLRURL   Channel = 2 // Kannel's GET
	ViaSMPP     Channel = 3 // deliver_sm
)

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
