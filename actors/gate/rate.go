package gate

import (
	"slices"

	"github.com/baton/baton/actors/meter"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// draw is what a message takes from one bucket. It names a counter if the store keeps the bucket.
type draw struct {
	meter.Bucket
	persistence.Adjustment
}

func (a *Application) findBuckets(memory *meter.Memory, now messages.Instant) {
	if n := len(a.client.meters) + len(a.lane.meters); n > 0 {
		a.draws = make([]draw, 0, n)
	}
	for _, meters := range [...][]*meter.Meter{a.client.meters, a.lane.meters} {
		for _, m := range meters {
			if b, applies := m.BucketFor(a.Digits, a.Country, now); applies {
				d := draw{Bucket: b}
				if memory == nil || m.Quota() {
					d.Counter = b.Name()
				}
				a.draws = append(a.draws, d)
			}
		}
	}
}

func (g *Gate) rate(a *Application, facts *Facts, now messages.Instant) *messages.Refusal {
	for i := range a.draws {
		d := &a.draws[i]
		counter, value := d.Counter, g.level(d, facts)
		d.Adjustment = d.DrawFrom(a.Parts, g.longest, value, now)
		d.Counter = counter
		if _, ok := d.Apply(value); !ok {
			return &messages.Refusal{
				Step: messages.StepRate, Code: messages.RateLimited, Detail: "this message would exceed " + d.Says, RetryAfter: d.Wait(&d.Adjustment, value, now),
			}
		}
	}
	return nil
}

func (g *Gate) level(d *draw, facts *Facts) int64 {
	if d.Counter == "" {
		return g.Buckets.Value(d.Bucket)
	}
	return facts.counters[d.Counter]
}

// Spend uses up what a pass takes, so that the next request sees it gone. It returns the draws that the commit must make too.
func (g *Gate) Spend(a *Application, facts *Facts, pass *Pass) (stored []persistence.Adjustment) {
	for i := range a.draws {
		if d := &a.draws[i]; d.Counter == "" {
			g.Buckets.Adjust(d.Bucket, &d.Adjustment)
		} else {
			facts.counters[d.Counter], _ = d.Apply(facts.counters[d.Counter])
			stored = append(slices.Grow(stored, 2), d.Adjustment) // with room for the charge
		}
	}
	if a.client.Prepaid {
		facts.counters[a.client.credit] -= int64(pass.net())
	}
	return stored
}

// Undo gives back what Spend took, for a message that was not stored after all.
func (g *Gate) Undo(a *Application, facts *Facts, charge messages.Money) {
	for i := range a.draws {
		if d := &a.draws[i]; d.Counter == "" {
			g.Buckets.Adjust(d.Bucket, &persistence.Adjustment{By: -d.By})
		} else {
			facts.counters[d.Counter] -= d.By
		}
	}
	if a.client.Prepaid {
		facts.counters[a.client.credit] += int64(charge)
	}
}
