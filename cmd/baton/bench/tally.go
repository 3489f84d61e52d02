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

// tally is the record of a run. It is safe for concurrent use.
type tally struct {
	*workload
	start      time.Time
	noReceipts bool
	answered   chan struct{} // closed once every message has its answer
	done       chan struct{} // closed once every message is settled

	mu              sync.Mutex
	records         []record
	open, unsettled int
	progress        time.Duration // when something new last happened
	submits         submits
	strays          int
	firstRefusal    string
}

// submits is what the carrier saw of a run.
type submits struct {
	count       int
	first, last time.Duration
}

func (s *submits) add(now time.Duration) {
	*s = submits{s.count + 1, cmp.Or(s.first, now), max(s.last, now)}
}

func newTally(w *workload, noReceipts bool) *tally {
	return &tally{
		workload: w, noReceipts: noReceipts, answered: make(chan struct{}), done: make(chan struct{}),
		records: make([]record, w.count), open: w.count, unsettled: w.count, start: time.Now(),
	}
}

// ended is when a message's cycle was complete, or zero.
func (t *tally) ended(r *record) time.Duration {
	switch {
	case r.answer != accepted || r.sent == 0:
		return 0
	case t.noReceipts:
		return r.sent
	}
	return r.reported
}

// settled reports whether there is nothing more to wait for.
func (t *tally) settled(r *record) bool {
	return r.answer != 0 && (r.answer != accepted || t.ended(r) != 0)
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
	if r.answer != 0 && before.answer == 0 {
		countDown(&t.open, t.answered)
	}
	if t.settled(r) && !t.settled(&before) {
		countDown(&t.unsettled, t.done)
	}
}

func countDown(left *int, zero chan<- struct{}) {
	if *left--; *left == 0 {
		close(zero)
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
		t.submits.add(now)
		i, intact := s.part(c)
		r.wrong = r.wrong || !intact
		r.twice = r.twice || r.parts&(1<<i) != 0
		if r.parts |= 1 << i; r.parts == s.allParts() {
			r.sent = cmp.Or(r.sent, now)
		}
	})
}

// onText is for a message that arrives whole: at an HTTP provider, or inbound at a callback.
func (t *tally) onText(number string, text []byte) {
	t.about(number, func(r *record, s *sample, now time.Duration) {
		t.submits.add(now)
		r.wrong, r.twice = r.wrong || string(text) != s.text, r.sent != 0
		r.parts, r.sent = s.allParts(), cmp.Or(r.sent, now)
	})
}

func (t *tally) onReceipt(recipient string, delivered bool) {
	t.about(recipient, func(r *record, _ *sample, now time.Duration) {
		r.wrong = r.wrong || !delivered
		r.repeated = r.reported != 0
		r.reported = cmp.Or(r.reported, now)
	})
}

// resume starts the patience afresh, after a pause that was the bench's doing.
func (t *tally) resume() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress = t.now()
}

// idle is how long nothing new has happened.
func (t *tally) idle() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.now() - t.progress
}
