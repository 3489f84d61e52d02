package batcher

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	sweepSize          = 2048
	leastBetweenSweeps = 500 * time.Millisecond // of those that a survey starts

	// A parked receipt is looked at again after 50 ms, then twice as long each time, for as long as a submit
	// from before it is unanswered: about seven minutes at most. The margin is for clocks, and late answers.
	answerMargin = time.Second
	firstLook    = 50 * time.Millisecond
	mostLooks    = 13
)

// mostKept bounds, for each node, what has no taker. The oldest goes first.
var mostKept = map[messages.QueueKind]int{messages.UnmatchedQueue: 10_000, messages.UnclaimedQueue: 1_000_000}

// deadlines stands for the work of watching them. It bears no node's name, so the cluster draws one for it.
var deadlines = messages.Queue{Kind: "deadlines"}

// sweep finds the work that only time brings: deadlines that have passed, and parked receipts that are due.
type sweep struct {
	now            messages.Instant
	lapses         bool
	parkedIn       []messages.QueueName
	unmatchedIn    persistence.Depths
	unmatchedUntil messages.Instant

	overdue []*messages.Message
	parked  []*messages.Notice
	evicted []*messages.Notice
	oldest  map[messages.ProviderName]messages.Instant // when each one's oldest unanswered message was Routed
	next    messages.Instant                           // when there will be more to find, if that is known
}

func receiptQueue(kind messages.QueueKind, node messages.NodeName) messages.QueueName {
	return (&messages.Queue{Kind: kind, Node: node}).Name()
}

func (b *batcher) newSweep() *sweep {
	now, own := messages.At(time.Now()), receiptQueue(messages.ParkedQueue, b.Terms.Node)
	s := &sweep{now: now, lapses: b.lapses, parkedIn: []messages.QueueName{own}, unmatchedIn: persistence.Depths{}, unmatchedUntil: now.Add(-b.KeepUnmatched)}
	if b.survey == nil {
		return s
	}
	for name, depth := range b.survey.Depths {
		if kind := name.Kind(); name == own || kind != messages.ParkedQueue && mostKept[kind] == 0 {
			continue
		}
		switch q := name.Parse(); {
		case !b.survey.Serves(name, &q):
		case q.Kind == messages.ParkedQueue:
			s.parkedIn = append(s.parkedIn, name)
		default:
			s.unmatchedIn[name] = depth
		}
	}
	b.survey = nil
	return s
}

func (s *sweep) read(ctx context.Context, store persistence.Reader) (err error) {
	s.parked, s.evicted, s.next = nil, nil, 0
	if s.lapses {
		if s.overdue, err = store.Overdue(ctx, s.now, sweepSize); err != nil {
			return err
		}
	}
	if len(s.overdue) == sweepSize {
		s.next = s.now
	}
	for _, name := range s.parkedIn {
		due, next, err := readWhile(ctx, store, name, sweepSize, func(_ int, n *messages.Notice) bool { return n.Place.Due <= s.now })
		if err != nil {
			return err
		}
		if s.parked = append(s.parked, due...); next != nil && (s.next == 0 || next.Place.Due < s.next) {
			s.next = next.Place.Due
		}
	}
	for name, depth := range s.unmatchedIn {
		excess := int(depth) - mostKept[name.Kind()]
		old, _, err := readWhile(ctx, store, name, 8*sweepSize, func(i int, n *messages.Notice) bool {
			return i < excess || n.Place.Due < s.unmatchedUntil
		})
		if err != nil {
			return err
		}
		s.evicted = append(s.evicted, old...)
	}
	return s.readOldest(ctx, store)
}

// readOldest comes before the receipts are looked up, so that an answer is seen by one of the two.
func (s *sweep) readOldest(ctx context.Context, store persistence.Reader) error {
	if !slices.ContainsFunc(s.parked, func(n *messages.Notice) bool { return s.now.Sub(n.Created) > answerMargin }) {
		return nil
	}
	depths, err := store.Depths(ctx)
	s.oldest = map[messages.ProviderName]messages.Instant{}
	for name := range depths {
		if name.Kind() != messages.RoutedQueue {
			continue
		}
		first, err := store.Queued(ctx, name, messages.Position{}, 1)
		if err != nil {
			return err
		}
		for _, m := range first {
			s.oldest[m.Provider] = min(cmp.Or(s.oldest[m.Provider], m.Place.Due), m.Place.Due)
		}
	}
	return err
}

// lastLook reports whether a parked receipt's answer can no longer come.
func (s *sweep) lastLook(n *messages.Notice) bool {
	return n.Tries+1 >= mostLooks || cmp.Or(s.oldest[n.Receipt.Provider], s.now).Sub(n.Created) > answerMargin
}

// readWhile returns up to most of a queue's first notices, as long as they are wanted, and the one after them.
// Pages start small, since usually none is wanted.
func readWhile(
	ctx context.Context, store persistence.Reader, queue messages.QueueName, most int, wanted func(int, *messages.Notice) bool,
) (rows []*messages.Notice, next *messages.Notice, _ error) {
	var after messages.Position
	for limit := 8; ; limit *= 4 {
		page, err := store.Notices(ctx, queue, after, limit)
		for _, n := range page {
			if len(rows) == most || !wanted(len(rows), n) {
				return rows, n, nil
			}
			rows, after = append(rows, n), n.Position()
		}
		if err != nil || len(page) < limit {
			return rows, nil, err
		}
	}
}

// park keeps a receipt that matches nothing yet, since its answer may still come. In the end it is kept as unmatched.
func (d *decider) park(r *receipt) (unit persistence.Unit) {
	n := &messages.Notice{ID: messages.EventID(uuid.New()), Created: d.now, Receipt: *r.Receipt, Mismatch: r.mismatch}
	if unit.Notices = []*messages.Notice{n}; r.parked != nil {
		unit.Settled = []*messages.Notice{r.parked}
		n.Created, n.Tries = r.parked.Created, r.parked.Tries+1
	}
	if !r.lastLook {
		n.Place = messages.Place{Queue: receiptQueue(messages.ParkedQueue, d.Terms.Node), Due: d.now.Add(firstLook << n.Tries)}
		d.sweepBy(n.Place.Due)
		return unit
	}
	n.Place = messages.Place{Queue: receiptQueue(messages.UnmatchedQueue, d.Terms.Node), Due: d.now}
	if account := d.Providers[r.Provider].UnmatchedTo; account != "" && r.mismatch != messages.MissingID && r.mismatch != messages.Ambiguous {
		unit.Notices = append(unit.Notices, d.passOn(n, account))
	} else {
		d.unmatched++
	}
	return unit
}

func (d *decider) passOn(unmatched *messages.Notice, account messages.AccountName) *messages.Notice {
	id := uuid.New()
	return &messages.Notice{
		ID: messages.EventID(id), Created: d.now, Via: messages.ViaSMPP, Receipt: unmatched.Receipt,
		Place: messages.Place{Queue: d.Terms.Outbox(account, messages.Return{Via: messages.ViaSMPP}), Due: d.now},
		Event: messages.Event{Type: messages.ForeignEvent, Account: account, Message: messages.SourceID(id), At: unmatched.Created},
	}
}

// sweepBy asks for a sweep no later than a time, if there is one.
func (t *turn) sweepBy(at messages.Instant) {
	if at != 0 && (t.sweepAgain == 0 || at < t.sweepAgain) {
		t.sweepAgain = at
	}
}
