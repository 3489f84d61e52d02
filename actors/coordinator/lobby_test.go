package coordinator

import (
	"testing"
	"time"

	"github.com/baton/baton/messages"
)

func TestAdmissionYieldsOnlyDuringARush(t *testing.T) {
	var l lobby
	now := time.Now()
	for range 10 {
		l.enter(&messages.Admission{Requests: make([]*messages.Request, 100)})
	}
	expect := func(when string, admitting, want int) {
		t.Helper()
		if _, got := l.next(admitting, now); got != want {
			t.Errorf("%s: %d may go, want %d", when, got, want)
		}
	}
	l.observe(rushOf-1, now)
	expect("with a slow carrier", 5000, 1000)
	l.observe(rushOf, now)
	expect("in a rush", 0, 200)
	expect("with its share under way", admissionShare, 0)
	l.leave(2)
	now = now.Add(rushLasts)
	expect("afterwards", admissionShare, 800)
}
