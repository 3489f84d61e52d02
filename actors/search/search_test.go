package search

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

var buckets = persistence.Span{From: bucketTable, To: bucketTable + "~"}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (n *node) expect(t *testing.T, text string, want ...*messages.Message) {
	t.Helper()
	if found, more := n.find(text); more || !slices.EqualFunc(found, want, func(a, b *messages.Message) bool { return a.ID == b.ID }) {
		t.Fatalf("%q: found %d, more %v; want %d, newest first", text, len(found), more, len(want))
	}
}

func (n *node) segmentCount() int { return len(must(n.segments(n.ctx))) }

// pad posts many messages that are not stored, which is quicker than storing them.
func (n *node) pad(count int) {
	for i := range count {
		n.poster.pending = n.poster.pending.with(term(i*2654435761), idOf(i, n.now))
	}
	n.commit(persistence.Unit{})
}

func TestAMessageIsFoundByEachTextInTheTailAndInASegment(t *testing.T) {
	onBothStores(t, func(t *testing.T, n *node) {
		m, other := finished(1, n.now), finished(2, n.now)
		m.ShortID, m.From, m.Parts = "4fa1", messages.Address{Value: "12345"}, append(m.Parts, messages.Part{CarrierID: "00AB12"})
		other.To = m.To
		n.add(m, other, finished(3, n.now))
		for segments := range 2 {
			equal(t, "segments", n.segmentCount(), segments)
			for _, text := range []string{m.ID.String(), "order-1", " ORDER-1 ", "C000000001", "ab12", "0000ab12", "04FA1", "12345"} {
				n.expect(t, text, m)
			}
			for _, text := range []string{"+99900000001", "99900000001", "0099900000001", "+999 (000) 000-01"} {
				n.expect(t, text, other, m)
			}
			for _, text := range []string{"order", "Shop", "0", number(4), idOf(9, n.now).String()} {
				n.expect(t, text)
			}
			n.tidy(week / 8)
		}
		equal(t, "rows left in the tail", n.rowsIn(persistence.Under(tailTable)), 0)
	})
}

func TestAHashThatCollidesFindsNothing(t *testing.T) {
	onBothStores(t, func(t *testing.T, n *node) {
		m := finished(1, n.now)
		m.Reference = "costarring"
		n.add(m)
		equal(t, "hints", n.hints("liquid"), 1)
		n.expect(t, "liquid")
	})
}

func TestABusyNumberGivesItsNewestAndDoesNotSwellASegment(t *testing.T) {
	onBothStores(t, func(t *testing.T, n *node) {
		all := make([]*messages.Message, 1000)
		for i := range all {
			all[i] = finished(i, n.now)
			all[i].From = messages.Address{Value: "12345"}
		}
		n.add(all...)
		n.tidy(week / 8)
		equal(t, "hints", n.hints("12345"), mostPerTerm)
		found, more := n.find("12345")
		equal(t, "more", more, true)
		equal(t, "ends", window{found[0].ID, found[len(found)-1].ID}, window{all[999].ID, all[1000-page].ID})
		for _, m := range all[:100] {
			n.expect(t, m.Reference, m)
		}
	})
}

func TestALongTailIsFoldedOnceWhoeverWroteItAndWhoeverFoldsIt(t *testing.T) {
	onBothStores(t, func(t *testing.T, a *node) {
		b, gone := newNode(t, a.Store, "b"), newNode(t, a.Store, "gone")
		m := finished(1, a.now)
		gone.add(m)
		a.tidy(0)
		equal(t, "segments of a short tail", a.segmentCount(), 0)
		gone.pad(fullSegment)

		a.before = func() { check(b.Fold(b.ctx, b.now)) } // and b never sweeps
		check(a.Fold(a.ctx, a.now))
		equal(t, "segments", a.segmentCount(), 1)
		equal(t, "hints", a.hints("order-1"), 1)
		a.tidy(0)
		equal(t, "rows left in the tail", a.rowsIn(persistence.Under(tailTable)), 0)
		a.expect(t, "order-1", m)

		a.add(finished(2, a.now))
		a.tidy(week / 8)
		equal(t, "runs that are remembered", len(must(a.version(a.ctx)).folded()), 1)
	})
}

