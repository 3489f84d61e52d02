// Package providers is the contract between the gateway and a carrier.
//
// A provider speaks the carrier's protocol and translates its codes. Queueing, pacing,
// retries and reconnection are the gateway's.
package providers

import (
	"context"
	"errors"

	"github.com/baton/baton/messages"
)

// ErrCredentials is wrapped by Connect when the carrier refused the login. The gateway then waits longer.
var ErrCredentials = errors.New("the carrier refused the credentials")

// Provider is one destination for messages.
type Provider interface {
	// Links is how many links the gateway keeps open.
	Links() int

	// Connect opens the link with the given index, within a deadline of its own.
	// The gateway calls Serve on every link that it returns.
	Connect(ctx context.Context, index int) (Link, error)

	// Split cuts a message into the parts that this carrier takes, the same way each time.
	// A client's long message comes as its Pieces; if as many parts are returned, each stands for its piece.
	// With no parts, the carrier cannot take the message, which goes to the route's next provider.
	Split(m *messages.Message) []messages.Content
}

// Link is one open connection. Submit and Acknowledge never block, and do nothing once the link is closed.
type Link interface {
	// Window is how many submissions may await their result. It is 0 on a link that only receives.
	Window() int

	// Submit sends one part. Each gets one Result, unless Serve returns first.
	// One that was reported InDoubt may later be reported Accepted, if its answer comes after all.
	Submit(Submission)

	// Acknowledge tells the carrier that these receipts and inbound messages are on disk.
	Acknowledge([]Ticket)

	// Serve reports what the carrier says, one call at a time, until the link fails or ctx ends.
	// When ctx ends it takes leave of the carrier, for a second at most. It closes the link before it returns.
	// A Report belongs to its receiver.
	Serve(ctx context.Context, report func(Report)) error
}

// Token pairs a Result with its Submission.
type Token uint64

// Ticket pairs an acknowledgement with its receipt or inbound message.
type Ticket uint64

// Submission is one part of a message.
type Submission struct {
	Token       Token
	Message     *messages.Message
	Content     *messages.Content // one of those that Split returned
	WantReceipt bool
	Now         messages.Instant // for what remains of the validity
}

// Report is what one read from the carrier brought.
type Report struct {
	Results  []Result
	Receipts []messages.Receipt // the gateway fills in Provider
	Inbound  []messages.Inbound // the gateway fills in ID and Provider
	Tickets  []Ticket           // acknowledged together, once all of those are on disk
}

// Result is the carrier's answer to a Submission.
type Result struct {
	Token     Token
	Outcome   Outcome
	CarrierID string // when Accepted
	Code      string // otherwise: the carrier's error, as its documents spell it
}

// Outcome names an answer by what happens next.
type Outcome uint8

// The outcomes.
const (
	// InDoubt means that no answer came in time, so sending again may duplicate. A link reports it only
	// after the carrier has shown life since; a link that stays silent fails instead.
	InDoubt   Outcome = iota
	Accepted          // await the receipt
	Throttled         // slow the link, and send this part again
	Retry             // a passing error: try three more times, then delegate
	Delegate          // this provider will not take it, but another may
	Reject            // no provider will take it
)
