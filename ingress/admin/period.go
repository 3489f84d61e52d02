package admin

import (
	"cmp"
	"errors"
	"math"
	"net/url"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zones of its own

	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

// period is the time that an export covers, without to itself, and the zone that it is told in.
type period struct {
	from, to messages.Instant
	zone     *time.Location
}

// parsePeriod takes in the whole of a day or month that is given as to.
func parsePeriod(query url.Values, now time.Time) (p period, err error) {
	if p.zone, err = parseZone(query.Get("tz")); err != nil {
		return p, schema.Invalid("tz", "must be a time zone such as UTC or Europe/Berlin, or an offset such as +02:00")
	}
	p.to, now = math.MaxInt64, now.In(p.zone)
	if given := query.Get("from"); given != "" {
		if p.from, _, err = parseTime(given, now); err != nil {
			return p, schema.Invalid("from", err.Error())
		}
	}
	if given := query.Get("to"); given != "" {
		if _, p.to, err = parseTime(given, now); err != nil {
			return p, schema.Invalid("to", err.Error())
		}
	}
	if p.to <= p.from {
		return p, schema.Invalid("to", "must be later than from")
	}
	return p, nil
}

func parseZone(name string) (*time.Location, error) {
	if name = strings.Replace(name, " ", "+", 1); name == "Local" { // a plus in a query is a space
		return nil, errors.New("nodes' zones may differ")
	}
	for _, layout := range offsetLayouts {
		if t, err := time.Parse(layout, strings.ToUpper(name)); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(name, offset), nil
		}
	}
	return time.LoadLocation(cmp.Or(map[string]string{"utc": "UTC"}[name], name))
}

var (
	offsetLayouts = []string{"Z07:00", "Z0700", "Z07"}

	timeOfDay = regexp.MustCompile(`^(\S+?)[T ](\d\d?:\d\d)(:\d\d(?:[.,]\d+)?)?( ?(?:Z|UTC|[-+]\d[\d:]+)| \d[\d:]+)?$`)

	errTime = errors.New("must be a month, day or time that exists, with the year first: " +
		"2027-01, 2027-01-31, 2027-01-31 18:00, 2027-01-31T18:00:00+01:00, today or yesterday")
	errChangeover = errors.New("is skipped or repeated when the clocks change in this zone; add an offset, such as +01:00")
)

// parseTime returns where a month or day begins and ends in now's zone, or one time twice.
func parseTime(s string, now time.Time) (start, end messages.Instant, _ error) {
	switch s = strings.ToUpper(strings.TrimSpace(s)); s {
	case "TODAY":
		s = now.Format(time.DateOnly)
	case "YESTERDAY":
		s = wallClock(now).AddDate(0, 0, -1).Format(time.DateOnly)
	}
	s = strings.ReplaceAll(s, "/", "-")
	if day, err := time.Parse("2006-1-2", s); err == nil {
		return dawn(day, now.Location()), dawn(day.AddDate(0, 0, 1), now.Location()), nil
	}
	if month, err := time.Parse("2006-1", s); err == nil {
		return dawn(month, now.Location()), dawn(month.AddDate(0, 1, 0), now.Location()), nil
	}
	t, err := parseMoment(s, now.Location())
	return messages.At(t), messages.At(t), err
}

func parseMoment(s string, zone *time.Location) (time.Time, error) {
	parts := timeOfDay.FindStringSubmatch(s)
	if parts == nil {
		return time.Time{}, errTime
	}
	wall, err := time.Parse("2006-1-2 15:04:05", parts[1]+" "+parts[2]+cmp.Or(parts[3], ":00"))
	if offset := strings.TrimSpace(parts[4]); offset != "" && err == nil {
		if offset[0] >= '0' && offset[0] <= '9' {
			offset = "+" + offset
		}
		zone, err = parseZone(offset)
	}
	if err != nil {
		return time.Time{}, errTime
	}
	if times := readings(wall, zone); len(times) == 1 {
		return times[0], nil
	}
	return time.Time{}, errChangeover
}

// dawn is a day's first moment, also where the clocks change at midnight.
func dawn(day time.Time, zone *time.Location) messages.Instant {
	if times := readings(day, zone); len(times) > 0 {
		return messages.At(times[0])
	}
	_, change := day.AddDate(0, 0, -1).In(zone).ZoneBounds()
	return messages.At(change)
}

// readings lists the times at which a zone's clocks show what wall does: none, one or two, the earlier first.
func readings(wall time.Time, zone *time.Location) (times []time.Time) {
	for _, days := range []int{-1, 1} {
		_, offset := wall.AddDate(0, 0, days).In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second)
		if wallClock(t.In(zone)).Equal(wall) && (times == nil || !times[0].Equal(t)) {
			times = append(times, t)
		}
	}
	return times
}

// wallClock is the time in UTC that reads as t does in its own zone.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}
