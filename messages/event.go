package messages

import (
	"strconv"

	"github.com/baton/baton/messages/text"
)

// Cursor is an event's place in its account's stream. Zero is before the oldest event that is kept.
type Cursor uint64

// ParseCursor reads a cursor as String wrote it.
func ParseCursor(s string) (Cursor, error) {
	n, err := strconv.ParseUint(s, 10, 63)
	return Cursor(n), err
}

func (c Cursor) String() string { return strconv.FormatUint(uint64(c), 10) }

// EventType says what an event is about. The numbers are stored.
type EventType uint8

// The types of event.
const (
	ReceiptEvent EventType = 0 // how a client's message stands
	InboundEvent EventType = 1 // a handset's message
	ForeignEvent EventType = 2 // a receipt that matched nothing, passed on as the carrier wrote it; never in a stream
)

func (t EventType) String() string {
	if t == InboundEvent {
		return "inbound"
	}
	return "receipt"
}

// Event is something that a client is told.
type Event struct {
	Type       EventType
	ID         EventID
	Cursor     Cursor // given by the store; zero for an event that is not final, and so not in the stream
	Account    AccountName
	At         Instant
	Message    SourceID
	ShortID    string
	AcceptedAt Instant
	From, To   Address
	Reference  string
	Segments   int
	State      State
	Reason     Reason
	Code       string

	// For an InboundEvent.
	Alphabet   text.Alphabet
	Text       string // in hexadecimal if Alphabet is Binary
	Incomplete bool   // some of its parts never came
}

// Event describes the message as it stands. The occasion tells one message's events apart.
func (m *Message) Event(occasion Occasion) Event {
	return Event{
		ID: eventID(m.ID, byte(occasion)), Account: m.Account, At: m.ChangedAt(), Message: m.ID, ShortID: m.ShortID, AcceptedAt: m.History[0].At,
		From: m.From, To: m.To, Reference: m.Reference, Segments: m.Segments, State: m.State, Reason: m.Reason, Code: m.Code,
	}
}

// EventID names one of the events about an inbound message.
func (in *Inbound) EventID(variant byte) EventID { return eventID(in.ID, variant) }

// Notice is a row of the outbox: an event on its way to a client, or something from a carrier that has no taker.
type Notice struct {
	ID      EventID
	Place   Place
	Created Instant
	Tries   uint32
	Failure string // why the last try at a callback failed

	Event    Event
	Via      Channel
	Occasion Occasion // the most specific one that fits
	URL      string
	Receipt  Receipt  // the carrier's word behind the event, or the parked receipt
	Mismatch Mismatch // why that receipt has no message
	Content  *Content // for an InboundEvent: as it came, or the first of its pieces
}

// Mismatch is why a receipt matched no message. The numbers are stored.
type Mismatch uint8

// The mismatches.
const (
	NoSuchID       Mismatch = 1 // no message awaits this id: it is repeated, late, or another gateway's
	OtherRecipient Mismatch = 2 // the message with this id went to another number
	Ambiguous      Mismatch = 3 // it could be for more than one message
	MissingID      Mismatch = 4
)

func (m Mismatch) String() string {
	return nameOf(m, "no_such_id", "other_recipient", "ambiguous", "missing_id")
}

// Position is where the notice stands in its queue.
func (n *Notice) Position() Position { return Position{n.Place.Due, n.ID} }

// Receipt is a carrier's report on one part.
type Receipt struct {
	Provider  ProviderName
	CarrierID string
	To        string // the recipient, as the carrier spells it; may be empty
	From      string // the sender, likewise
	State     State  // Sent for an intermediate receipt
	Code      string // the err field
	Raw       string // cut before "text:", which may hold a login code
}
