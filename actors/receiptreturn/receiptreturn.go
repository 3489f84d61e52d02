// Package receiptreturn empties the outbox. Each queue has a courier of its own,
// so that a stalled callback host or an absent client delays nobody else.
package receiptreturn

import (
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/actors/telemetry"
	"github.com/baton/baton/messages"
)

const (
	// The accounts share courierBudget evenly, within these bounds. An account's hosts beyond its share take turns.
	courierBudget = 8192
	leastCouriers = 16
	mostCouriers  = 2048

	leastShift = 10 * time.Second
	idleAfter  = 30 * time.Second
)

// Config is what receipt-return works with.
type Config struct {
	Journal   *journal.Journal
	Node      *cluster.Node
	Accounts  *accounts.Directory
	Receivers *Receivers
	Counters  *telemetry.Counters
	Submit    Submit        // for replies to inbound messages
	Expiry    time.Duration // how long a notice is tried
}

// New makes the actor that supervises the couriers.
func New(config *Config) *supervision.Ref {
	return supervision.NewRef(supervision.Spec{Name: "receipt-return", Kind: "receipt-return", New: func() supervision.Actor {
		return &dispatcher{Config: config,
			shifts: map[messages.QueueName]*shift{}, leaving: map[*supervision.Ref]time.Time{}, couriers: map[messages.AccountName]int{},
		}
	}})
}

// Attached tells receipt-return that an account has a new receiver.
type Attached struct{ Account messages.AccountName }

// relay passes the journal's answers to a courier by the same way as new notices, so that none overtakes another.
type relay struct {
	to   *supervision.Context
	mail supervision.Mail
}

type left struct{ courier *supervision.Ref }

type dispatcher struct {
	*Config
	shifts   map[messages.QueueName]*shift
	leaving  map[*supervision.Ref]time.Time // couriers that are handing over, and until when they may
	survey   *journal.Survey                // the latest; nil before the first
	couriers map[messages.AccountName]int   // of callbacks
	draining bool
	replays  replays // as last read
	askedAt  time.Time
}

// shift is a courier at work.
type shift struct {
	*supervision.Ref
	queue         messages.Queue
	delivers      bool
	began, active time.Time
}

func (d *dispatcher) Start(*supervision.Context) { d.Journal.Survey() }

func (d *dispatcher) Receive(ctx *supervision.Context, mail supervision.Mail) {
	switch mail := mail.(type) {
	case *journal.Posted:
		d.posted(ctx, mail.Notices)
	case relay:
		mail.to.Tell(mail.mail)
	case *journal.Survey:
		d.surveyed(ctx, mail)
	case replays:
		d.heardOf(mail)
	case left:
		d.dismissLeaving(ctx, mail.courier)
	case Attached:
		for _, s := range d.shifts {
			if s.queue.Kind == messages.DeliverQueue && s.queue.Account == mail.Account {
				s.Send(wake{})
			}
		}
	case supervision.Drain:
		d.draining = true
		refs := make([]*supervision.Ref, 0, len(d.shifts))
		for _, s := range d.shifts {
			refs = append(refs, s.Ref)
		}
		mail.Spread(refs...)
	}
}

func (d *dispatcher) serves(name messages.QueueName) bool {
	q := name.Parse()
	return d.survey != nil && d.survey.Serves(name, &q)
}

func (d *dispatcher) hasRoom(q *messages.Queue) bool {
	return q.Kind != messages.CallbackQueue || d.couriers[q.Account] < min(max(courierBudget/max(d.Accounts.Len(), 1), leastCouriers), mostCouriers)
}

// shiftFor returns nil when there is no room, or the queue is another node's to serve.
// The notices are on disk, and a survey will find them.
func (d *dispatcher) shiftFor(ctx *supervision.Context, name messages.QueueName, now time.Time) *shift {
	s := d.shifts[name]
	if s == nil {
		s = &shift{queue: name.Parse(), began: now}
		if d.draining || !d.serves(name) || !d.hasRoom(&s.queue) {
			return nil
		}
		if s.queue.Kind == messages.CallbackQueue {
			d.couriers[s.queue.Account]++
		}
		config := *d.Config
		if s.delivers = d.survey.Delivers(name, &s.queue); !s.delivers {
			config.Receivers = new(Receivers)
		}
		s.Ref = newCourier(&config, ctx, name, d.survey.Self.Epoch)
		d.shifts[name] = s
		ctx.Spawn(s.Ref)
	}
	s.active = now
	return s
}

