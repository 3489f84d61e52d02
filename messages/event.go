package messages

import "strconv"

// Cursor is an event's place in its account's stream. Zero is before the oldest event that is kept.
type Cursor uint64

// ParseCursor reads a cursor as String wrote it.
func ParseCursor(s string) (Cursor, error) {
	n, err := strconv.ParseUint(s, 10, 63)
	return Cursor(n), err
}

func (c Cursor) String() string { return strconv.FormatUint(uint64(c), 10) }

// Event tells a client how its message stands.
type Event struct {
	ID         EventID
	Cursor     Cursor // given by the store; zero for an event that is not final, and so not in the stream
	Account    AccountName
	At         Instant
	Message    SourceID
	AcceptedAt Instant
	From, To   Address
	Reference  string
	Segments   int
	State      State
	Reason     Reason
	Code       string
}

// Event describes the message as it stands. The occasion tells one message's events apart.
func (m *Message) Event(occasion Occasion) Event {
	return Event{
		ID: eventID(m.ID, byte(occasion)), Account: m.Account, At: m.ChangedAt(), Message: m.ID, AcceptedAt: m.History[0].At,
		From: m.From, To: m.To, Reference: m.Reference, Segments: m.Segments, State: m.State, Reason: m.Reason, Code: m.Code,
	}
}

// Notice is a row of the outbox: an event on its way to a client, or a receipt that has no message yet.
type Notice struct {
	ID      EventID
	Place   Place
	Created Instant
	Tries   uint32

	Event    Event
	Via      Channel
	Occasion Occasion // the most specific one that fits
	URL      string
	Receipt  Receipt // the carrier's word behind the event, or the parked receipt
}

// Position is where the notice stands in its queue.
func (n *Notice) Position() Position { return Position{n.Place.Due, n.ID} }

// Receipt is a carrier's report on one part.
type Receipt struct {
	Provider  ProviderName
	CarrierID string
	To        string // the recipient, as the carrier spells it; may be empty
	State     State  // Sent for an intermediate receipt
	Code      string // the err field
	Raw       string // cut before "text:", which may hold a login code
}
