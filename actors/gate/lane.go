package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/meter"
	"github.com/baton/baton/actors/pause"
	"github.com/baton/baton/messages"
)

// TagPrefix marks a writer that is a tag, not an account.
const TagPrefix = "tag:"

// Lane is a class of traffic. The zero value of each field turns its step off.
type Lane struct {
	Name          messages.LaneName
	Paused        bool // until an operator says otherwise
	Writers       []string
	IgnoresOptOut bool
	Limits        meter.Limits
	MinTrust      float64
	Types         []messages.Type
	MaxParts      int
	Priority      messages.Priority // for a request that names none
	Validity      time.Duration     // likewise
}

type lane struct {
	Lane
	pause   pause.Switch
	paused  *messages.Refusal
	writers map[messages.AccountName]bool
	meters  []*meter.Meter
}

func newLane(l Lane, all []*accounts.Account) *lane {
	made := &lane{
		Lane: l, pause: pause.Lane(l.Name), paused: refuse(messages.StepPaused, messages.LanePaused, "the lane %s is paused", l.Name),
		writers: map[messages.AccountName]bool{}, meters: l.Limits.Meters("lane", string(l.Name)),
	}
	for _, writer := range l.Writers {
		tag, tagged := strings.CutPrefix(writer, TagPrefix)
		made.writers[messages.AccountName(writer)] = true
		for i := 0; tagged && i < len(all); i++ {
			if slices.Contains(all[i].Tags, tag) {
				made.writers[all[i].Name] = true
			}
		}
	}
	return made
}

func (l *lane) checkType(a *Application) *messages.Refusal {
	if len(l.Types) > 0 && !slices.Contains(l.Types, a.Content.Type()) {
		return refuse(messages.StepType, messages.TypeNotAllowed, "the lane %s takes no %s messages", l.Name, a.Content.Type())
	}
	if l.MaxParts > 0 && max(a.Parts, int(a.Content.Piece.Of)) > l.MaxParts {
		refusal := refuse(messages.StepType, messages.TypeNotAllowed, "needs more than the %d parts that the lane %s takes", l.MaxParts, l.Name)
		refusal.Field = messages.FieldText
		return refusal
	}
	return nil
}

func refuse(step messages.Step, code messages.RefusalCode, format string, args ...any) *messages.Refusal {
	return &messages.Refusal{Step: step, Code: code, Detail: fmt.Sprintf(format, args...)}
}

// LaneStatus is a lane as it stands.
type LaneStatus struct {
	Lane
	PausedNow bool
}

// ListLanes lists the lanes by name.
func (g *Gate) ListLanes() (list []LaneStatus) {
	for _, l := range g.lanes {
		list = append(list, LaneStatus{l.Lane, g.Pauses.Paused(l.pause, l.Paused)})
	}
	slices.SortFunc(list, func(a, b LaneStatus) int { return strings.Compare(string(a.Name), string(b.Name)) })
	return list
}
