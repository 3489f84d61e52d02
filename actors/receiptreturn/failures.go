package receiptreturn

import (
	"context"
	"strings"
	"time"

	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	mostFailure = 200 // bytes
	samplePage  = 256

	// Replays counts the commits that moved notices behind their couriers' backs.
	Replays persistence.CounterName = "callback-replays"

	// ReplayMargin is how long a courier may take to hear of a replay. A notice that is due sooner
	// is best left where it is, since its courier would send it from both places.
	ReplayMargin = 2 * time.Second

	askEvery = 500 * time.Millisecond
)

// explain words a failure for the operator. A caller's errors name at most the host, never the rest of the URL.
func explain(err error) string {
	words := strings.Join(strings.Fields(err.Error()), " ")
	return strings.ToValidUTF8(words[:min(len(words), mostFailure)], "")
}

// LastRetry names the counter that holds when a queue's latest failure is due again, and is zero if it has had none lately.
// That is how the notice is found behind any number of untried ones.
func LastRetry(queue messages.QueueName) persistence.CounterName {
	return "callback-retry/" + persistence.CounterName(queue)
}

// noteRetry sets the counter: the ceiling takes it to a known value first.
func noteRetry(place messages.Place, expiry time.Duration) persistence.Adjustment {
	const known = -1 << 62
	return persistence.Adjustment{Counter: LastRetry(place.Queue), Ceiling: known, By: int64(place.Due) - known, Expires: place.Due.Add(expiry)}
}

// Failures sums up failed notices.
type Failures struct {
	Oldest    messages.Instant // when the first of them arose
	Tries     uint32           // the most of any; zero if none has failed
	NextTry   messages.Instant
	LastError string

	failedAt messages.Instant
}

// Sample adds the failed notices at a queue's front and, if it is long, at its LastRetry and where the retries to come begin.
func (f *Failures) Sample(ctx context.Context, store persistence.Reader, queue messages.QueueName, lastRetry, now messages.Instant) error {
	for i, from := range []messages.Instant{0, lastRetry, now} {
		page, err := store.Notices(ctx, queue, messages.Position{Due: from}, samplePage)
		for _, n := range page {
			f.add(n)
		}
		if err != nil || i == 0 && len(page) < samplePage {
			return err
		}
	}
	return nil
}

func (f *Failures) add(n *messages.Notice) {
	if n.Tries == 0 {
		return
	}
	if f.Tries == 0 {
		f.Oldest, f.NextTry = n.Created, n.Place.Due
	}
	f.Oldest, f.NextTry, f.Tries = min(f.Oldest, n.Created), min(f.NextTry, n.Place.Due), max(f.Tries, n.Tries)
	if at := n.Place.Due.Add(-supervision.Backoff(firstRetry, mostRetry, int(n.Tries-1))); at >= f.failedAt {
		f.failedAt, f.LastError = at, n.Failure
	}
}

// move is the unit that gives a notice another turn.
func move(n *messages.Notice, due messages.Instant) persistence.Unit {
	again := *n
	again.Place.Due = due
	return persistence.Unit{Settled: []*messages.Notice{n}, Notices: []*messages.Notice{&again}}
}

// Replay makes a page of notices due from now on, in their order.
func Replay(page []*messages.Notice, now messages.Instant) []persistence.Unit {
	units := []persistence.Unit{{Adjustments: []persistence.Adjustment{{Counter: Replays, By: 1}}}}
	for i, n := range page {
		units = append(units, move(n, now+messages.Instant(i)))
	}
	return units
}

type (
	replays int64
	rewind  struct{}
)

// askForReplays reads through the journal, so that the answer overtakes no page from before the replay.
func (d *dispatcher) askForReplays(ctx *supervision.Context, now time.Time) {
	if len(d.shifts) == 0 || now.Sub(d.askedAt) < askEvery {
		return
	}
	d.askedAt = now
	var counts []int64
	d.Journal.Read(&journal.Read{
		Run: func(ctx context.Context, store persistence.Reader) (err error) {
			counts, err = store.Counters(ctx, []persistence.CounterName{Replays})
			return err
		},
		Done: func() { ctx.Tell(replays(counts[0])) },
	})
}

// heardOf has the couriers read their queues again after a replay, on whichever node that was asked for.
func (d *dispatcher) heardOf(count replays) {
	if count == d.replays {
		return
	}
	d.replays = count
	for _, s := range d.shifts {
		if s.queue.Kind == messages.CallbackQueue {
			s.Send(rewind{})
		}
	}
}
