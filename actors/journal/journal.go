// Package journal is the only writer to the store. It gathers what arrives during one commit into the next.
//
// It also runs the actors' reads, between commits and after every write that was asked for before them.
// So an actor hears of commits and pages in the order that the store saw them, and its first read
// after a restart is a barrier behind its former self.
package journal

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/baton/baton/actors/billing"
	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/actors/pause"
	"github.com/baton/baton/actors/search"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/actors/telemetry"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Write is a request to commit units. It is retried until the store answers.
type Write struct {
	Author    persistence.Author
	Units     []persistence.Unit
	Admission bool // a client is waiting: it is never held back, and while the store fails it is refused

	// Done runs on the journal, after the commit's Moved and Posted have been sent. It must not block.
	Done func(Result)
}

// Result is what became of a Write.
type Result struct {
	Dropped []int // units that were not applied, rising; their author reads again and decides again
	Refused bool  // all were dropped, because the store is failing
}

// Read is a request to read. It is retried until Run succeeds.
type Read struct {
	Run  func(context.Context, persistence.Reader) error // off the journal
	Done func()                                          // as for a Write
}

// Moved tells the coordinator what one commit did to the messages that count as pending.
type Moved struct {
	Queued   []*messages.Message            // now Pending
	Released map[messages.AccountName]int64 // no longer Pending or Routed
	Advanced int                            // messages that became Awaiting or Finished

	Batch   *persistence.Batch // the commit itself, read-only
	Dropped []int              // its units that were not applied
}

// Gathered tells the batcher which long messages one commit added pieces to.
type Gathered []messages.CarrierKey

// Posted tells receipt-return of the notices that one commit put in the outbox.
type Posted struct {
	Notices []*messages.Notice
	events  []*messages.Event
}

// Survey is the store's state between two commits. The subscribers get one every second,
// and more often when the store is shared, since of other nodes' commits they learn in no other way.
type Survey struct {
	*cluster.View // read after Depths, so a lease that filled one of its queues and is not Live has ended
	Depths        persistence.Depths
}

// Subscribers are the actors that hear of commits.
type Subscribers struct {
	Pauses                                         *pause.Board
	Coordinator, Batcher, ReceiptReturn, Readiness *supervision.Ref
	Counters                                       *telemetry.Counters

	// Publish is given each commit's events, with their cursors. It must not block.
	Publish func([]*messages.Event)

	// Observe, if set, is shown each commit and the units that dropped out of it. It must not block.
	Observe func(batch *persistence.Batch, dropped []int)
}

// Journal is the address of the journal actor.
type Journal struct {
	*supervision.Ref
	fault atomic.Pointer[error]
}

var errOpening = errors.New("opening")

// New makes the journal of a node. The subscribers must be filled in before it is spawned.
func New(store persistence.Store, node *cluster.Node, to *Subscribers, key billing.Key, poster search.Poster) *Journal {
	j, d := new(Journal), &desk{key: key, poster: poster, history: cluster.History{Shared: node.Shared()}}
	j.fault.Store(&errOpening)
	j.Ref = supervision.NewRef(supervision.Spec{Name: "journal", Kind: "journal", Core: true, New: func() supervision.Actor {
		return &actor{Journal: j, desk: d, store: store, node: node, to: to}
	}})
	return j
}

// Fault says why nothing should be admitted, or is nil.
func (j *Journal) Fault() error {
	if err := j.fault.Load(); err != nil {
		return *err
	}
	return nil
}

// Failing reports whether the store has a fault that is worse than not being open yet.
func (j *Journal) Failing() bool {
	err := j.Fault()
	return err != nil && !errors.Is(err, errOpening)
}

// Write asks for a commit.
func (j *Journal) Write(w *Write) { j.Send(w) }

// Read asks for a read.
func (j *Journal) Read(r *Read) { j.Send(r) }

// Survey asks for a Survey now.
func (j *Journal) Survey() { j.Send(surveyWanted{}) }
