package worker

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
)

func TestPolicy(t *testing.T) {
	for _, c := range []struct {
		outcome      providers.Outcome
		tries        messages.Tries
		giveUp, held bool
		want         messages.Verdict
		after        time.Duration
	}{
		{outcome: providers.Throttled, want: messages.Defer, after: 250 * time.Millisecond},
		{outcome: providers.Throttled, tries: messages.Tries{Deferrals: 1000}, want: messages.Defer, after: 30 * time.Second},
		{outcome: providers.Retry, tries: messages.Tries{Retries: 2}, want: messages.Retry, after: 2 * time.Second},
		{outcome: providers.Retry, tries: messages.Tries{Retries: 3}, want: messages.Delegate},
		{outcome: providers.Delegate, want: messages.Delegate},
		{outcome: providers.Delegate, held: true, want: messages.Release, after: time.Second},
		{outcome: providers.Reject, held: true, want: messages.Reject},
		{outcome: providers.InDoubt, tries: messages.Tries{Resends: 1}, want: messages.Resend},
		{outcome: providers.InDoubt, tries: messages.Tries{Resends: 2}, want: messages.GiveUp},
		{outcome: providers.InDoubt, giveUp: true, want: messages.GiveUp},
	} {
		got := judge(&messages.Message{Tries: c.tries}, providers.Result{Outcome: c.outcome}, commitment.ProviderTerms{GiveUp: c.giveUp}, c.held)
		if got.Verdict != c.want || got.After != c.after {
			t.Errorf("%+v: got verdict %d after %v", c, got.Verdict, got.After)
		}
	}
}

// drive sends as fast as the pacer allows, up to 10,000 a second, with timers that fire late.
func drive(p *pacer, now *time.Time, d time.Duration, takes func(time.Time) bool) (sent []time.Time, throttled int) {
	for end := now.Add(d); now.Before(end); {
		if wait := p.take(*now); wait > 0 {
			*now = now.Add(wait + 700*time.Microsecond)
			continue
		}
		if takes(*now) {
			p.onAccepted("99900000102")
			sent = append(sent, *now)
		} else {
			throttled++
			p.onThrottled(strconv.Itoa(throttled), *now)
		}
		*now = now.Add(100 * time.Microsecond)
	}
	return sent, throttled
}

func always(time.Time) bool { return true }

func TestTheRateIsEvenAndReached(t *testing.T) {
	for _, tps := range []int{1, 10, 100, 5000} {
		now := time.Now()
		sent, _ := drive(&pacer{tps: float64(tps)}, &now, 10*time.Second, always)
		if len(sent) < tps*10*99/100 || len(sent) > tps*10+1 {
			t.Errorf("at %d/s: %d in 10 s", tps, len(sent))
		}
		for i := tps; i < len(sent); i++ {
			if span := sent[i].Sub(sent[i-tps]); span < time.Second-slack {
				t.Fatalf("at %d/s: one more than that within %v", tps, span)
			}
		}
	}
}

func TestThrottlingFindsTheCarriersRateAndLifts(t *testing.T) {
	for _, limit := range []float64{5, 50, 2000} {
		var p pacer
		now, tokens, last := time.Now(), 0.0, time.Now()
		carrier := func(at time.Time) bool {
			tokens, last = min(tokens+at.Sub(last).Seconds()*limit, 1+limit/10), at
			if tokens < 1 {
				return false
			}
			tokens--
			return true
		}
		drive(&p, &now, 5*time.Second, carrier)
		sent, throttled := drive(&p, &now, 30*time.Second, carrier)
		if float64(len(sent)) < 0.7*30*limit || throttled > len(sent)/5 {
			t.Errorf("carrier at %v/s: %d taken and %d throttled in 30 s", limit, len(sent), throttled)
		}
		if drive(&p, &now, 6*time.Second, always); p.rate() != 0 {
			t.Errorf("still slowed to %v", p.rate())
		}
	}
}

func TestOneNumbersFullQueueDoesNotKeepTheLinkSlow(t *testing.T) {
	var p pacer
	now := time.Now()
	for range 100 {
		p.onThrottled("99900000101", now)
		drive(&p, &now, 250*time.Millisecond, always)
	}
	if p.rate() != 0 {
		t.Errorf("still slowed to %v", p.rate())
	}
}

func TestBreakerHoldsProbesAndRecovers(t *testing.T) {
	var b breaker
	now := time.Now()
	for range faultsToHold - 1 {
		b.observe(providers.Delegate, now)
		b.observe(providers.Reject, now)
	}
	if b.held() {
		t.Fatal("held too early")
	}
	if b.observe(providers.InDoubt, now); !b.held() || b.probing(now) || !b.probing(now.Add(probeEvery)) {
		t.Fatalf("after %d faults: %+v", faultsToHold, b)
	}
	if b.observe(providers.Accepted, now); b.held() {
		t.Fatal("held after a success")
	}
}

func TestReconnectionBacksOff(t *testing.T) {
	down := errors.New("refused")
	if reconnectAfter(0, down) > time.Second || reconnectAfter(99, down) != 10*time.Second || reconnectAfter(99, providers.ErrCredentials) != time.Minute {
		t.Error("want a first try within 1 s, then up to 10 s, or 60 s after refused credentials")
	}
}
