package journal

import (
	"slices"
	"time"

	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// mostUnits keeps one commit short enough for a lone urgent message to wait for.
const mostUnits = 8192

// desk is the journal's work. Like its mailbox it outlives a restart, so that the next life
// settles the commit that was under way and nobody's write is left without an answer.
type desk struct {
	lease   messages.Lease // zero until acquired, and again once lost
	history cluster.History
	tip     persistence.Block

	waiting []job   // in order of arrival
	reads   []*Read // every write before them has committed, or is in the open commit
	open    *commit // under way, or with an unknown outcome
	singly  int     // units still to be committed one at a time, after a crash on a batch

	unreadable []*Read
	rereadAt   time.Time
}

// job is a write or a read.
type job struct {
	write *progress
	read  *Read
}

// progress follows a write, whose units may go in more than one commit.
type progress struct {
	*Write
	next    int // the first unit that is in no commit yet
	dropped []int
}

// commit is a batch and where its units came from.
type commit struct {
	batch   persistence.Batch
	origins []origin    // for each unit of the batch
	ending  []*progress // the writes whose last unit is in it, or was left out of it
	crashed bool        // the store panicked on it
}

type origin struct {
	write *progress
	unit  int
}

// gather opens the next commit from the waiting writes, and releases the reads that stood among them.
func (d *desk) gather(now messages.Instant) {
	room := mostUnits
	if d.singly > 0 {
		room = 1
	}
	size := min(room, d.held())
	c := &commit{batch: persistence.Batch{Lease: d.lease, Units: make([]persistence.Unit, 0, size)}, origins: make([]origin, 0, size)}
	touched := newTouched(size)
	entries := make([]byte, 0, 24*size)
	done := 0
	for _, job := range d.waiting {
		if w := job.write; w == nil {
			d.reads = append(d.reads, job.read)
		} else {
			for ; w.next < len(w.Units) && len(c.origins) < room; w.next++ {
				entries = c.add(w, touched, entries)
			}
			if w.next < len(w.Units) {
				break
			}
			c.ending = append(c.ending, w)
		}
		done++
	}
	d.waiting = slices.Delete(d.waiting, 0, done)
	if len(c.origins)+len(c.ending) > 0 {
		c.batch.Block = d.tip.Next(now, entries)
		d.open = c
	}
}

// add takes a write's next unit, or drops it if an earlier unit of this commit has touched the same thing.
func (c *commit) add(w *progress, touched touched, entries []byte) []byte {
	unit := &w.Units[w.next]
	if !touched.take(unit) {
		w.dropped = append(w.dropped, w.next)
		return entries
	}
	for _, change := range unit.Changes {
		entries = persistence.AppendEntry(entries, len(c.origins), w.Author, change.New)
	}
	c.batch.Units = append(c.batch.Units, *unit)
	c.origins = append(c.origins, origin{w, w.next})
	return entries
}

// reopen puts a commit that was not applied back at the front, to be committed one unit at a time.
func (d *desk) reopen() {
	var jobs []job
	for _, o := range slices.Backward(d.open.origins) {
		o.write.next = o.unit
	}
	for _, w := range d.open.ending {
		jobs = append(jobs, job{write: w})
	}
	if len(d.waiting) > 0 && d.waiting[0].write != nil {
		d.waiting[0].write.forgetUndecided()
	}
	for _, w := range d.open.ending {
		w.forgetUndecided()
	}
	// The reads stood behind these writes, and must again.
	for _, r := range d.reads {
		d.waiting = append(d.waiting, job{read: r})
	}
	d.singly = max(d.singly, len(d.open.origins))
	d.waiting, d.reads, d.open = append(jobs, d.waiting...), nil, nil
}

func (w *progress) forgetUndecided() {
	w.dropped = slices.DeleteFunc(w.dropped, func(unit int) bool { return unit >= w.next })
}

// refuse removes the admissions that no commit has begun on.
func (d *desk) refuse() (refused []*Write) {
	d.waiting = slices.DeleteFunc(d.waiting, func(j job) bool {
		out := j.write != nil && j.write.Admission && j.write.next == 0
		if out {
			refused = append(refused, j.write.Write)
		}
		return out
	})
	return refused
}

// held counts the units that wait for a commit.
func (d *desk) held() (units int) {
	for _, job := range d.waiting {
		if job.write != nil {
			units += len(job.write.Units) - job.write.next
		}
	}
	return units
}

// touched is what the units of one commit have preconditions on.
type touched struct {
	ids    map[[16]byte]struct{}
	claims map[persistence.ClaimKey]struct{}
}

func newTouched(size int) touched {
	return touched{make(map[[16]byte]struct{}, size), map[persistence.ClaimKey]struct{}{}}
}

// take reports whether the unit is the first to touch everything that it touches.
func (t touched) take(u *persistence.Unit) bool {
	want := len(t.ids) + len(t.claims) + len(u.Settled) + len(u.Claims)
	for _, change := range u.Changes {
		if change.Old != nil {
			t.ids[change.Old.ID] = struct{}{}
			want++
		}
	}
	for _, n := range u.Settled {
		t.ids[n.ID] = struct{}{}
	}
	for _, claim := range u.Claims {
		t.claims[claim.Key] = struct{}{}
	}
	return len(t.ids)+len(t.claims) == want
}