func (d *dispatcher) posted(ctx *supervision.Context, notices []*messages.Notice) {
	byQueue := map[messages.QueueName]posted{}
	for _, n := range notices {
		byQueue[n.Place.Queue] = append(byQueue[n.Place.Queue], n)
	}
	now := time.Now()
	for name, rows := range byQueue {
		if s := d.shiftFor(ctx, name, now); s != nil {
			s.Send(rows)
		}
	}
}

func (d *dispatcher) surveyed(ctx *supervision.Context, survey *journal.Survey) {
	if d.draining {
		return
	}
	now, renewed := time.Now(), d.survey != nil && d.survey.Self != survey.Self
	d.survey = survey
	d.askForReplays(ctx, now)
	for name, s := range d.shifts {
		if renewed || !survey.Serves(name, &s.queue) || survey.Delivers(name, &s.queue) != s.delivers {
			d.handOver(ctx, name, now)
		}
	}
	for ref, deadline := range d.leaving {
		if now.After(deadline) {
			d.dismissLeaving(ctx, ref)
		}
	}
	var waiting []messages.QueueName
	for name, rows := range survey.Depths {
		if kind := name.Kind(); kind != messages.CallbackQueue && kind != messages.DeliverQueue {
			continue
		}
		if s := d.shiftFor(ctx, name, now); s != nil {
			s.Send(depth(rows))
		} else if d.serves(name) {
			waiting = append(waiting, name)
		}
	}
	d.relieve(ctx, survey, waiting, now)
	for _, name := range waiting {
		d.shiftFor(ctx, name, now)
	}
}

// handOver lets a courier settle what it has under way, so that the queue's next server does not repeat it.
func (d *dispatcher) handOver(ctx *supervision.Context, name messages.QueueName, now time.Time) {
	ref := d.shifts[name].Ref
	if q := &d.shifts[name].queue; q.Kind == messages.CallbackQueue {
		d.couriers[q.Account]--
	}
	delete(d.shifts, name)
	d.leaving[ref] = now.Add(callTimeout)
	ref.Send(supervision.Drain{Done: func() { ctx.Tell(left{ref}) }})
}

func (d *dispatcher) dismissLeaving(ctx *supervision.Context, courier *supervision.Ref) {
	delete(d.leaving, courier)
	ctx.Dismiss(courier)
}

// relieve dismisses the couriers that have long had nothing to do, and makes room for an account's queues
// that wait: first at the cost of its empty ones, then of those that have worked longest.
func (d *dispatcher) relieve(ctx *supervision.Context, survey *journal.Survey, waiting []messages.QueueName, now time.Time) {
	wanted := map[messages.AccountName]int{}
	for _, name := range waiting {
		wanted[name.Parse().Account]++
	}
	inTheWay := func(s *shift) bool { return s.queue.Kind == messages.CallbackQueue && wanted[s.queue.Account] > 0 }
	dismiss := func(name messages.QueueName) {
		wanted[d.shifts[name].queue.Account]--
		d.handOver(ctx, name, now)
	}
	for name, s := range d.shifts {
		if survey.Depths[name] == 0 && (inTheWay(s) || now.Sub(s.active) >= idleAfter) {
			dismiss(name)
		}
	}
	if len(waiting) == 0 {
		return
	}
	byAge := func(a, b messages.QueueName) int { return d.shifts[a].began.Compare(d.shifts[b].began) }
	for _, name := range slices.SortedFunc(maps.Keys(d.shifts), byAge) {
		if s := d.shifts[name]; inTheWay(s) && now.Sub(s.began) >= leastShift {
			dismiss(name)
		}
	}
}
