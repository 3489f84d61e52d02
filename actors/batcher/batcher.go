// Package batcher is the DLR batcher. It commits carriers' answers, matches receipts to messages,
// and holds each sent message until a receipt or its deadline makes it final. It also stores inbound
// messages, and joins the pieces of long ones, whether from handsets or from clients.
//
// It works in turns: read what is not in memory, decide, commit. What arrives during one turn forms the next,
// so an answer and the receipt that follows it closely are one change.
package batcher

import (
	"maps"
	"sync/atomic"
	"time"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/inbound"
	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Config is what the batcher works with.
type Config struct {
	Terms         *commitment.Terms
	Journal       *journal.Journal
	Workers       *worker.Roster
	Current       *atomic.Pointer[Settings]
	KeepUnmatched time.Duration // also inbound messages that no account takes
}

// Settings are what a reload changes.
type Settings struct {
	Providers map[messages.ProviderName]Matching
	Inbound   inbound.Table
	Listeners inbound.Listeners
}

// Matching is how one provider's receipts are treated.
type Matching struct {
	Reading     Reading              // pins it, if set
	UnmatchedTo messages.AccountName // whose SMPP binds get the receipts that match nothing
}

// New makes the batcher.
func New(config *Config) *supervision.Ref {
	return supervision.NewRef(supervision.Spec{Name: "dlr-batcher", Kind: "dlr-batcher", Core: true, New: func() supervision.Actor {
		return &batcher{Config: config, recent: newRecent(), habits: map[messages.ProviderName]*habit{}}
	}})
}

type (
	sweepDue  struct{}
	loaded    struct{}
	committed struct{ dropped []int }
)

type batcher struct {
	*Config
	*Settings // as of the start of the turn
	recent    *recent
	habits    map[messages.ProviderName]*habit
	waiting   []*messages.Handoff
	gathered  []messages.CarrierKey
	turn      *turn // nil between turns

	survey   *journal.Survey // until a sweep has acted on it
	surveyed time.Time
	lapses   bool // this node is the one that watches deadlines
	sweepDue bool
	alarm    *supervision.Alarm
}

func (b *batcher) Start(ctx *supervision.Context) {
	b.alarm = ctx.NewAlarm(sweepDue{})
	for _, post := range b.Workers.Posts() {
		post.Send(messages.Reoffer{})
	}
}

func (b *batcher) Receive(ctx *supervision.Context, mail supervision.Mail) {
	switch mail := mail.(type) {
	case *messages.Handoff:
		if mail.Batcher == ctx.Generation {
			b.waiting = append(b.waiting, mail)
		}
	case journal.Gathered:
		b.gathered = append(b.gathered, mail...)
	case *journal.Survey:
		if now := time.Now(); now.Sub(b.surveyed) >= leastBetweenSweeps {
			b.survey, b.surveyed, b.sweepDue = mail, now, true
			b.lapses = mail.Serves(deadlines.Name(), &deadlines)
		}
	case sweepDue:
		b.sweepDue = true
	case loaded:
		b.commit(ctx)
	case committed:
		b.committed(ctx, mail.dropped)
	}
}

func (b *batcher) Flush(ctx *supervision.Context) {
	if b.turn == nil && (len(b.waiting)+len(b.gathered) > 0 || b.sweepDue) {
		b.refresh()
		b.turn = newTurn(b, b.waiting)
		b.turn.gathered = b.gathered
		if b.sweepDue {
			b.turn.sweep = b.newSweep()
		}
		b.waiting, b.gathered, b.sweepDue = nil, nil, false
		b.load(ctx)
	}
	held := 0
	if b.turn != nil {
		held = len(b.turn.answers) + len(b.turn.receipts)
	}
	ctx.Hold(held)
}

// refresh keeps what has been learnt of the providers whose id_format is as before.
func (b *batcher) refresh() {
	if current := b.Current.Load(); current != b.Settings {
		maps.DeleteFunc(b.habits, func(name messages.ProviderName, _ *habit) bool {
			return current.Providers[name].Reading != b.Providers[name].Reading
		})
		b.Settings = current
	}
}

func (b *batcher) habitOf(provider messages.ProviderName) *habit {
	h := b.habits[provider]
	if h == nil {
		pinned := b.Providers[provider].Reading
		h = &habit{reading: pinned, pinned: pinned != 0}
		b.habits[provider] = h
	}
	return h
}

func (b *batcher) load(ctx *supervision.Context) {
	if b.turn.plan() {
		b.Journal.Read(&journal.Read{Run: b.turn.readWhatCan, Done: func() { ctx.Tell(loaded{}) }})
	} else {
		b.commit(ctx)
	}
}

func (b *batcher) commit(ctx *supervision.Context) {
	t := b.turn
	t.decide(ctx, messages.At(time.Now()))
	if t.sweepAgain > 0 {
		b.alarm.After(time.Until(t.sweepAgain.Time()))
	}
	if t.damage != nil {
		ctx.Log.Error().Err(t.damage).Msg("a stored row cannot be read; the receipts and deadlines that need it wait")
	}
	if t.unmatched > 0 {
		ctx.Log.Warn().Int("receipts", t.unmatched).Msg("receipts matched no message that awaits one")
	}
	if len(t.units) == 0 {
		b.committed(ctx, nil)
		return
	}
	b.Journal.Write(&journal.Write{Author: persistence.ByBatcher, Units: t.units, Done: func(r journal.Result) {
		ctx.Tell(committed{r.Dropped})
	}})
}

// committed confirms the handoffs once all that they brought is on disk.
func (b *batcher) committed(ctx *supervision.Context, dropped []int) {
	if again := b.turn.conclude(dropped); again != nil {
		b.turn = again
		b.load(ctx)
		return
	}
	for _, h := range b.turn.handoffs {
		b.Workers.Posts()[h.Provider].Send(messages.HandedOver{Worker: h.Worker, ID: h.ID})
	}
	b.turn = nil
}
