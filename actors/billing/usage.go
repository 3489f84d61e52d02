package billing

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/messages"
)

// Dimension is something that usage can be grouped by.
type Dimension string

// The dimensions.
const (
	Month    Dimension = "month"
	Day      Dimension = "day"
	Account  Dimension = "account"
	Provider Dimension = "provider"
	Lane     Dimension = "lane"
	Country  Dimension = "country"
)

// Dimensions lists them in the order of a Group's values, by which a report is sorted.
var Dimensions = [...]Dimension{Month, Day, Account, Provider, Lane, Country}

// Group has a value for each dimension that a report is grouped by.
type Group [len(Dimensions)]string

// Usage is the sum of one group's records.
type Usage struct {
	Group Group

	Messages, Delivered, BilledParts, Resends int
	Price, Cost, Charged, Refunded            messages.Money
}

// ErrOverflow is returned in place of a wrong sum.
var ErrOverflow = errors.New("a sum is above nine million million; ask for a shorter time, or group by day")

func (u *Usage) add(r *Record) bool {
	u.Messages, u.BilledParts, u.Resends = u.Messages+1, u.BilledParts+r.BilledParts, u.Resends+r.Resends
	if r.State == messages.Delivered {
		u.Delivered++
	}
	return addTo(&u.Price, r.Price()) && addTo(&u.Cost, r.Cost()) && addTo(&u.Charged, r.Charged) && addTo(&u.Refunded, r.Refunded)
}

func addTo(sum *messages.Money, amount messages.Money) (fits bool) {
	before := *sum
	*sum += amount
	return *sum < before == (amount < 0)
}

// Sum adds up records that come in the order that they finished. By day or month it holds only one period's groups.
func Sum(records iter.Seq2[*Record, error], by []Dimension, zone *time.Location) iter.Seq2[*Usage, error] {
	return func(yield func(*Usage, error) bool) {
		g, sums := newGrouper(by, zone), sums{}
		var last Group
		for r, err := range records {
			if err != nil {
				yield(nil, err)
				return
			}
			group := g.of(r)
			if group.period() != last.period() && !sums.flush(yield) {
				return
			}
			if last = group; !sums.of(group).add(r) {
				yield(nil, ErrOverflow)
				return
			}
		}
		sums.flush(yield)
	}
}

func (g Group) period() [2]string { return [2]string(g[:2]) }

type sums map[Group]*Usage

func (s sums) of(g Group) *Usage {
	u := s[g]
	if u == nil {
		u = &Usage{Group: g}
		s[g] = u
	}
	return u
}

func (s sums) flush(yield func(*Usage, error) bool) bool {
	defer clear(s)
	for _, g := range slices.SortedFunc(maps.Keys(s), func(a, b Group) int { return slices.Compare(a[:], b[:]) }) {
		if !yield(s[g], nil) {
			return false
		}
	}
	return true
}

type grouper struct {
	by   [len(Dimensions)]bool
	zone *time.Location
	at   messages.Instant // the records of a commit share their time, so it is spelt once
	day  string
}

func newGrouper(by []Dimension, zone *time.Location) *grouper {
	g := &grouper{zone: cmp.Or(zone, time.UTC), at: -1}
	for i, d := range Dimensions {
		g.by[i] = slices.Contains(by, d)
	}
	return g
}

func (g *grouper) of(r *Record) Group {
	if r.Finished != g.at {
		g.at, g.day = r.Finished, r.Finished.Time().In(g.zone).Format(time.DateOnly)
	}
	group := Group{g.day[:len("2006-01")], g.day, string(r.Account), string(r.Provider), string(r.Lane), string(r.Country)}
	for i, used := range g.by {
		if !used {
			group[i] = ""
		}
	}
	return group
}
