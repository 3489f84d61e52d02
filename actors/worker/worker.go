// Package worker sends one provider's messages, within its rate and windows, and applies the retry policy.
package worker

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/pause"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
)

// Destination is a provider and how it is to be used.
type Destination struct {
	Name     messages.ProviderName
	Provider providers.Provider
	Revision int     // while it stays the same, so does Provider, and a reload leaves its links up
	TPS      float64 // parts per second over all links and nodes; 0 is no limit
	MaxBinds int     // over all nodes; 0 is no limit
	commitment.ProviderTerms
}

// Peers are the actors on either side of a worker.
type Peers struct {
	Coordinator, Batcher *supervision.Ref
	Pauses               *pause.Board
}

// The states that show in the tree, beside running.
const (
	Held        supervision.State = "held" // by the breaker
	pausedState supervision.State = "paused"
)

// Wake has a worker look again at whether it may send.
type Wake struct{}

type worker struct {
	*Destination
	*Peers
	post      *Post
	node      *cluster.Node
	allowance *cluster.Allowance
	traffic   *Traffic

	grant   messages.Grant
	alarm   *supervision.Alarm
	pacer   pacer
	breaker breaker
	pause   pause.Switch
	state   supervision.State

	binds     []*supervision.Ref
	endTerm   context.CancelFunc // of those
	links     []*link
	turn      int
	lastToken providers.Token
	queue     []*job                     // with parts still to send, oldest first
	holding   map[messages.AttemptID]int // until their end is on disk
	exposed   int                        // parts written whose answer is not on disk: what a crash would repeat

	gathering   handoff
	handoffs    []*handoff // offered, oldest first
	lastHandoff messages.HandoffID

	drain    *supervision.Drain
	changing bool // the drain is for another Provider, not a shutdown
	leaving  bool // the drain has no more answers to wait for
}

func (w *worker) Start(ctx *supervision.Context) {
	w.takeUp(ctx, w.post.wanted.Load())
	w.alarm, w.pause, w.state = ctx.NewAlarm(Wake{}), pause.Provider(w.Name), supervision.Running
	w.grant = messages.Grant{Provider: w.Name, Worker: ctx.Generation}
	w.Coordinator.Send(w.grant)
}

func (w *worker) Receive(ctx *supervision.Context, mail supervision.Mail) {
	switch mail := mail.(type) {
	case *messages.Dispatch:
		if mail.Worker == ctx.Generation {
			w.accept(ctx, mail)
		}
	case *reported:
		w.reported(ctx, mail)
	case messages.HandedOver:
		if mail.Worker == ctx.Generation {
			w.handedOver(mail.ID)
		}
	case messages.Reoffer:
		w.repost()
	case messages.RollCall:
		w.Coordinator.Send(&messages.Roll{Grant: w.grant, Coordinator: mail.Coordinator, Holding: maps.Clone(w.holding)})
	case linkUp:
		w.links = append(w.links, mail.link)
		w.traffic.setOnline(true)
	case linkDown:
		w.linkDown(mail)
	case supervision.Drain:
		w.drain, w.changing = &mail, false
	}
}

func (w *worker) Flush(ctx *supervision.Context) {
	now := time.Now()
	w.follow(ctx, now)
	w.pacer.tps = w.TPS * w.allowance.Share()
	w.regrant(ctx, now)
	if w.grant.Credit == 0 {
		w.releaseQueue()
	}
	w.send(ctx, now)
	if w.drain != nil {
		w.windDown(now)
	}
	w.offer(ctx)
	if w.leaving && len(w.handoffs) == 0 && w.drain.Done != nil {
		w.drain.Done()
		w.drain.Done = nil
	}
	ctx.Hold(len(w.holding))
}

// Stop takes the credit back, so that messages fail over rather than wait out the back-off.
func (w *worker) Stop() {
	w.traffic.setOnline(false)
	w.allowance.Report(false, false)
	w.grant.Credit = 0
	w.Coordinator.Send(w.grant)
}

// windows is how many parts the open links can have unanswered.
func (w *worker) windows() (sum int) {
	for _, l := range w.links {
		sum += l.window
	}
	return sum
}

// regrant offers twice the windows: one full on the wire, and one being committed.
func (w *worker) regrant(ctx *supervision.Context, now time.Time) {
	g := w.grant
	g.Credit, g.Probe, g.Retired = 2*w.windows(), w.breaker.held(), w.post.wanted.Load().Provider == nil
	paused := w.Pauses.Paused(w.pause, false)
	defer w.show(ctx, paused) // once the coordinator has been told
	switch {
	case paused || w.drain != nil || w.TPS > 0 && w.pacer.tps == 0:
		g.Credit = 0
	case w.breaker.probing(now):
		g.Credit = min(g.Credit, 1)
	case g.Probe:
		g.Credit = 0
		w.alarm.After(w.breaker.probeAt.Sub(now))
	}
	w.allowance.Report(w.windows() > 0, g.Credit > 0 && (!g.Probe || w.needsProbe(now)))
	if g == w.grant {
		return
	}
	if g.Probe && !w.grant.Probe {
		ctx.Log.Warn().Int("faults", faultsToHold).Msg("holding the provider after too many faults in a row")
	} else if w.grant.Probe && !g.Probe {
		ctx.Log.Info().Msg("the provider takes messages again")
	}
	w.grant = g
	w.Coordinator.Send(g)
}

func (w *worker) show(ctx *supervision.Context, paused bool) {
	state := supervision.Running
	switch {
	case w.Provider == nil:
		state = supervision.Retired
	case paused:
		state = pausedState
	case w.breaker.held():
		state = Held
	}
	if state != w.state {
		w.state = state
		ctx.SetState(state)
	}
}

// needsProbe asks the other nodes for their messages, when a held provider has had none to be probed with.
// They may have no bind to probe it through, and would otherwise fail over for good.
func (w *worker) needsProbe(now time.Time) bool {
	wait := w.breaker.probeAt.Add(borrowProbeAfter).Sub(now)
	if wait > 0 {
		w.alarm.After(wait)
	}
	return w.MaxBinds > 0 && wait <= 0
}

func (w *worker) linkDown(down linkDown) {
	w.links = slices.DeleteFunc(w.links, func(l *link) bool { return l == down.link })
	w.traffic.setOnline(len(w.links) > 0)
	w.abandon(down.link, down.ours)
}

// windDown waits for the answers that are due, and then stops taking receipts, which the carrier will send again.
func (w *worker) windDown(now time.Time) {
	waiting := slices.ContainsFunc(w.links, func(l *link) bool { return len(l.flights) > 0 })
	if left := w.drain.Deadline.Sub(now); waiting && left > 0 {
		w.alarm.After(left)
		return
	}
	for _, l := range w.links {
		w.abandon(l, true)
	}
	w.leaving = true
}
