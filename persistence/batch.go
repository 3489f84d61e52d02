package persistence

import (
	"iter"
	"slices"

	"github.com/baton/baton/messages"
)

// Batch is one commit. It names no message, settled notice or claim twice, and what it adds is new.
// A store does not change it.
type Batch struct {
	Lease messages.Lease
	Block Block // its Number and At are the commit's
	Units []Unit
}

// Unit is a set of changes that apply together or, when a precondition fails, drop out together.
type Unit struct {
	Changes     []Change
	Events      []*messages.Event  // appended to their accounts' streams
	Notices     []*messages.Notice // added; one whose Event.ID is among Events is stored with that event's cursor
	Settled     []*messages.Notice // removed; precondition: each is still in its place
	Claims      []Claim            // precondition: no claim on the key expires after the commit's time, but the one it Replaces
	Adjustments []Adjustment       // precondition: each can Apply, taking units in order
	Puts        []Row              // written; of two with one key, the later stands
	Bills       []byte             // billing records, each of which says where it ends; see Batch.Rows
	Actions     []Action           // for the ledger alone: a store ignores them
}

// Change writes a message. A store indexes it by Place, Deadline and CarrierKeys,
// and moves it to the archive when it is Final, which leaves it neither.
type Change struct {
	Old *messages.Message // nil for a new message; otherwise exactly as committed, and a precondition: it is live, at this version
	New *messages.Message
}

// ClaimKey is a key that only one unit can take. It may hold any bytes.
type ClaimKey string

// Claim takes a key until it expires. Its value is not empty.
type Claim struct {
	Key      ClaimKey
	Value    []byte
	Expires  messages.Instant
	Replaces []byte // if set, a claim with this value gives way
}

// Outcome is what a commit did.
type Outcome struct {
	Dropped []int // indexes of the units that dropped out, rising

	// Cursors holds, for each account that got events, the cursor of the first. The rest follow in batch order.
	Cursors map[messages.AccountName]messages.Cursor
}

// Kept yields the units that are not among the rising indexes in dropped.
func (b *Batch) Kept(dropped []int) iter.Seq2[int, *Unit] {
	return func(yield func(int, *Unit) bool) {
		for i := range b.Units {
			if _, out := slices.BinarySearch(dropped, i); !out && !yield(i, &b.Units[i]) {
				return
			}
		}
	}
}

// Moves returns how the kept units change the depth of each queue. Queues that end as they began are left out.
func (b *Batch) Moves(dropped []int) Depths {
	moves := Depths{}
	for _, u := range b.Kept(dropped) {
		for _, c := range u.Changes {
			if c.Old != nil {
				moves[c.Old.Place.Queue]--
			}
			moves[c.New.Place.Queue]++
		}
		for _, n := range u.Notices {
			moves[n.Place.Queue]++
		}
		for _, n := range u.Settled {
			moves[n.Place.Queue]--
		}
	}
	for queue, by := range moves {
		if queue == "" || by == 0 {
			delete(moves, queue)
		}
	}
	return moves
}
