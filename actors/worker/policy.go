package worker

import (
	"time"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
)

const (
	mostRetries = 3
	mostResends = 2

	firstDeferral = 250 * time.Millisecond
	mostDeferral  = 30 * time.Second
	firstRetry    = 500 * time.Millisecond
	outageWait    = time.Second
)

// judge is the retry policy: what becomes of a message when one of its parts is not accepted.
// While the provider is held its faults say nothing of the message, which only goes back to the queue.
func judge(m *messages.Message, r providers.Result, terms commitment.ProviderTerms, held bool) messages.Answer {
	a := messages.Answer{Message: m, Code: r.Code}
	switch {
	case r.Outcome == providers.InDoubt && (terms.GiveUp || m.Tries.Resends >= mostResends):
		a.Verdict = messages.GiveUp
	case r.Outcome == providers.InDoubt:
		a.Verdict = messages.Resend
	case r.Outcome == providers.Throttled:
		a.Verdict, a.After = messages.Defer, supervision.Backoff(firstDeferral, mostDeferral, int(m.Tries.Deferrals))
	case r.Outcome == providers.Reject:
		a.Verdict = messages.Reject
	case held:
		a.Verdict, a.After = messages.Release, outageWait
	case r.Outcome == providers.Retry && m.Tries.Retries < mostRetries:
		a.Verdict, a.After = messages.Retry, firstRetry<<m.Tries.Retries
	default:
		a.Verdict = messages.Delegate
	}
	return a
}

// gravity orders verdicts, for a message whose parts met different fates.
// Doubt outranks a refusal, since the client must not be told that nothing was sent.
func gravity(v messages.Verdict) int {
	switch v {
	case 0:
		return 0
	case messages.Release:
		return 1
	case messages.Defer, messages.Retry:
		return 2
	case messages.Resend, messages.Recover, messages.GiveUp:
		return 4
	case messages.Quarantine:
		return 5
	default:
		return 3
	}
}
