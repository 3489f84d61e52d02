package receiptreturn

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/actors/paging"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/actors/telemetry"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	firstRetry = time.Second
	mostRetry  = time.Hour

	leastHead = 16
	mostHead  = 8192

	// A settled notice waits this long for company. Nobody is waiting for its commit, and a crash only repeats it.
	settleWithin = 20 * time.Millisecond
	settleAt     = 1024
	mostTaken    = 16_384 // bounds memory, and what a crash repeats, while the store is slow
)

// ExpiredCounter counts the notices that were given up.
const ExpiredCounter persistence.CounterName = "outbox-expired"

// outlet is a way to a client.
type outlet interface {
	// width is how many notices it can have under way.
	width() int
	// offer takes a notice, or says when to ask again; 0 is when something has changed.
	offer(n *messages.Notice, now time.Time) (taken bool, wait time.Duration)
	ended(Result, time.Time)
}

type (
	posted    []*messages.Notice
	depth     int64
	wake      struct{}
	settleDue struct{}

	page = paging.Page[*messages.Notice]

	ended struct {
		notice  *messages.Notice
		result  Result
		failure string
	}

	settled struct{ units []persistence.Unit }
)

// courier delivers the notices of one queue, each until it is acknowledged or expires.
type courier struct {
	*Config
	parent *supervision.Context
	name   messages.QueueName
	epoch  uint64 // it delivers only under this lease
	outlet outlet
	counts *telemetry.Returns
	head   paging.Head[*messages.Notice]

	// underWay holds, for each message with a notice out, its later notices, which must not overtake that one.
	underWay map[messages.SourceID][]*messages.Notice

	acknowledged []*messages.Notice // these and the units await one commit
	units        []persistence.Unit
	settleDue    bool
	expired      int

	alarm, settler *supervision.Alarm
	drain          *supervision.Drain
}

func newCourier(config *Config, parent *supervision.Context, name messages.QueueName, epoch uint64) *supervision.Ref {
	q := name.Parse()
	spec := supervision.Spec{Name: string(q.Account), Kind: "smpp-courier"}
	if q.Kind == messages.CallbackQueue {
		spec.Name, spec.Kind = spec.Name+"@"+strings.Replace(q.Origin, "://", ":", 1), "callback-courier"
	}
	spec.New = func() supervision.Actor {
		return &courier{Config: config, parent: parent, name: name, epoch: epoch, underWay: map[messages.SourceID][]*messages.Notice{}}
	}
	return supervision.NewRef(spec)
}

func (c *courier) Start(ctx *supervision.Context) {
	c.alarm, c.settler = ctx.NewAlarm(wake{}), ctx.NewAlarm(settleDue{})
	q := c.name.Parse()
	c.counts = c.Counters.Returns(telemetry.Way{Account: q.Account, Kind: q.Kind})
	if q.Kind == messages.CallbackQueue {
		c.outlet = newHost(ctx, q.Origin, func() *accounts.Account { return c.Accounts.Find(q.Account) }, c.Submit, func(e ended) { ctx.Tell(e) })
	} else {
		c.outlet = &binds{receivers: c.Receivers, account: q.Account, done: func(n *messages.Notice, r Result) { ctx.Tell(ended{notice: n, result: r}) }}
	}
	c.head.Rewind()
}

func (c *courier) headLimit() int { return min(max(16*c.outlet.width(), leastHead), mostHead) }

func (c *courier) Receive(_ *supervision.Context, mail supervision.Mail) {
	switch mail := mail.(type) {
	case posted:
		limit := c.headLimit()
		for _, n := range mail {
			c.head.Add(n, limit)
		}
	case *page:
		c.head.Fill(mail)
	case depth:
		first, waiting := c.head.Peek()
		c.head.Reconcile(int64(mail), waiting && first.Place.Due > messages.At(time.Now()) && c.name.Parse().Node != c.Node.Name)
	case rewind:
		c.head.Rewind()
	case ended:
		c.ended(mail, time.Now())
	case settleDue:
		c.settleDue = true
	case settled:
		for _, unit := range mail.units {
			c.head.Done(unit.Settled[0])
		}
	case supervision.Drain:
		c.drain = &mail
	}
}

