package accounts

import (
	"strings"

	"github.com/baton/baton/actors/meter"
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/actors/optout"
	"github.com/baton/baton/messages"
)

// Permissions say what an account may send, and where. The zero value permits everything.
type Permissions struct {
	Tags      []string
	Home      messages.Country              // of its national numbers
	Senders   []string                      // none is any; a final * stands for any ending
	Countries *numbering.Destinations[bool] // nil is all
	Blocked   *numbering.Destinations[bool]
	OptOut    *optout.Words // nil unless the account honours opt-outs
	Limits    meter.Limits

	MaxPriority       *messages.Priority
	Lane              messages.LaneName
	LaneBySender      map[string]messages.LaneName // by SenderKey
	LaneByServiceType map[string]messages.LaneName
}

// SenderKey is a sender without its plus and its letter case.
func SenderKey(sender string) string { return strings.ToLower(strings.TrimPrefix(sender, "+")) }
