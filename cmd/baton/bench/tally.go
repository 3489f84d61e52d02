package bench

import (
	"cmp"
	"sync"
	"time"

	"github.com/baton/baton/messages"
)

// answer is what the gateway said to a submission.
type answer uint8

const (
	accepted   answer = iota + 1
	refused           // in so many words
	unanswered        // the connection broke, so it may have been taken or not
)

// record is all that is known of one message. Times count from the start of the run, and zero is not yet.
type record struct {
	due, sent, reported time.Duration

	answer                 answer
	parts                  uint8 // a bit for each that the carrier got
	twice, repeated, wrong bool
}

// settled reports whether there is nothing more to wait for.
func (r *record) settled() bool {
	return r.answer != 0 && (r.answer != accepted || r.sent != 0 && r.reported != 0)
}

// tally is the record of a run. It is safe for concurrent use.
type tally struct {
	*workload
	start time.Time
	done  chan struct{} // closed once every message is settled

	mu           sync.Mutex
	records      []record
	unsettled    int
	progress     time.Duration // when something new last happened
	strays       int
	firstRefusal string
}

func newTally(w *workload) *tally {
	t := &tally{workload: w, done: make(chan struct{}), records: make([]record, w.count), unsettled: w.count}
	t.start = time.Now()
	return t
}

func (t *tally) now() time.Duration { return max(time.Since(t.start), 1) }

func (t *tally) update(n int, change func(r *record, now time.Duration)) {
	now := t.now()
	t.mu.Lock()
	defer t.mu.Unlock()
	r := &t.records[n]
	before := *r
	if change(r, now); *r != before {
		t.progress = now
	}
	if r.settled() && !before.settled() {
		if t.unsettled--; t.unsettled == 0 {
			close(t.done)
		}
	}
}

// about updates the message to a recipient, or counts a stray.
func (t *tally) about(recipient string, change func(r *record, s *sample, now time.Duration)) {
	if n, ours := t.find(recipient); ours {
		t.update(n, func(r *record, now time.Duration) { change(r, t.sample(n), now) })
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.strays++
}

func (t *tally) onDue(n int, due time.Duration) {
	t.update(n, func(r *record, _ time.Duration) { r.due = due })
}

func (t *tally) onAnswer(n int, a answer) {
	t.update(n, func(r *record, _ time.Duration) { r.answer = a })
}

func (t *tally) onRefusal(n int, why string) {
	t.update(n, func(r *record, _ time.Duration) { r.answer, t.firstRefusal = refused, cmp.Or(t.firstRefusal, why) })
}

func (t *tally) onPart(recipient string, c *messages.Content) {
	t.about(recipient, func(r *record, s *sample, now time.Duration) {
		i, intact := s.part(c)
		r.wrong = r.wrong || !intact
		r.twice = r.twice || r.parts&(1<<i) != 0
		if r.parts |= 1 << i; r.parts == s.allParts() {
			r.sent = cmp.Or(r.sent, now)
		}
	})
}

func (t *tally) onReceipt(recipient string, delivered bool) {
	t.about(recipient, func(r *record, _ *sample, now time.Duration) {
		r.wrong = r.wrong || !delivered
		r.repeated = r.reported != 0
		r.reported = cmp.Or(r.reported, now)
	})
}

// idle is how long nothing new has happened.
func (t *tally) idle() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.now() - t.progress
}
