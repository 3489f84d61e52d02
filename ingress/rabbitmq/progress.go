package rabbitmq

import (
	"slices"
	"time"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
)

// progress is how far one account's stream has been published. While the broker refuses some of its events, no more are read.
type progress struct {
	read     messages.Cursor   // the last that has had a verdict
	refused  []*messages.Event // in order
	failures int               // in a row
	stride   int               // how many of those may be tried together
	retryAt  time.Time
}

// bookmark is the cursor up to which the broker has every event. An account's cursors are consecutive.
func (p *progress) bookmark() messages.Cursor {
	if len(p.refused) > 0 {
		return p.refused[0].Cursor - 1
	}
	return p.read
}

// due is the refused events to try again. They start singly, since other queues than the refusing one get every try.
func (p *progress) due(now time.Time) []*messages.Event {
	if now.Before(p.retryAt) {
		return nil
	}
	return p.refused[:min(p.stride, len(p.refused))]
}

// settle takes the verdicts on events that were read, or that were due.
func (p *progress) settle(sent []*messages.Event, verdicts []verdict, now time.Time) {
	var again []*messages.Event
	for i, e := range sent {
		if p.read = max(p.read, e.Cursor); verdicts[i] != taken {
			again = append(again, e)
		}
	}
	p.refused = slices.Concat(again, p.refused[min(len(sent), len(p.refused)):])
	if len(again) == 0 {
		p.failures, p.stride = 0, min(2*p.stride, mostPage)
		return
	}
	p.retryAt = now.Add(supervision.Backoff(firstPause, longestPause, p.failures))
	p.failures, p.stride = p.failures+1, 1
}
