package smpp

import (
	"strings"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
)

// messageStates gives each message_state (section 5.2.28) its word from appendix B, and its meaning.
// A carrier that rejects by receipt had taken the message, so to us it has failed.
var messageStates = [...]struct {
	word  string
	state messages.State
}{
	data.SM_STATE_EN_ROUTE:      {"ENROUTE", messages.Sent},
	data.SM_STATE_DELIVERED:     {"DELIVRD", messages.Delivered},
	data.SM_STATE_EXPIRED:       {"EXPIRED", messages.Expired},
	data.SM_STATE_DELETED:       {"DELETED", messages.Failed},
	data.SM_STATE_UNDELIVERABLE: {"UNDELIV", messages.Failed},
	data.SM_STATE_ACCEPTED:      {"ACCEPTD", messages.Sent},
	data.SM_STATE_INVALID:       {"UNKNOWN", messages.Unknown},
	data.SM_STATE_REJECTED:      {"REJECTD", messages.Failed},
}

// stateOfNumber gives zero for a number that SMPP 3.4 does not define, which leaves the state to the text.
func stateOfNumber(n byte) messages.State {
	if int(n) >= len(messageStates) {
		return 0
	}
	return messageStates[n].state
}

// stateWords lists how carriers' state words begin, letters only. The first match wins.
var stateWords = [...]struct {
	state    messages.State
	prefixes []string
}{
	{messages.Sent, []string{"deliveredtonetwork", "deliveredtogateway", "deliveredtosmsc"}},
	{messages.Delivered, []string{"delivrd", "delivered", "deliverd", "delvrd", "dlvrd", "success"}},
	{messages.Failed, []string{
		"undel", "notdel", "nondel", "deliveryfail", "deliveryimpossible", "fail", "rej", "delet", "cancel",
		"skip", "block", "blacklist", "error",
	}},
	{messages.Expired, []string{"expir"}},
	{messages.Sent, []string{
		"enroute", "accept", "ack", "buff", "sent", "submit", "queue", "pending", "schedul", "retry", "messagewaiting",
	}},
}

// stateOfWord gives zero for a word that it does not know.
func stateOfWord(word string) messages.State {
	if digit := strings.TrimLeft(firstWord(word), "0"); len(digit) == 1 {
		return stateOfNumber(digit[0] - '0')
	}
	letters := string(appendLetters(make([]byte, 0, 32), word))
	for _, group := range stateWords {
		for _, prefix := range group.prefixes {
			if strings.HasPrefix(letters, prefix) {
				return group.state
			}
		}
	}
	return 0
}

// numberOfState is the message_state that tells a client of ours.
func numberOfState(s messages.State, intermediate bool) byte {
	switch {
	case intermediate:
		return data.SM_STATE_EN_ROUTE
	case s == messages.Sent:
		return data.SM_STATE_ACCEPTED
	case s == messages.Delivered:
		return data.SM_STATE_DELIVERED
	case s == messages.Rejected:
		return data.SM_STATE_REJECTED
	case s == messages.Failed:
		return data.SM_STATE_UNDELIVERABLE
	case s == messages.Expired:
		return data.SM_STATE_EXPIRED
	case s == messages.Superseded || s == messages.Cancelled:
		return data.SM_STATE_DELETED
	}
	return data.SM_STATE_INVALID // gosmpp's name for UNKNOWN
}