func (c *courier) Flush(ctx *supervision.Context) {
	now := time.Now()
	if c.drain == nil && c.Node.Epoch(now) == c.epoch {
		c.deliver(now)
	}
	c.settle(ctx)
	if p := c.head.NextPage(c.headLimit(), messages.At(now)); p != nil {
		c.read(ctx, p)
	}
	if c.drain != nil && c.drain.Done != nil && c.head.Taken() == 0 {
		c.drain.Done()
		c.drain.Done = nil
	}
	ctx.Hold(c.head.Len() + c.head.Taken())
}

func (c *courier) deliver(now time.Time) {
	at := messages.At(now)
	for c.head.Taken() < mostTaken {
		n, ok := c.head.Peek()
		if !ok {
			return
		}
		// A first try is due at once, wherever the clock has been set since.
		if n.Tries > 0 && n.Place.Due > at {
			c.alarm.After(n.Place.Due.Sub(at))
			return
		}
		if at.Sub(n.Created) >= c.Expiry {
			c.expired++
			c.counts.Expired.Add(1)
			c.units = append(c.units, persistence.Unit{
				Settled: []*messages.Notice{c.head.Take()}, Adjustments: []persistence.Adjustment{{Counter: ExpiredCounter, By: 1}},
			})
			continue
		}
		if later, busy := c.underWay[n.Event.Message]; busy {
			c.underWay[n.Event.Message] = append(later, c.head.Take())
			continue
		}
		taken, wait := c.outlet.offer(n, now)
		if !taken {
			if wait > 0 {
				c.alarm.After(wait)
			}
			return
		}
		c.underWay[c.head.Take().Event.Message] = nil
	}
}

func (c *courier) ended(e ended, now time.Time) {
	n := e.notice
	c.outlet.ended(e.result, now)
	later := c.underWay[n.Event.Message]
	delete(c.underWay, n.Event.Message)
	switch e.result {
	case Acknowledged:
		c.counts.Acknowledged.Add(1)
		c.acknowledged = append(c.acknowledged, n)
	case Refused:
		c.counts.Failed.Add(1)
		due := messages.At(now).Add(supervision.Backoff(firstRetry, mostRetry, int(n.Tries)))
		for i, row := range slices.Insert(later, 0, n) {
			unit := move(row, due+messages.Instant(i))
			again := unit.Notices[0]
			if again.Tries, again.Failure = n.Tries+1, e.failure; e.failure != "" {
				unit.Adjustments = []persistence.Adjustment{noteRetry(again.Place, c.Expiry)}
			}
			c.units = append(c.units, unit)
		}
		return
	case Lost:
		later = append(later, n)
	}
	for _, row := range later {
		c.head.Done(row)
		c.head.Add(row, c.headLimit())
	}
}

func (c *courier) settle(ctx *supervision.Context) {
	waiting := len(c.acknowledged) + len(c.units)
	if waiting == 0 {
		return
	}
	if !c.settleDue && waiting < settleAt && c.drain == nil {
		c.settler.After(settleWithin)
		return
	}
	if c.expired > 0 {
		ctx.Log.Warn().Int("notices", c.expired).Stringer("after", c.Expiry).Msg("gave up notices that the client never acknowledged")
	}
	units := append(make([]persistence.Unit, 0, waiting), c.units...)
	for i := range c.acknowledged {
		units = append(units, persistence.Unit{Settled: c.acknowledged[i : i+1 : i+1]})
	}
	c.acknowledged, c.units, c.settleDue, c.expired = nil, nil, false, 0
	c.Journal.Write(&journal.Write{Author: persistence.ByReceiptReturn, Units: units, Done: func(journal.Result) {
		c.parent.Tell(relay{ctx, settled{units}})
	}})
}

func (c *courier) read(ctx *supervision.Context, p *page) {
	c.Journal.Read(&journal.Read{
		Run: func(ctx context.Context, store persistence.Reader) (err error) {
			p.Rows, err = store.Notices(ctx, c.name, p.After, p.Limit)
			return err
		},
		Done: func() { c.parent.Tell(relay{ctx, p}) },
	})
}
