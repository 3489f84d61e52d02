package config

import (
	"errors"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the container has no zone files

	"github.com/baton/baton/actors/routing"
)

// Window is a time of day, on some days of the week.
type Window struct {
	Days  []routing.Days `yaml:"days"`
	From  Clock          `yaml:"from"`
	Until Clock          `yaml:"until"`
	Zone  string         `yaml:"zone"`
}

// Clock is a time of day, in minutes.
type Clock uint16

func (w *Window) window() *routing.Window {
	if w == nil {
		return nil
	}
	zone, _ := time.LoadLocation(w.Zone)
	window := &routing.Window{From: int(w.From), Until: int(w.Until), Zone: zone}
	for _, days := range w.Days {
		window.Days |= days
	}
	return window
}

func (k *checker) window(key Key, w *Window) {
	// Local would differ from node to node.
	_, err := time.LoadLocation(w.Zone)
	k.require(err == nil && w.Zone != "Local", key.field("zone"), "must be a time zone's name, such as Europe/Athens or UTC")
	k.require(w.Days == nil || len(w.Days) > 0, key.field("days"), "is empty; leave it out to match every day")
	k.require(w.From != w.Until || w.From == 0 && w.Days != nil, key, "needs days, or a from and an until that differ", key.field("from"), key.field("until"), key.field("days"))
}

func parseClock(s string) (Clock, error) {
	if s == "24:00" {
		return 0, nil
	}
	t, err := time.Parse("15:04", s)
	if err != nil {
		return 0, errors.New("must be a time of day, from 00:00 to 24:00")
	}
	return Clock(t.Hour()*60 + t.Minute()), nil
}

var weekdays = []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}

// parseDays reads a day or a range of days, which may run over the week's end.
func parseDays(s string) (routing.Days, error) {
	weekday := func(name string) int {
		name = strings.ToLower(strings.TrimSpace(name))
		return slices.IndexFunc(weekdays, func(day string) bool { return len(name) >= 3 && strings.HasPrefix(day, name) })
	}
	from, to, ranged := strings.Cut(s, "-")
	if !ranged {
		to = from
	}
	first, last := weekday(from), weekday(to)
	if first < 0 || last < 0 {
		return 0, errors.New("must be a day such as sat, or a range such as mon-fri")
	}
	days := routing.Days(1) << last
	for day := first; day != last; day = (day + 1) % len(weekdays) {
		days |= 1 << day
	}
	return days, nil
}
