package smpp

import (
	"errors"
	"time"

	"github.com/baton/baton/messages"
)

// A relative time has no calendar, so its months and years are of fixed length.
const (
	day   = 24 * time.Hour
	month = 30 * day
	year  = 365 * day

	timeSize       = 16
	maxQuarterHour = 56 // the specification stops at 48, but clocks run up to 14 hours ahead of UTC
)

var (
	relativeUnits = [...]time.Duration{year, month, day, time.Hour, time.Minute, time.Second}
	errTime       = errors.New("must be YYMMDDhhmmsstnn and then +, - or R")
)

// Time is a schedule_delivery_time or a validity_period (section 7.1). The zero Time is left out.
type Time struct {
	At    messages.Instant // the absolute form
	After time.Duration    // the relative form
}

// Resolve gives the instant that t means now, or zero if t was left out.
func (t Time) Resolve(now messages.Instant) messages.Instant {
	if t.After > 0 {
		return now.Add(t.After)
	}
	return t.At
}

// ParseTime reads either form. An empty field, and a relative time of nothing, give the zero Time.
func ParseTime(field []byte) (Time, error) {
	if len(field) == 0 {
		return Time{}, nil
	}
	if len(field) != timeSize || !isDigits(field[:timeSize-1]) {
		return Time{}, errTime
	}
	pair := func(at int) int { return int(field[at]-'0')*10 + int(field[at+1]-'0') }
	f := [6]int{pair(0), pair(2), pair(4), pair(6), pair(8), pair(10)}
	tenths, offset := time.Duration(field[12]-'0')*time.Second/10, time.Duration(pair(13))*time.Hour/4
	switch sign := field[timeSize-1]; {
	case sign == 'R':
		return relativeTime(f), nil
	case pair(13) > maxQuarterHour:
		return Time{}, errTime
	case sign == '+':
		return absoluteTime(f, tenths-offset)
	case sign == '-':
		return absoluteTime(f, tenths+offset)
	}
	return Time{}, errTime
}

func relativeTime(fields [6]int) (t Time) {
	for i, unit := range relativeUnits {
		t.After += time.Duration(fields[i]) * unit
	}
	return t
}

func absoluteTime(f [6]int, toUTC time.Duration) (Time, error) {
	local := time.Date(2000+f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], 0, time.UTC)
	if calendar(local) != f {
		return Time{}, errors.New("is not a date and time that exists")
	}
	return Time{At: messages.At(local.Add(toUTC))}, nil
}

func calendar(t time.Time) [6]int {
	y, mo, d := t.Date()
	h, mi, s := t.Clock()
	return [6]int{y % 100, int(mo), d, h, mi, s}
}

// Append writes the field without its terminator: an absolute time in UTC, a relative one rounded up to the second.
func (t Time) Append(b []byte) []byte {
	switch {
	case t.After > 0:
		left := min(t.After, 99*year) + time.Second - 1
		for _, unit := range relativeUnits {
			b, left = appendPairs(b, int(left/unit)), left%unit
		}
		return append(b, "000R"...)
	case t.At != 0:
		at := t.At.Time()
		fields := calendar(at)
		return append(appendPairs(b, fields[:]...), '0'+byte(at.Nanosecond()/1e8), '0', '0', '+')
	}
	return b
}

func appendPairs(b []byte, numbers ...int) []byte {
	for _, n := range numbers {
		b = append(b, '0'+byte(n/10), '0'+byte(n%10))
	}
	return b
}

func isDigits(b []byte) bool {
	for _, c := range b {
		if c < '0' || c > '9' {
			return false
		}
	}
	return true
}
