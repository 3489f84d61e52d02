package bench

import (
	"testing"
	"time"
)

func TestSamplesCountTheCyclesThatEndedInEachInterval(t *testing.T) {
	tally := newTally(newWorkload(Plan{Count: 4}), false)
	for n, ms := range []time.Duration{100, 600, 700, 1200} {
		tally.records[n] = record{answer: accepted, sent: time.Millisecond, reported: ms * time.Millisecond}
	}
	got := tally.fill(make([]Sample, 2), 500*time.Millisecond)
	if got[0].CyclesPerSecond != 2 || got[1].CyclesPerSecond != 4 || got[1].Receipt != (Latency{600, 700, 700}) {
		t.Errorf("got %+v", got)
	}
}

func TestTheLinksShareIsOfAllWindows(t *testing.T) {
	s := submits{count: 200, first: time.Second, last: 1950 * time.Millisecond}
	if got := s.link(&Plan{Providers: 2, CarrierWindow: 10, RoundTrip: 50 * time.Millisecond}); got != (Link{200, 200, 50}) {
		t.Errorf("got %+v", got)
	}
}

func TestEveryCallbackHostIsUsed(t *testing.T) {
	for _, c := range []struct{ accounts, hosts int }{{1, 5}, {3, 7}, {4, 4}, {7, 3}} {
		used := map[int]bool{}
		for i := range 2000 {
			used[hostOf(i%c.accounts, c.accounts, c.hosts)] = true
		}
		if len(used) != c.hosts || used[c.hosts] {
			t.Errorf("%+v: %v", c, used)
		}
	}
}

func TestMixedTextsHaveBothAlphabetsInOneToFourParts(t *testing.T) {
	type kind struct{ coding, parts int }
	seen := map[kind]bool{}
	for _, s := range newWorkload(Plan{Count: 2000, Mixed: true}).samples {
		seen[kind{int(s.content.DataCoding), len(s.parts)}] = true
	}
	if len(seen) != 8 || !seen[kind{0, 4}] || !seen[kind{8, 4}] {
		t.Errorf("got %v", seen)
	}
}

func TestAWholeTextIsCheckedLikeAPart(t *testing.T) {
	tally := newTally(newWorkload(Plan{Count: 3}), true)
	for n := range 3 {
		tally.onAnswer(n, accepted)
	}
	for _, text := range []string{plainText, "altered"} {
		tally.onText(string(tally.appendRecipient(nil, 0)), []byte(text))
	}
	tally.onText(string(tally.appendRecipient(nil, 1)), []byte(plainText))
	if r := tally.report(&Plan{}); r.Sent != 2 || r.Lost != 1 || r.SentTwice != 1 || r.Wrong != 1 || r.LostReceipts != 0 {
		t.Errorf("got %+v", r)
	}
}
