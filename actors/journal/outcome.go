package journal

import (
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// committed passes on what the open commit did: first to the new holders, then to the observers and the authors.
func (a *actor) committed(outcome persistence.Outcome) {
	c := a.open
	a.tip, a.singly = c.batch.Block, max(0, a.singly-1)
	a.tip.Dropped = outcome.Dropped
	c.drop(outcome.Dropped)
	a.to.Counters.Committed(&c.batch, outcome.Dropped, c.took, time.Now())

	moved, gathered, posted := transfers(&c.batch, outcome)
	if len(moved.Queued)+moved.Advanced > 0 {
		a.to.Coordinator.Send(moved)
	}
	if len(gathered) > 0 {
		a.to.Batcher.Send(gathered)
	}
	if len(posted.Notices) > 0 {
		a.to.ReceiptReturn.Send(posted)
	}
	if len(posted.events) > 0 {
		a.to.Publish(posted.events)
	}
	if a.to.Observe != nil {
		a.to.Observe(&c.batch, outcome.Dropped)
	}
	a.answer()
}

func (c *commit) drop(units []int) {
	for _, i := range units {
		o := c.origins[i]
		o.write.dropped = append(o.write.dropped, o.unit)
	}
}

// answer closes the open commit. If one author's Done panics, the journal's next life answers the others.
func (a *actor) answer() {
	c := a.open
	c.origins = nil
	for len(c.ending) > 0 {
		w := c.ending[0]
		c.ending = c.ending[1:]
		slices.Sort(w.dropped)
		w.Done(Result{Dropped: w.dropped})
	}
	a.open = nil
}

func refusal(units int) Result {
	r := Result{Refused: true, Dropped: make([]int, units)}
	for i := range r.Dropped {
		r.Dropped[i] = i
	}
	return r
}

// transfers finds what changed hands in a commit, and gives each event and its notices their cursor.
func transfers(batch *persistence.Batch, outcome persistence.Outcome) (moved *Moved, gathered Gathered, posted *Posted) {
	moved, posted = &Moved{Released: map[messages.AccountName]int64{}, Batch: batch, Dropped: outcome.Dropped}, new(Posted)
	cursors := maps.Clone(outcome.Cursors)
	for _, u := range batch.Kept(outcome.Dropped) {
		for _, c := range u.Changes {
			switch c.New.Stage {
			case messages.Pending:
				moved.Queued = append(moved.Queued, c.New)
			case messages.Gathering:
				gathered = append(gathered, c.New.GatherKey())
			}
			if c.Old != nil && c.New.Place.Queue == "" {
				moved.Advanced++
				if c.Old.Place.Queue != "" {
					moved.Released[c.New.Account]++
				}
			}
		}
		for _, e := range u.Events {
			e.Cursor, posted.events = cursors[e.Account], append(posted.events, e)
			for _, n := range u.Notices {
				if n.Event.ID == e.ID {
					n.Event.Cursor = e.Cursor
				}
			}
			cursors[e.Account]++
		}
		for _, n := range u.Notices {
			if n.Via != 0 {
				posted.Notices = append(posted.Notices, n)
			}
		}
	}
	return moved, gathered, posted
}
