package persistence

import "github.com/baton/baton/messages"

// Action is something that an operator did, or the gateway to its ledger.
// It never holds a phone number or text.
type Action struct {
	Verb     Verb
	Subject  string // the name of a lane, provider or account, or an actor's path
	Amount   messages.Money
	Operator string // the name of the admin token

	Block uint64           // of Rewound and Restore
	Time  messages.Instant // of those, and Trim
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
	CancelMessage  Verb = "cancel_message"
	RestartActor   Verb = "restart_actor"
	Reload         Verb = "reload"
	SendMessage    Verb = "send_message"
	StartTrace     Verb = "start_trace"
	StopTrace      Verb = "stop_trace"
	Erase          Verb = "erase"

	ReplayCallbacks Verb = "replay_callbacks"
	Restore         Verb = "restore" // from a backup that was taken at Time, when the chain ended with Block

	Trim    Verb = "trim"    // retention may now remove any node's blocks from before Time
	Rewound Verb = "rewound" // the node had committed Block, at Time, and found it gone from its chain
)
