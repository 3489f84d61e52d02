package worker

import (
	"time"

	"github.com/baton/baton/providers"
)

const (
	faultsToHold     = 20
	probeEvery       = 2 * time.Second
	borrowProbeAfter = 10 * time.Second
)

// breaker holds a provider that fails everything, so that an outage does not drain the queue into rejections.
type breaker struct {
	faults  int // in a row
	probeAt time.Time
}

func (b *breaker) held() bool { return b.faults >= faultsToHold }

// probing reports whether a held provider may be tried with one message.
func (b *breaker) probing(now time.Time) bool { return b.held() && !now.Before(b.probeAt) }

func (b *breaker) observe(outcome providers.Outcome, now time.Time) {
	switch outcome {
	case providers.Accepted:
		b.faults = 0
	case providers.Retry, providers.Delegate, providers.InDoubt:
		b.faults = min(b.faults+1, faultsToHold)
		b.probeAt = now.Add(probeEvery)
	case providers.Throttled, providers.Reject:
		// These are about the rate or the message, and say nothing either way.
	}
}
