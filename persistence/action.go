package persistence

import "github.com/baton/baton/messages"

// Action is something that an operator did, for the ledger. It never holds a phone number or text.
type Action struct {
	Verb     Verb
	Subject  string // the name of a lane, provider or account, or an actor's path
	Amount   messages.Money
	Operator string // the name of the admin token
}

// Verb says what an operator did. The words are stored.
type Verb string

// The verbs.
const (
	PauseLane      Verb = "pause_lane"
	ResumeLane     Verb = "resume_lane"
	PauseProvider  Verb = "pause_provider"
	ResumeProvider Verb = "resume_provider"
	TopUp          Verb = "top_up"
	OptOut         Verb = "opt_out"
	OptIn          Verb = "opt_in"
	CancelBacklog  Verb = "cancel_backlog"
	RestartActor   Verb = "restart_actor"
	Erase          Verb = "erase"
)
