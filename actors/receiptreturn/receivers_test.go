package receiptreturn

import (
	"testing"
	"time"

	"github.com/baton/baton/messages"
)

// slots is a receiver that holds what it is offered until the test answers.
type slots struct{ waiting []Done }

func (*slots) Window() int { return 4 }

func (s *slots) Offer(_ *messages.Notice, done Done) bool {
	if len(s.waiting) == s.Window() {
		return false
	}
	s.waiting = append(s.waiting, done)
	return true
}

func TestCouriersShareAClientsWindow(t *testing.T) {
	var receivers Receivers
	client, now, delivered := new(slots), time.Now(), map[*binds]int{}
	receivers.Attach("app", client)
	fill := func(b *binds) {
		for taken := true; taken; {
			taken, _ = b.offer(nil, now)
		}
	}
	own, foreign := &binds{receivers: &receivers, account: "app"}, &binds{receivers: &receivers, account: "app"}
	for _, b := range []*binds{own, foreign} {
		b.done = func(*messages.Notice, Result) { // an answer wakes its own courier first
			delivered[b]++
			b.ended(Acknowledged, now)
			fill(b)
		}
	}
	for range 100 {
		fill(own)
		fill(foreign)
		now = now.Add(time.Millisecond)
		done := client.waiting[0]
		client.waiting = client.waiting[1:]
		done(nil, Acknowledged)
	}
	if delivered[foreign] < 40 || delivered[own] < 40 {
		t.Errorf("delivered %d and %d", delivered[own], delivered[foreign])
	}
}
