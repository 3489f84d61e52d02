package gate

import (
	"testing"
	"time"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/meter"
	"github.com/baton/baton/messages"
)

func TestAClockSetBackFillsABucketOnce(t *testing.T) {
	for name, memory := range map[string]*meter.Memory{"in memory": meter.NewMemory(), "in the store": nil} {
		g := newCounter(accounts.Account{Permissions: accounts.Permissions{Limits: meter.Limits{Rate: meter.Rate{Count: 2, Per: time.Minute}}}})
		g.Buckets = memory
		earlier := now.Add(-3 * time.Hour)
		for i, step := range []struct {
			at   messages.Instant
			wait time.Duration
		}{
			{now, 0}, {now, 0}, {now, 30 * time.Second},
			{now.Add(-10 * time.Second), 40 * time.Second}, // another node's clock
			{earlier, 0}, {earlier, 0}, {earlier, 30 * time.Second}, {earlier.Add(30 * time.Second), 0},
		} {
			if got := g.try(request("999120"), step.at); got.RetryAfter != step.wait || (got.Code == "") != (step.wait == 0) {
				t.Errorf("%s, step %d: got %+v, want a wait of %v", name, i, got, step.wait)
			}
		}
	}
}
