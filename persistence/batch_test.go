package persistence

import (
	"maps"
	"slices"
	"testing"

	"github.com/baton/baton/messages"
)

func TestKeptSkipsDroppedUnits(t *testing.T) {
	b := Batch{Units: make([]Unit, 5)}
	var got []int
	for i, u := range b.Kept([]int{0, 2}) {
		if got = append(got, i); u != &b.Units[i] {
			t.Errorf("unit %d is a copy", i)
		}
		if i == 3 {
			break
		}
	}
	if !slices.Equal(got, []int{1, 3}) {
		t.Errorf("got %v", got)
	}
}

func TestMoves(t *testing.T) {
	in := func(q messages.QueueName) *messages.Message {
		return &messages.Message{Place: messages.Place{Queue: q}}
	}
	notices := func(q messages.QueueName) []*messages.Notice {
		return []*messages.Notice{{Place: messages.Place{Queue: q}}}
	}
	b := Batch{Units: []Unit{
		{Changes: []Change{{New: in("pending")}, {New: in("pending")}, {New: in("")}}},
		{Changes: []Change{{Old: in("deferred"), New: in("routed")}}},
		{Changes: []Change{{Old: in("routed"), New: in("")}}, Notices: notices("callback")},
		{Settled: notices("parked")},
	}}
	for _, c := range []struct {
		dropped []int
		want    Depths
	}{
		{nil, Depths{"pending": 2, "deferred": -1, "callback": 1, "parked": -1}},
		{[]int{0, 2}, Depths{"deferred": -1, "routed": 1, "parked": -1}},
		{[]int{0, 1, 2, 3}, Depths{}},
	} {
		if got := b.Moves(c.dropped); !maps.Equal(got, c.want) {
			t.Errorf("without %v: got %v, want %v", c.dropped, got, c.want)
		}
	}
}
