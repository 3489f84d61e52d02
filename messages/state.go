package messages

// State is what a client is told about its message. The numbers are stored.
type State uint8

// The states. Sent is final only when the provider gives no receipts; see Message.Final.
const (
	Queued     State = 1
	Sent       State = 2
	Delivered  State = 3
	Rejected   State = 4
	Failed     State = 5
	Expired    State = 6
	Unknown    State = 7
	Superseded State = 8
	Cancelled  State = 9
)

func (s State) String() string {
	return nameOf(s, "queued", "sent", "delivered", "rejected", "failed", "expired", "unknown", "superseded", "cancelled")
}

// Reason says why a message changed state, where the state alone does not. The numbers are stored.
type Reason uint8

// The reasons.
const (
	InDoubt         Reason = 1 // a submit may have reached the carrier, and no answer was committed
	Refused         Reason = 2 // the carrier refused a submit
	ValidityElapsed Reason = 3 // the message was still waiting when its validity ran out
	NoReceipt       Reason = 4 // no final receipt came by the deadline
	SetAside        Reason = 5 // the message kept crashing the actor that held it
	Unroutable      Reason = 6 // its providers left the configuration, and no route took their place
)

func (r Reason) String() string {
	return nameOf(r, "in_doubt", "refused", "validity_elapsed", "no_receipt", "set_aside", "no_route")
}

// Stage says who holds a message. The numbers are stored.
//
// Selected, between Pending and Routed, lasts for one commit and exists only in the coordinator.
type Stage uint8

// The stages.
const (
	Pending  Stage = 1 // in a queue, for the coordinator
	Routed   Stage = 2 // with a provider's worker, and so possibly on the wire
	Awaiting Stage = 3 // taken by the carrier, with the DLR batcher
	Finished Stage = 4 // in the archive

	Gathering Stage = 5 // a piece of a long message, with the DLR batcher until the others come
	Riding    Stage = 6 // a piece that goes wherever its Leader goes
)

func (s Stage) String() string {
	return nameOf(s, "pending", "routed", "awaiting", "finished", "gathering", "riding")
}

// nameOf names the constants of a type that counts from 1. Zero has the empty name.
func nameOf[T ~uint8](v T, names ...string) string {
	if v == 0 || int(v) > len(names) {
		return ""
	}
	return names[v-1]
}
