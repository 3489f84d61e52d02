package observer

import (
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Transition is a client's message as a commit left it. It holds no text, and nothing that leads back to the message.
type Transition struct {
	ID        messages.SourceID
	Account   messages.AccountName
	Lane      messages.LaneName
	Priority  messages.Priority
	From, To  messages.Address
	Country   messages.Country
	Reference string
	Segments  int

	Admitted bool // this is its first commit
	Stage    messages.Stage
	State    messages.State
	Since    messages.Instant // when it took that state
	Reason   messages.Reason
	Code     string // the carrier's error
	Provider messages.ProviderName

	Price, Cost  messages.Money // of one part
	Charged      messages.Money
	Refunded     bool
	SupersededBy messages.SourceID
}

// Final reports whether this is the message's last transition.
func (t Transition) Final() bool { return t.Stage == messages.Finished }

// isTransition leaves out handsets' pieces, and steps within a stage, such as one part's receipt.
func isTransition(c persistence.Change) bool {
	return !c.New.Inbound() && (c.Old == nil || c.Old.Stage != c.New.Stage || c.Old.State != c.New.State)
}

func describe(c persistence.Change) Transition {
	m := c.New
	return Transition{
		ID: m.ID, Account: m.Account, Lane: m.Lane, Priority: m.Priority, From: m.From, To: m.To, Country: m.Country,
		Reference: m.Reference, Segments: m.Segments,
		Admitted: c.Old == nil, Stage: m.Stage, State: m.State, Since: m.ChangedAt(), Reason: m.Reason, Code: m.Code, Provider: m.Provider,
		Price: m.Price, Cost: m.Cost, Charged: m.Charged, Refunded: m.Refunded, SupersededBy: m.SupersededBy,
	}
}
