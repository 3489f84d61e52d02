package messages

import "strings"

// Message is a request and how far it has come.
//
// A Message is never changed once another actor or the store has seen it: each version is a copy.
type Message struct {
	*Request
	ID        SourceID
	ShortID   string // what the client knows it by, if it asked for an IDFormat
	Version   uint32 // counts commits, from 1
	Segments  int    // parts, as counted at admission
	ConcatRef uint16 // kept, so that a part sent again still joins the others
	ExpiresAt Instant

	Country  Country // the recipient's
	Priced   int     // the parts that Price is due on; none once it has finished with nothing sent
	Price    Money   // of one part, to the account
	Cost     Money   // of one part, at Provider
	Charged  Money   // taken from a prepaid account; it stays when Refunded
	Refunded bool

	SupersededBy SourceID

	State   State
	Reason  Reason
	Code    string // the carrier's error, from a refusal or a receipt
	Receipt string // the latest one's Raw

	Stage    Stage
	Place    Place   // while Pending or Routed, and for a client's piece while Gathering
	Deadline Instant // while Gathering, Pending or Awaiting: when waiting ends

	Route     Route        // the providers that are left
	Provider  ProviderName // of the latest selection
	Selection SelectionID
	Tries     Tries
	Parts     []Part // empty until the provider takes one
	Buffered  bool   // an intermediate receipt has come

	Riders []*Message // the later pieces of a client's long message, as they are stored
	Leader SourceID   // while Riding

	Attempts []Attempt
	History  []Transition
}

// Route lists the providers that may carry a message.
type Route struct {
	Providers []ProviderName
	Strategy  Strategy
}

// Strategy says how one provider of a route is chosen.
type Strategy string

// The strategies. Each puts a message's providers in order at admission; the first of them that is up takes it.
const (
	Failover Strategy = "failover"
	Weighted Strategy = "weighted"
	Cheapest Strategy = "cheapest"
	Best     Strategy = "best"
)

// Tries counts the setbacks that the retry policy limits or backs off on.
type Tries struct {
	Deferrals uint32 // throttled submits
	Retries   uint32 // temporary errors from the current provider
	Resends   uint32 // submits in doubt through the carrier's fault
}

// Part is one submit_sm of a message.
type Part struct {
	State     State // zero until the carrier takes it, then Sent, then as its receipt says
	CarrierID string
	Code      string
}

// Attempt is one provider's turn with a message.
type Attempt struct {
	Provider  ProviderName
	At        Instant
	Delegated bool   // it ended by handing the message on; otherwise its outcome is the message's state
	Code      string // the refusal that made it delegate
}

// Transition is one line of a message's history.
type Transition struct {
	At     Instant
	State  State
	Reason Reason
}

// Inbound reports whether it is a piece of a handset's message, which belongs to no account until it is whole.
func (m *Message) Inbound() bool { return m.Account == "" }

// Final reports whether the message has reached its one final state.
func (m *Message) Final() bool { return m.Stage == Finished }

// ChangedAt is when the message took its current state.
func (m *Message) ChangedAt() Instant { return m.History[len(m.History)-1].At }

// Attempt names the latest selection.
func (m *Message) Attempt() AttemptID { return AttemptID{m.ID, m.Selection} }

// Position is where the message stands in its queue.
func (m *Message) Position() Position { return Position{m.Place.Due, m.ID} }

// PartlySent reports whether the provider has taken any part, which ties the rest to it.
func (m *Message) PartlySent() bool { return len(m.Parts) > 0 }

// Untouched reports whether nothing of the message can have reached a carrier, so that its client may still change it.
func (m *Message) Untouched() bool {
	return (m.Stage == Pending || m.Stage == Gathering) && !m.PartlySent() && m.Reason != InDoubt
}

// Billable is the parts that a finished message counts for: all, unless nothing of it can have been sent.
func (m *Message) Billable() int { return m.Priced }

// CarrierKey finds the messages that a receipt may be for, or the pieces of a long one.
type CarrierKey struct {
	Provider ProviderName
	ID       string
}

// KeyFor folds away the letter case and leading zeros that carriers change between answer and receipt.
func KeyFor(provider ProviderName, carrierID string) CarrierKey {
	return CarrierKey{provider, strings.TrimLeft(strings.ToLower(carrierID), "0")}
}

// CarrierKeys lists the keys under which a store must find the message. A finished message has none.
// Two parts may have the same key.
func (m *Message) CarrierKeys() []CarrierKey {
	if m.Final() {
		return nil
	}
	if m.Stage == Gathering {
		return []CarrierKey{m.GatherKey()}
	}
	var keys []CarrierKey
	for _, p := range m.Parts {
		if p.CarrierID != "" {
			keys = append(keys, KeyFor(m.Provider, p.CarrierID))
		}
	}
	return keys
}
