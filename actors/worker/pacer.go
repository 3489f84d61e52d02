package worker

import "time"

const (
	period = 250 * time.Millisecond // over which throttling is measured
	slack  = 5 * time.Millisecond   // of a late timer that is made up for

	firstSlowdown = 100.0 // parts per second: the least that one throttle leaves
	leastRate     = 1.0
	calmToLift    = 20 // periods
)

// pacer spaces submits evenly: at the configured rate, or lower while the carrier throttles.
type pacer struct {
	tps    float64   // 0 is no limit
	slowed float64   // 0 is not slowed
	last   time.Time // the latest part's turn

	since               time.Time // when the period began
	sent, lastSent      int
	accepted, throttled int
	calm                int
	lastThrottled       string
	othersTaken         bool // the latest part that was accepted since then was for another number
}

func (p *pacer) rate() float64 {
	if p.slowed > 0 && (p.tps == 0 || p.slowed < p.tps) {
		return p.slowed
	}
	return p.tps
}

// take claims the turn of one part, or says how long until there is one.
func (p *pacer) take(now time.Time) (wait time.Duration) {
	p.advance(now)
	if rate := p.rate(); rate > 0 {
		turn := p.last.Add(time.Duration(float64(time.Second) / rate))
		if wait = turn.Sub(now); wait > 0 {
			return wait
		}
		if p.last = now; wait >= -slack {
			p.last = turn
		}
	}
	p.sent++
	return 0
}

func (p *pacer) onAccepted(to string) {
	p.accepted++
	p.othersTaken = to != p.lastThrottled
}

// onThrottled slows the link, unless the carrier is taking other numbers and has again refused only this one:
// then it is that handset's queue which is full.
func (p *pacer) onThrottled(to string, now time.Time) {
	if p.advance(now); to == p.lastThrottled && p.othersTaken {
		return
	}
	p.lastThrottled, p.othersTaken, p.calm = to, false, 0
	if p.slowed > 0 {
		p.throttled++
		return
	}
	p.slowed = max(firstSlowdown, float64(max(p.sent, p.lastSent))/period.Seconds()/2)
	if p.tps > 0 {
		p.slowed = min(p.slowed, p.tps*0.9)
	}
	p.since, p.accepted, p.throttled = now, 0, 0
}

// advance closes the periods that have ended. One with throttles cuts the rate to the share that
// the carrier took. Calm ones raise it, gently near the rate that was too much and then ever faster.
func (p *pacer) advance(now time.Time) {
	for now.Sub(p.since) >= period {
		switch {
		case p.slowed == 0:
			p.since = now.Add(-period)
		case p.throttled > 0:
			share := float64(p.accepted) / float64(p.accepted+p.throttled)
			p.slowed = max(leastRate, p.rate()*max(share, 0.5))
		case p.calm >= calmToLift:
			p.slowed = 0
		default:
			p.calm++
			p.slowed *= 1 + 0.005*float64(p.calm*p.calm)
		}
		p.since = p.since.Add(period)
		p.lastSent, p.sent, p.accepted, p.throttled = p.sent, 0, 0, 0
	}
}
