package stomp

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/baton/baton/messages"
)

func TestTheFloorIsJustBelowTheFirstEventThatIsOwed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, cumulative := window{size: 5, read: 100}, rapid.Bool().Draw(t, "cumulative")
		var sent []messages.Cursor // by ack id, less one; zero once settled
		done := map[messages.Cursor]bool{}
		t.Repeat(map[string]func(*rapid.T){
			"deliver": func(t *rapid.T) {
				if w.room() == 0 {
					t.Skip()
				}
				events := w.takeReturned(1)
				if len(events) == 0 {
					w.read++
					events = []*messages.Event{{Cursor: w.read}}
				}
				sent = append(sent, events[0].Cursor)
				w.out = append(w.out, delivery{ackID(len(sent)), events[0]})
			},
			"settle": func(t *rapid.T) {
				id, requeue := rapid.IntRange(1, len(sent)+1).Draw(t, "id"), rapid.Bool().Draw(t, "requeue")
				open := id <= len(sent) && sent[id-1] != 0
				if found := w.settle(ackID(id), cumulative, requeue); found != open {
					t.Fatalf("found is %v", found)
				}
				for i := 0; open && i < id; i++ {
					if sent[i] != 0 && (cumulative || i == id-1) {
						done[sent[i]], sent[i] = !requeue, 0
					}
				}
			},
			"": func(t *rapid.T) {
				want := messages.Cursor(100)
				for done[want+1] {
					want++
				}
				if w.floor() != want || len(w.out)+len(w.returned) > w.size {
					t.Fatalf("the floor is %d, want %d; %d events are held", w.floor(), want, len(w.out)+len(w.returned))
				}
			},
		})
	})
}

func TestHeartBeatsAreAgreedAsTheSlowerOfTheTwoSides(t *testing.T) {
	now := time.Now()
	for offer, want := range map[string][2]time.Duration{
		"0,0": {0, 0}, "0,10": {time.Second, 0}, "10000, 10000": {10 * time.Second, time.Minute}, "20000,0": {0, 80 * time.Second},
	} {
		var p pulse
		if answer, err := p.agree(offer, 15*time.Second, now); err != nil || answer != "1000,15000" || [2]time.Duration{p.every, p.patience} != want {
			t.Errorf("%s: got %s, %v, %+v", offer, answer, err, p)
		}
	}
}
