package paging

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/baton/baton/messages"
)

type row messages.Position

func (r row) Position() messages.Position { return messages.Position(r) }

func compare(a, b row) int { return a.Position().Compare(b.Position()) }

// However rows are added, paged, taken and put back, the head offers the first row on disk
// that is not taken, holds a bounded number, and says Exhausted only when none is left.
func TestHeadFollowsTheDisk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const limit = 4
		var head Head[row]
		var disk, taken []row
		var asked *Page[row]
		serial := byte(0)
		waiting := func() []row {
			return slices.DeleteFunc(slices.Clone(disk), func(r row) bool { return slices.Contains(taken, r) })
		}
		finish := func(t *rapid.T) row {
			if len(taken) == 0 {
				t.Skip()
			}
			i := rapid.IntRange(0, len(taken)-1).Draw(t, "taken")
			r := taken[i]
			taken = slices.Delete(taken, i, i+1)
			head.Done(r)
			return r
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				serial++
				r := row{Due: messages.Instant(rapid.IntRange(1, 20).Draw(t, "due")), ID: [16]byte{serial, byte(len(disk))}}
				disk = append(disk, r)
				slices.SortFunc(disk, compare)
				head.Add(r, limit)
			},
			"ask": func(*rapid.T) {
				if page := head.NextPage(limit, 10); page != nil {
					asked = page
				}
			},
			"fill": func(t *rapid.T) {
				if asked == nil {
					t.Skip()
				}
				page := slices.DeleteFunc(slices.Clone(disk), func(r row) bool { return compare(r, row(asked.After)) <= 0 })
				asked.Rows = page[:min(limit, len(page))]
				head.Fill(asked)
				asked = nil
			},
			"take": func(*rapid.T) {
				if head.Len() > 0 {
					taken = append(taken, head.Take())
				}
			},
			"settle": func(t *rapid.T) {
				r := finish(t)
				disk = slices.DeleteFunc(disk, func(other row) bool { return other == r })
			},
			"put back": func(t *rapid.T) { head.Add(finish(t), limit) },
			"rewind":   func(*rapid.T) { head.Rewind() },
			"": func(t *rapid.T) {
				want := waiting()
				if first, ok := head.Peek(); ok && (len(want) == 0 || first != want[0]) {
					t.Fatalf("offers %v of %v", first, want)
				}
				if head.Exhausted() && len(want) > 0 || head.Len() > 2*limit {
					t.Fatalf("holds %d rows, exhausted %v, with %v waiting", head.Len(), head.Exhausted(), want)
				}
			},
		})
	})
}
