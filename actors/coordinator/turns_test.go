package coordinator

import (
	"testing"

	"github.com/baton/baton/messages"
)

func always(*queue) bool { return true }

func TestALoneUrgentMessageIsAlwaysNext(t *testing.T) {
	campaign, code := &queue{Queue: messages.Queue{Priority: 1}}, &queue{Queue: messages.Queue{Priority: 3}}
	var turns turns
	turns.join(new(queue))
	turns.join(campaign)
	for since := range 100 {
		for range since + 1 {
			turns.next(always)
		}
		if turns.join(code); turns.next(always) != code {
			t.Fatalf("passed over, %d picks after the last", since+1)
		}
		turns.leave(code)
	}
}

func TestEachPriorityLeavesOneTurnInSixteen(t *testing.T) {
	var turns turns
	for p := range messages.MaxPriority + 1 {
		turns.join(&queue{Queue: messages.Queue{Priority: p}})
	}
	var picks [len(turns)]int
	for range 16 * 16 * 16 {
		picks[turns.next(always).Priority]++
	}
	if want := [...]int{1, 15, 15 * 16, 15 * 16 * 16}; picks != want {
		t.Errorf("got %v, want %v", picks, want)
	}
}
