package worker

import (
	"time"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
)

// job is one attempt at a message.
type job struct {
	*messages.Message
	epoch    uint64
	segments []messages.Content
	next     int // the first part that has not been sent
	flying   int
	setback  messages.Answer // the gravest so far; with one, no more parts are sent
	ended    bool
}

// flight is a part that awaits its result.
type flight struct {
	job  *job
	part int
}

// skipTaken passes over the parts that the carrier took in an earlier attempt.
func (j *job) skipTaken() {
	for len(j.Parts) == len(j.segments) && j.next < len(j.Parts) && j.Parts[j.next].State != 0 {
		j.next++
	}
}

func (j *job) sendable() bool { return j.setback.Verdict == 0 && j.next < len(j.segments) }

func (w *worker) accept(ctx *supervision.Context, d *messages.Dispatch) {
	jobs := make([]job, len(d.Messages))
	for i, m := range d.Messages {
		j := &jobs[i]
		j.Message, j.epoch = m, d.Epoch
		w.holding[m.Attempt()] = m.Segments
		switch {
		case w.Provider == nil:
			w.setBack(j, messages.Answer{Verdict: messages.Release})
		case !ctx.Handle(m.ID, func() { j.segments = w.Provider.Split(m) }):
			w.setBack(j, messages.Answer{Verdict: messages.Quarantine})
		case len(j.segments) == 0:
			w.setBack(j, messages.Answer{Verdict: messages.Delegate, Code: "unsupported"})
		default:
			j.skipTaken()
			w.queue = append(w.queue, j)
		}
	}
}

// send writes parts, first in first out, while a window and the rate allow.
func (w *worker) send(ctx *supervision.Context, now time.Time) {
	at, epoch, mostExposed := messages.At(now), w.node.Epoch(now), 2*w.windows()
	for len(w.queue) > 0 {
		j := w.queue[0]
		if !j.sendable() {
			w.queue[0], w.queue = nil, w.queue[1:]
			continue
		}
		if j.epoch != epoch { // another node may be sending it by now
			w.setBack(j, messages.Answer{Verdict: messages.Release})
			continue
		}
		if at >= j.ExpiresAt {
			w.setBack(j, messages.Answer{Verdict: messages.Expire})
			continue
		}
		l := w.linkWithRoom()
		if l == nil || w.exposed >= mostExposed {
			return
		}
		if wait := w.pacer.take(now); wait > 0 {
			w.allowance.Busy(now)
			w.alarm.After(wait)
			return
		}
		if !ctx.Handle(j.ID, func() { w.submit(l, j, at) }) {
			w.setBack(j, messages.Answer{Verdict: messages.Quarantine})
		}
	}
}

func (w *worker) linkWithRoom() *link {
	for range w.links {
		w.turn = (w.turn + 1) % len(w.links)
		if l := w.links[w.turn]; len(l.flights) < l.window {
			return l
		}
	}
	return nil
}

func (w *worker) submit(l *link, j *job, now messages.Instant) {
	w.lastToken++
	l.flights[w.lastToken] = flight{j, j.next}
	l.Submit(providers.Submission{Token: w.lastToken, Message: j.Message, Content: &j.segments[j.next], WantReceipt: !w.NoReceipts, Now: now})
	w.exposed++
	j.flying++
	j.next++
	j.skipTaken()
}

// releaseQueue gives back what cannot be sent now, so that it can fail over.
func (w *worker) releaseQueue() {
	for _, j := range w.queue {
		if j.sendable() {
			w.setBack(j, messages.Answer{Verdict: messages.Release})
		}
	}
	w.queue = nil
}

func (w *worker) reported(ctx *supervision.Context, r *reported) {
	now := time.Now()
	for _, result := range r.Results {
		f, ok := r.link.flights[result.Token]
		if !ok {
			w.answeredLate(r.link, result)
			continue
		}
		if result.Outcome == providers.InDoubt {
			r.link.doubt(result.Token, f)
		}
		delete(r.link.flights, result.Token)
		w.land(f)
		if result.Outcome == providers.Accepted {
			w.pacer.onAccepted(f.job.To.Value)
			w.taken(f, result.CarrierID)
		} else {
			if result.Outcome == providers.Throttled {
				w.pacer.onThrottled(f.job.To.Value, now)
			}
			ctx.Log.Debug().Stringer("id", f.job.ID).Str("code", result.Code).Msg("the carrier did not take a part")
			w.setBack(f.job, judge(f.job.Message, result, w.ProviderTerms, w.breaker.held()))
		}
		w.breaker.observe(result.Outcome, now)
	}
	if !w.leaving && len(r.Tickets) > 0 {
		w.gatherDeliveries(r)
	}
	w.traffic.count(r.Report, now)
}

// answeredLate saves a resend if the message is still waiting for one, and otherwise lets the first copy's receipt match.
func (w *worker) answeredLate(l *link, result providers.Result) {
	if f, ok := l.doubts[result.Token]; ok && result.Outcome == providers.Accepted {
		w.taken(f, result.CarrierID)
	}
	delete(l.doubts, result.Token)
}

// abandon puts a link's unanswered parts in doubt.
func (w *worker) abandon(l *link, ours bool) {
	for _, f := range l.flights {
		a := judge(f.job.Message, providers.Result{Outcome: providers.InDoubt}, w.ProviderTerms, false)
		if ours {
			a.Verdict = w.Interrupted()
		}
		w.land(f)
		w.setBack(f.job, a)
	}
	w.traffic.abandoned(len(l.flights))
	clear(l.flights)
}

func (w *worker) land(f flight) {
	f.job.flying--
	w.gathering.landed++
}

// taken hands over each part as it is accepted, so that a crash repeats only the others.
func (w *worker) taken(f flight, carrierID string) {
	w.gathering.Answers = append(w.gathering.Answers, messages.Answer{
		Message: f.job.Message, Verdict: messages.Taken, Part: f.part, Of: len(f.job.segments), CarrierID: carrierID,
	})
	w.endIfSettled(f.job)
}

func (w *worker) setBack(j *job, a messages.Answer) {
	if gravity(a.Verdict) > gravity(j.setback.Verdict) {
		a.Message = j.Message
		j.setback = a
	}
	w.endIfSettled(j)
}

// endIfSettled holds a setback until the job's other parts have landed, so that it is the attempt's last word.
func (w *worker) endIfSettled(j *job) {
	if j.ended || j.flying > 0 || j.sendable() {
		return
	}
	j.ended = true
	if j.setback.Verdict != 0 {
		w.gathering.Answers = append(w.gathering.Answers, j.setback)
	}
	w.gathering.ended = append(w.gathering.ended, j.Attempt())
}