func TestSmallSegmentsAreMergedAndAnIdleKeeperCommitsNothing(t *testing.T) {
	onBothStores(t, func(t *testing.T, n *node) {
		var all []*messages.Message
		for i := range 16 {
			all = append(all, finished(i, n.now))
			n.add(all[i])
			check(n.catchUp(n.ctx))
			check(n.fold(n.ctx, n.now))
		}
		if count := n.segmentCount(); count > 4 || n.rowsIn(buckets) != count {
			t.Fatalf("16 small folds left %d segments in %d rows", count, n.rowsIn(buckets))
		}
		for _, m := range all {
			n.expect(t, m.Reference, m)
		}
		commits := n.commits
		n.tidy(week / 2)
		equal(t, "commits", n.commits, commits)
	})
}

func TestTheIndexGoesByRetentionButKeepsWhatIsLiveOrFinishedLate(t *testing.T) {
	onBothStores(t, func(t *testing.T, n *node) {
		early, scheduled, late := finished(1, n.now), finished(2, n.now), finished(3, n.now)
		waiting := *late
		scheduled.Stage, waiting.Stage, late.Version = messages.Pending, messages.Pending, 2
		n.add(early, scheduled, &waiting)
		n.tidy(week / 8)
		n.tidy(week)
		n.expect(t, "order-1", early)

		n.commit(persistence.Unit{Changes: []persistence.Change{{Old: &waiting, New: late}}})
		n.tidy(week / 4)
		equal(t, "hints past retention", n.hints("order-1"), 0)
		n.expect(t, "order-3", late)
		for range 10 {
			n.tidy(week / 2)
			n.expect(t, "order-2", scheduled)
		}
		equal(t, "hints past retention", n.hints("order-3"), 0)
		equal(t, "buckets", n.rowsIn(buckets), n.segmentCount())
	})
}

func TestTheIndexIsAsShortLivedAsItsMessages(t *testing.T) {
	onBothStores(t, func(t *testing.T, n *node) {
		n.Keep, n.poster.Keep = time.Minute, time.Minute
		var all []*messages.Message
		for i := range 30 {
			waiting := *finished(i, n.now)
			waiting.Stage = messages.Pending
			done := finished(i, n.now)
			done.Version = 2
			n.add(&waiting)
			n.tidy(time.Duration(i%2) * 15 * time.Second) // every other one is late
			n.commit(persistence.Unit{Changes: []persistence.Change{{Old: &waiting, New: done}}})
			all = append(all, done)
			n.tidy(time.Duration(1-i%2) * 15 * time.Second)

			if kept := i - 3; kept >= 0 {
				n.expect(t, all[kept].Reference, all[kept])
			}
			if gone := i - 10; gone >= 0 {
				equal(t, "hints after two minutes and a half", n.hints(all[gone].Reference), 0)
			}
		}
	})
}

func TestForgettingLeavesNoHashThoughAFoldComesBetween(t *testing.T) {
	onBothStores(t, func(t *testing.T, a *node) {
		b := newNode(t, a.Store, "b")
		folded, recent, spared := finished(1, a.now), finished(2, a.now), finished(3, a.now)
		recent.To, spared.Reference = folded.To, folded.Reference
		a.add(folded, spared)
		a.tidy(week / 8)
		a.poster.pending = a.poster.pending.withText(number(1), idOf(4, a.now)) // of a unit that dropped out
		a.add(recent)
		check(a.Store.RewriteArchived(a.ctx, []messages.SourceID{folded.ID, recent.ID}, func(m *messages.Message) { m.To, m.Reference = messages.Address{}, "" }))

		a.before = func() { check(b.Fold(b.ctx, a.now.Add(week))) }
		check(a.Forget(a.ctx, TracesOf([]*messages.Message{folded, recent})))
		q := NewQuery(number(1), nil)
		check(a.Forget(a.ctx, q.Traces()))

		for _, row := range must(a.Store.Rows(a.ctx, persistence.Span{From: tailTable, To: buckets.To}, 1000)) {
			for _, text := range []string{number(1), "order-2"} {
				if bytes.Contains(row.Value, postings(nil).withText(text, recent.ID)[:termSize]) {
					t.Errorf("%q holds the hash of %s", row.Key, text)
				}
			}
		}
		a.expect(t, "order-1", spared)
		a.expect(t, "c000000002", recent)
	})
}

func TestAChangePostsOnlyWhatIsNew(t *testing.T) {
	now := messages.At(time.Now())
	done := finished(1, now)
	sent := *done
	routed := sent
	sent.Stage, routed.Stage, routed.Parts = messages.Awaiting, messages.Routed, nil
	for i, c := range []persistence.Change{{Old: &sent, New: done}, {Old: &routed, New: &sent}, {New: &routed}} {
		var p Poster
		p.Post(&persistence.Unit{Changes: []persistence.Change{c}}, now)
		equal(t, "postings", p.pending.len(), i)
	}
}
