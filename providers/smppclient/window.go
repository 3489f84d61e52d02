package smppclient

import (
	"slices"
	"time"

	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/providers"
)

// window holds the submits that await an answer, and decides what the carrier's silence means.
//
// An overdue submit is followed by an enquire_link, the probe. The submit is in doubt once the probe is
// answered, since a carrier that had only stalled answers the submit first.
type window struct {
	timeout, interval time.Duration

	submits map[smpp.Sequence]submit
	probed  time.Time     // when the last probe went out, or the link was bound
	probe   smpp.Sequence // while it is unanswered
	heard   bool          // anything has arrived since
	doubts  []doubt       // oldest first
}

// mostDoubts bounds the submits whose late answers are still of use.
const mostDoubts = 4096

type doubt struct {
	seq   smpp.Sequence
	token providers.Token
}

type submit struct {
	token providers.Token
	sent  time.Time
}

// step is what the passing of time calls for.
type step uint8

const (
	wait      step = iota
	sendProbe      // the keep-alive is due, or a submit is overdue
	endProbe       // the carrier talks, but leaves enquire_link unanswered
	failLink
)

func (w *window) next(now time.Time) step {
	since := now.Sub(w.probed)
	switch {
	case w.probe == 0 && (since >= w.interval || len(w.overdue(now)) > 0):
		return sendProbe
	case w.probe == 0 || since < w.timeout:
		return wait
	case w.heard:
		return endProbe
	}
	return failLink
}

func (w *window) startProbe(seq smpp.Sequence, now time.Time) {
	w.probe, w.probed, w.heard = seq, now, false
}

// endProbe gives up on the submits that were overdue when the probe went out.
func (w *window) endProbe(results []providers.Result) []providers.Result {
	w.probe = 0
	for _, seq := range w.overdue(w.probed) {
		token, _ := w.settle(seq)
		w.doubts = append(w.doubts[max(0, len(w.doubts)+1-mostDoubts):], doubt{seq, token})
		results = append(results, providers.Result{Token: token, Outcome: providers.InDoubt})
	}
	return results
}

func (w *window) overdue(at time.Time) (seqs []smpp.Sequence) {
	for seq, s := range w.submits {
		if at.Sub(s.sent) >= w.timeout {
			seqs = append(seqs, seq)
		}
	}
	slices.Sort(seqs)
	return seqs
}

func (w *window) settle(seq smpp.Sequence) (providers.Token, bool) {
	s, found := w.submits[seq]
	delete(w.submits, seq)
	return s.token, found
}

func (w *window) awaits(seq smpp.Sequence) bool {
	_, found := w.submits[seq]
	return found
}

// settleLate finds a submit that was reported in doubt.
func (w *window) settleLate(seq smpp.Sequence) (token providers.Token, found bool) {
	i := slices.IndexFunc(w.doubts, func(d doubt) bool { return d.seq == seq })
	if i >= 0 {
		token = w.doubts[i].token
		w.doubts = slices.Delete(w.doubts, i, i+1)
	}
	return token, i >= 0
}
