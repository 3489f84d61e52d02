// Package coordinator admits messages and takes them through Pending, Selected and Routed.
// It holds each one until its worker reports that the handoff has committed.
package coordinator

import (
	"crypto/rand"
	mathrand "math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Config is what the coordinator works with.
type Config struct {
	Gate    *atomic.Pointer[gate.Gate]
	Trust   *routing.Trust
	Store   persistence.Reader
	Nearby  bool // the store is in this process, so that a read costs less than waiting for one
	Terms   *commitment.Terms
	Journal *journal.Journal
	Workers *worker.Roster
	Closed  *atomic.Bool // set at shutdown: nothing more is admitted or selected
}

// New makes the coordinator.
func New(config *Config) (self *supervision.Ref) {
	return supervision.NewRef(supervision.Spec{Name: "coordinator", Kind: "coordinator", Core: true, New: func() supervision.Actor {
		return &coordinator{Config: config, self: self}
	}})
}

// Staffed tells the coordinator that the roster has grown.
type Staffed struct{}

type wake struct{}

type coordinator struct {
	*Config
	self  *supervision.Ref
	lease messages.Lease // zero until the first survey

	load        load
	porch       porch
	lobby       lobby
	entropy     *mathrand.ChaCha8
	concatRef   concatRefs
	lastShortID uint32 // 0 starts a new run

	queues  map[messages.QueueName]*queue
	outlets map[messages.ProviderName]*outlet
	stirred []*outlet // may have both credit and a message that is ready
	hungry  []*queue  // may need a page
	alarm   *supervision.Alarm

	rescuing bool
	drained  func() // nil unless a drain is waiting
}

func (c *coordinator) Start(ctx *supervision.Context) {
	var seed [32]byte
	_, _ = rand.Read(seed[:]) // documented never to fail
	c.entropy = mathrand.NewChaCha8(seed)
	c.concatRef.scramble(c.entropy)
	c.load = newLoad()
	c.porch.lines = map[persistence.ClaimKey][]*visit{}
	c.queues = map[messages.QueueName]*queue{}
	c.outlets = map[messages.ProviderName]*outlet{}
	c.alarm = ctx.NewAlarm(wake{})
	c.staff()
	c.Journal.Survey()
}

func (c *coordinator) Receive(ctx *supervision.Context, mail supervision.Mail) {
	switch mail := mail.(type) {
	case *messages.Admission:
		c.arrived(ctx, mail)
	case again:
		c.consult(c.prepare(mail.Admission, mail.tries))
	case turnOver:
		c.nextInLine(persistence.ClaimKey(mail))
	case factsRead:
		c.factsRead(mail)
	case *admitted:
		c.admitted(mail)
	case *selected:
		c.selected(mail)
	case *messages.Cleanup:
		c.cleanup(mail)
	case *journal.Moved:
		c.moved(mail)
	case *page:
		mail.queue.Fill(mail.Page)
		c.touch(mail.queue)
	case messages.Grant:
		c.granted(ctx, mail)
	case *messages.Roll:
		c.rolled(ctx, mail)
	case *journal.Survey:
		c.surveyed(ctx, mail)
	case *strays:
		c.rescue(ctx, mail)
	case seekAgain:
		c.seekInterrupted(ctx, mail.outlet)
	case supervision.Drain:
		c.drained = mail.Done
	case Staffed:
		c.staff()
	case wake:
		c.stirAll()
	}
}

// Flush serves the queues before the newcomers, who may go straight out only on credit that nobody was waiting for.
func (c *coordinator) Flush(ctx *supervision.Context) {
	defer c.finishDrain()
	c.readFacts(ctx)
	if c.lease.Epoch == 0 {
		c.refuseIfUnavailable()
		return
	}
	c.dispatch()
	if !c.Closed.Load() {
		c.selectReady(ctx)
	}
	c.admit(ctx)
	c.pageIn(ctx)
	ctx.Hold(int(c.load.total))
}

// finishDrain waits until all that is Selected is with its worker, which then gives it back rather than leave it in doubt.
func (c *coordinator) finishDrain() {
	if c.drained == nil {
		return
	}
	for _, o := range c.outlets {
		if o.selected > 0 {
			return
		}
	}
	c.drained()
	c.drained = nil
}

// Stop answers the clients whose requests this life never wrote.
func (c *coordinator) Stop() {
	c.lobby.refuse(errRestarting)
	c.porch.refuse(errRestarting)
}

func (c *coordinator) moved(m *journal.Moved) {
	if c.lease.Epoch == 0 {
		return // the first survey will include it
	}
	c.lobby.observe(m.Advanced, time.Now())
	if c.Gate.Load().Learns() {
		c.learn(m)
	}
	for account, n := range m.Released {
		c.load.add(account, -n)
	}
	limit := c.headLimit()
	for _, message := range m.Queued {
		q := c.queue(message.Place.Queue)
		q.Add(message, limit)
		c.touch(q)
	}
}

func (c *coordinator) learn(m *journal.Moved) {
	for _, unit := range m.Batch.Kept(m.Dropped) {
		for _, change := range unit.Changes {
			if change.Old != nil {
				c.Trust.Observe(change.Old, change.New, m.Batch.Block.At)
			}
		}
	}
}
