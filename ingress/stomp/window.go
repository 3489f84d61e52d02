package stomp

import (
	"cmp"
	"slices"

	"github.com/baton/baton/messages"
)

// ackID numbers a connection's deliveries.
type ackID uint64

type delivery struct {
	id    ackID
	event *messages.Event
}

// window is the events of a subscription that have been read from the stream, and not acknowledged.
type window struct {
	size     int
	read     messages.Cursor   // the last
	out      []delivery        // with the client, in the order sent
	returned []*messages.Event // by NACK
}

func (w *window) room() int { return w.size - len(w.out) }

// settle ends a delivery, and if cumulative those before it. With requeue their events are to be sent again.
func (w *window) settle(id ackID, cumulative, requeue bool) (found bool) {
	last, found := slices.BinarySearchFunc(w.out, id, func(d delivery, id ackID) int { return cmp.Compare(d.id, id) })
	if !found {
		return false
	}
	first := last
	if cumulative {
		first = 0
	}
	for _, d := range w.out[first : last+1] {
		if requeue {
			w.returned = append(w.returned, d.event)
		}
	}
	if first > 0 {
		w.out = slices.Delete(w.out, first, last+1)
	} else {
		clear(w.out[:last+1])
		w.out = w.out[last+1:]
	}
	return true
}

// takeReturned removes up to n of the events that are to be sent again.
func (w *window) takeReturned(n int) (events []*messages.Event) {
	n = min(n, len(w.returned))
	events, w.returned = w.returned[:n:n], w.returned[n:]
	return events
}

// floor is the cursor up to which every event has been acknowledged. An account's cursors are consecutive.
func (w *window) floor() messages.Cursor {
	floor := w.read
	for _, d := range w.out {
		floor = min(floor, d.event.Cursor-1)
	}
	for _, e := range w.returned {
		floor = min(floor, e.Cursor-1)
	}
	return floor
}
