// Package meter counts parts against token buckets and daily quotas.
//
// A bucket is one number: minus the time, in nanoseconds, at which it is full again. So one rule,
// persistence.Adjustment.Apply, serves a bucket in memory and one in a store that nodes share.
package meter

import (
	"hash/maphash"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const day = 24 * time.Hour

// Rate allows Count parts at once, and Count more in each Per. The zero Rate is no limit.
type Rate struct {
	Count int64
	Per   time.Duration
}

// PrefixRate limits the traffic to some destinations.
type PrefixRate struct {
	Rate
	To     *numbering.Destinations[bool] // nil is all
	Digits int                           // each range with this many leading digits has a bucket; with zero they share one
}

// Limits are those of an account or a lane.
type Limits struct {
	Rate         Rate
	PerRecipient Rate
	PerPrefix    []PrefixRate
	DailyQuota   int64 // parts in a day of UTC
}

// Meter is one limit.
type Meter struct {
	Says  string // what it allows, for a refusal
	name  string
	hash  uint64 // of name
	today atomic.Pointer[dayName]
	limit PrefixRate
	daily int64
}

// dayName spares a quota from spelling its counter for each message.
type dayName struct {
	day  int64
	name persistence.CounterName
}

// wholeNumber is more digits than a number has.
const wholeNumber = 32

// Meters lists the limits that are set. The owner is "account" or "lane".
func (l *Limits) Meters(owner, name string) (meters []*Meter) {
	// The limit is in the counter's name, so that a changed one starts afresh.
	add := func(key string, limit PrefixRate) {
		if limit.Count > 0 {
			allows := strconv.FormatInt(limit.Count, 10) + " parts in " + limit.Per.String()
			meters = append(meters, &Meter{Says: "the " + owner + "'s " + key + " of " + allows, name: "rate/" + owner + "/" + name + "/" + key + "/" + allows + "/", limit: limit})
		}
	}
	add("rate", PrefixRate{Rate: l.Rate})
	add("per_recipient", PrefixRate{Rate: l.PerRecipient, Digits: wholeNumber})
	for i, limit := range l.PerPrefix {
		add("per_prefix["+strconv.Itoa(i)+"]", limit)
	}
	if l.DailyQuota > 0 {
		says := "the " + owner + "'s daily_quota of " + strconv.FormatInt(l.DailyQuota, 10) + " parts"
		meters = append(meters, &Meter{Says: says, name: "quota/" + owner + "/" + name + "/", daily: l.DailyQuota})
	}
	for _, m := range meters {
		m.hash = maphash.String(seed, m.name)
	}
	return meters
}

// Bucket is where a meter counts one recipient's messages.
type Bucket struct {
	*Meter
	subject string // the recipient's first digits
	day     int64  // for a quota
}

// BucketFor reports false if the meter does not apply to this recipient.
func (m *Meter) BucketFor(digits string, country messages.Country, now messages.Instant) (Bucket, bool) {
	if m.daily > 0 {
		return Bucket{Meter: m, day: int64(now) / day.Microseconds()}, true
	}
	if m.limit.To != nil {
		if _, listed := m.limit.To.Find(digits, country); !listed {
			return Bucket{}, false
		}
	}
	return Bucket{Meter: m, subject: digits[:min(len(digits), m.limit.Digits)]}, true
}

// Quota reports whether it must outlast a restart.
func (m *Meter) Quota() bool { return m.daily > 0 }

// Name is the bucket's in a store.
func (b Bucket) Name() persistence.CounterName {
	if b.Quota() {
		today := b.today.Load()
		if today == nil || today.day != b.day {
			today = &dayName{b.day, persistence.CounterName(b.name + strconv.FormatInt(b.day, 10))}
			b.today.Store(today)
		}
		return today.name
	}
	if b.limit.Digits == wholeNumber {
		return persistence.CounterName(b.name + persistence.Digest(b.subject))
	}
	return persistence.CounterName(b.name + b.subject)
}

// Draw takes parts out. A full bucket always gives, so that a message longer than it is not refused for ever.
func (b Bucket) Draw(parts int, now messages.Instant) persistence.Adjustment {
	if b.Quota() {
		return persistence.Adjustment{By: -int64(parts), Floor: -b.daily, Expires: b.midnight().Add(day)}
	}
	cost, full := b.limit.Per/time.Duration(b.limit.Count)*time.Duration(parts), -int64(now)*int64(time.Microsecond)
	depth := max(b.limit.Per, cost)
	return persistence.Adjustment{By: -int64(cost), Ceiling: full, Floor: full - int64(depth), Expires: now.Add(depth)}
}

// clockMargin is far more than the clocks of a cluster's nodes differ by.
const clockMargin = time.Minute

// DrawFrom is Draw from a bucket at a known value. If that is a deeper debt than the longest message could have left,
// the clock has been set back, and the draw fills the bucket first.
func (b Bucket) DrawFrom(parts, longest int, value int64, now messages.Instant) persistence.Adjustment {
	draw := b.Draw(parts, now)
	if !b.Quota() && value < b.Draw(longest, now).Floor-int64(clockMargin) {
		draw.By, draw.Ceiling = draw.Ceiling+draw.By-value, value
	}
	return draw
}

// Wait is how long until a draw that has failed on a value could succeed.
func (b Bucket) Wait(draw *persistence.Adjustment, value int64, now messages.Instant) time.Duration {
	if b.Quota() {
		return b.midnight().Sub(now)
	}
	next, _ := draw.Apply(value)
	return time.Duration(draw.Floor - next)
}

func (b Bucket) midnight() messages.Instant {
	return messages.Instant((b.day + 1) * day.Microseconds())
}
