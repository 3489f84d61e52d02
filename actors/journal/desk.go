package journal

import (
	"slices"
	"time"

	"github.com/baton/baton/actors/billing"
	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/actors/search"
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
	key     billing.Key    // as configured, or else the store's from the first lease on
	clerk   *billing.Clerk // set with the lease
	poster  search.Poster

	waiting []job   // in order of arrival
	reads   []*Read // every write before them has committed, or is in the open commit
	open    *commit // under way, or with an unknown outcome
	singly  int     // units still to be committed one at a time, after a crash on a batch

	touched touched // by the commit that is being gathered
	billed  int     // bytes in the last one, as a guess at the next

	suspect origin // the last unit with no message that the store panicked on, alone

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
	origins []origin    // for each unit of the batch, but the last, which is the chain's head
	ending  []*progress // the writes whose last unit is in it, or was left out of it
	crashed bool        // the store panicked on it
	took    time.Duration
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
	c := &commit{batch: persistence.Batch{Lease: d.lease, Units: make([]persistence.Unit, 0, size+1)}, origins: make([]origin, 0, size)}
	s := sheet{now: now, clerk: d.clerk, poster: &d.poster, touched: d.touched.emptied(size)}
	s.entries, s.bills = d.tip.AppendLink(make([]byte, 0, 64+24*size)), make([]byte, 0, min(d.billed+d.billed/4, 128*size))
	done := 0
	for _, job := range d.waiting {
		if w := job.write; w == nil {
			d.reads = append(d.reads, job.read)
		} else {
			for ; w.next < len(w.Units) && len(c.origins) < room; w.next++ {
				c.add(w, &s)
			}
			if w.next < len(w.Units) {
				break
			}
			c.ending = append(c.ending, w)
		}
		done++
	}
	d.waiting, d.billed = slices.Delete(d.waiting, 0, done), len(s.bills)
	if len(c.origins)+len(c.ending) > 0 {
		seal(&c.batch, d.tip, now, s.entries, d.poster.Rows(now)...)
		d.open = c
	}
}

// sheet is what gather writes down beside the units.
type sheet struct {
	now            messages.Instant
	clerk          *billing.Clerk
	poster         *search.Poster
	touched        touched
	entries, bills []byte
}

// add takes a write's next unit, or drops it if an earlier unit of this commit has touched the same thing.
func (c *commit) add(w *progress, s *sheet) {
	unit, index := &w.Units[w.next], len(c.origins)
	if !s.touched.take(unit) {
		w.dropped = append(w.dropped, w.next)
		return
	}
	billed := len(s.bills)
	s.entries, s.bills = persistence.AppendEntries(s.entries, index, w.Author, unit), s.clerk.Append(s.bills, unit, s.now)
	c.batch.Units, c.origins = append(c.batch.Units, *unit), append(c.origins, origin{w, w.next})
	c.batch.Units[index].Bills = s.bills[billed:]
	s.poster.Post(unit, s.now)
}

// seal gives a batch its block, and a last unit that writes some rows and then moves the chain's head there.
// The entries begin with tip's link.
func seal(batch *persistence.Batch, tip persistence.Block, now messages.Instant, entries []byte, rows ...persistence.Row) {
	batch.Block = tip.Next(now, entries)
	batch.Units = append(batch.Units, persistence.Unit{Puts: append(rows, batch.Block.Head().Row(batch.Lease.Node))})
}

// resume carries an open commit over to a new lease. Its preconditions keep it from undoing what others did meanwhile.
func (d *desk) resume(o *opening) {
	d.lease, d.tip, d.key, d.clerk = o.lease, o.tip, o.key, billing.NewClerk(o.key)
	if c := d.open; c != nil {
		if c.batch.Lease = o.lease; c.batch.Block.Hash != o.tip.Hash {
			_, entries, _ := c.batch.Block.Open() // gather wrote it
			last := len(c.batch.Units) - 1
			rows := c.batch.Units[last].Puts
			c.batch.Units = c.batch.Units[:last]
			seal(&c.batch, o.tip, c.batch.Block.At, append(o.tip.AppendLink(nil), entries...), rows[:len(rows)-1]...)
		}
	}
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
	room   int
}

// emptied keeps the maps while they are of about the right size, since clearing costs by the largest that they have been.
func (t *touched) emptied(size int) touched {
	if t.ids == nil || size > 4*t.room || size < t.room/4 {
		*t = touched{make(map[[16]byte]struct{}, size), map[persistence.ClaimKey]struct{}{}, size}
	}
	clear(t.ids)
	clear(t.claims)
	return *t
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
