package coordinator

import (
	"slices"
	"testing"
	"time"

	"github.com/baton/baton/messages"
)

func TestAdmissionYieldsOnlyDuringARush(t *testing.T) {
	var l lobby
	now := time.Now()
	for range 10 {
		l.enter(visitOf(batchOf(100, messages.Request{Account: "shop"})))
	}
	expect := func(when string, admitting, want int) {
		t.Helper()
		if _, got := l.next(admitting, now); got != want {
			t.Errorf("%s: %d may go, want %d", when, got, want)
		}
	}
	l.observe(rushOf-1, now)
	expect("with a slow carrier", 1000, 1000)
	expect("with a large share under way", quietShare, 0)
	l.observe(rushOf, now)
	expect("in a rush", 0, 200)
	expect("with its share under way", admissionShare, 0)
	l.leave(2)
	now = now.Add(rushLasts)
	expect("afterwards", admissionShare, 800)
}

func TestAdmissionRestsAfterAnOverflowInARush(t *testing.T) {
	var l lobby
	now := time.Now()
	l.enter(visitOf(batchOf(100, messages.Request{Account: "shop"})))
	expect := func(when string, after time.Duration, want int) {
		t.Helper()
		if _, got := l.next(0, now.Add(after)); got != want {
			t.Errorf("%s: %d may go, want %d", when, got, want)
		}
	}
	l.overflowed(1000, time.Millisecond, now)
	expect("with a slow carrier", 0, 100)
	l.observe(rushOf, now)
	l.overflowed(rushOf-1, time.Millisecond, now)
	expect("after a few were queued", 0, 100)
	l.overflowed(rushOf, time.Millisecond, now)
	expect("after many were", 0, 0)
	expect("a commit's time later", time.Millisecond, 100)
	l.overflowed(rushOf, time.Minute, now)
	expect("after a stalled commit", longestRest, 100)
	l.enter(visitOf(batchOf(1, messages.Request{Account: "bank", Priority: messages.MaxPriority})))
	expect("when something urgent has come", 0, 101)
	l.overflowed(rushOf, time.Millisecond, now)
	expect("while that waits", 0, 101)
}

func visitOf(requests []*messages.Request) *visit {
	return &visit{Admission: &messages.Admission{Requests: requests}}
}

func batchOf(n int, r messages.Request) []*messages.Request {
	return slices.Repeat([]*messages.Request{&r}, n)
}

func TestFlowsTakeTurnsAndEachKeepsItsOrder(t *testing.T) {
	campaign := messages.Request{Account: "shop"}
	arrivals := [][]*messages.Request{
		batchOf(1000, campaign),
		batchOf(1000, campaign),
		batchOf(1, campaign),
		batchOf(1, messages.Request{Account: "shop", Priority: 3}),
		batchOf(1, messages.Request{Account: "shop", Lane: "codes"}),
		batchOf(1, messages.Request{Account: "bank"}),
		append(batchOf(1, messages.Request{Account: "shop", Priority: 1}), &campaign),
	}
	var l lobby
	arrival := map[*visit]int{}
	for i, requests := range arrivals {
		a := visitOf(requests)
		arrival[a] = i
		l.enter(a)
	}
	var order []int
	for len(l.waiting) > 0 {
		order = append(order, arrival[l.waiting[0]])
		l.leave(1)
	}
	if want := []int{0, 3, 4, 5, 1, 2, 6}; !slices.Equal(order, want) {
		t.Errorf("they left in the order %v, want %v", order, want)
	}
}

func TestALobbyThatIsNeverEmptyForgetsItsFlows(t *testing.T) {
	var l lobby
	l.enter(visitOf(batchOf(1, messages.Request{Account: "shop"})))
	for i := range 10_000 {
		l.enter(visitOf(batchOf(1, messages.Request{Account: "shop", Lane: messages.LaneName(rune(i))})))
		l.leave(1)
	}
	if len(l.ends) > 10 {
		t.Errorf("it remembers %d flows for %d admissions", len(l.ends), len(l.waiting))
	}
}
