// Package numbering reads telephone numbers: their international form, their country, and what a table holds for them.
package numbering

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/nyaruka/phonenumbers"

	"github.com/baton/baton/messages"
)

const (
	shortestNumber = 7 // with its calling code; anything shorter is a short code
	longestCode    = 3
)

// zone is a calling code, and the countries that share it.
type zone struct {
	code    string
	regions []*phonenumbers.PhoneMetadata // the main one first
	lengths []int32                       // of its national mobile numbers

	// These are built at first use. They give an index in regions.
	owner, mobile func() automaton
}

// region is a country's way of dialling.
type region struct {
	*zone
	trunk string
	exit  func() automaton // takes a number dialled abroad, up to its calling code
}

var zones, regions = loadPlans()

func loadPlans() (zones *[1000]*zone, regions map[messages.Country]*region) {
	// The library has read this at its own start, and would have panicked.
	collection, _ := phonenumbers.MetadataCollection()
	zones, regions = new([1000]*zone), map[messages.Country]*region{}
	for _, m := range collection.GetMetadata() {
		if m.GetId() == phonenumbers.REGION_CODE_FOR_NON_GEO_ENTITY {
			continue
		}
		code := m.GetCountryCode()
		if zones[code] == nil {
			zones[code] = newZone(int(code))
		}
		zones[code].add(m)
		regions[messages.Country(m.GetId())] = &region{
			zone: zones[code], trunk: m.GetNationalPrefix(),
			exit: sync.OnceValue(func() automaton { return newAutomaton(m.GetInternationalPrefix()) }),
		}
	}
	return zones, regions
}

func newZone(code int) *zone {
	z := &zone{code: strconv.Itoa(code)}
	lazily := func(pattern func(*phonenumbers.PhoneMetadata) string) func() automaton {
		return sync.OnceValue(func() automaton {
			var patterns []string
			for _, m := range z.regions {
				patterns = append(patterns, pattern(m))
			}
			return newAutomaton(patterns...)
		})
	}
	z.owner = lazily(ownedBy)
	z.mobile = lazily(func(m *phonenumbers.PhoneMetadata) string { return m.GetMobile().GetNationalNumberPattern() })
	return z
}

func (z *zone) add(m *phonenumbers.PhoneMetadata) {
	at := len(z.regions)
	if m.GetMainCountryForCode() {
		at = 0
	}
	z.regions = slices.Insert(z.regions, at, m)
	lengths := m.GetMobile().GetPossibleLength()
	if len(lengths) == 0 { // left out where they are the general ones
		lengths = m.GetGeneralDesc().GetPossibleLength()
	}
	z.lengths = append(z.lengths, lengths...)
}

// ownedBy is the pattern of a country's national numbers, as the library tells apart those with one calling code.
func ownedBy(m *phonenumbers.PhoneMetadata) string {
	if leading := m.GetLeadingDigits(); leading != "" {
		return `(?:` + leading + `)\d*`
	}
	var patterns []string
	for _, kind := range []*phonenumbers.PhoneNumberDesc{
		m.GetMobile(), m.GetFixedLine(), m.GetTollFree(), m.GetPremiumRate(), m.GetSharedCost(),
		m.GetPersonalNumber(), m.GetVoip(), m.GetPager(), m.GetUan(), m.GetVoicemail(),
	} {
		patterns = append(patterns, kind.GetNationalNumberPattern())
	}
	return strings.Join(patterns, "|")
}

// fits reports whether a national number is as long as a mobile one.
func (z *zone) fits(national string) bool {
	return slices.ContainsFunc(z.lengths, func(n int32) bool { return int(n) == len(national) })
}

// zoneOf splits off the calling code. The zone is nil if there is none.
func zoneOf(digits string) (z *zone, national string) {
	if len(digits) < shortestNumber || digits[0] == '0' {
		return nil, ""
	}
	for i, code := 0, 0; i < longestCode && isDigit(digits[i]); i++ {
		if code = code*10 + int(digits[i]-'0'); zones[code] != nil {
			return zones[code], digits[i+1:]
		}
	}
	return nil, ""
}

// CountryOf gives the country of Canonical digits. Short codes, and codes such as 882 and 999, have none.
// Under a shared calling code, a number that no country claims is the main one's.
func CountryOf(digits string) messages.Country {
	z, national := zoneOf(digits)
	if z == nil {
		return ""
	}
	owner := 0
	if len(z.regions) > 1 {
		owner = max(z.owner().match(national), 0)
	}
	return messages.Country(z.regions[owner].GetId())
}

// Known reports whether a country has telephone numbers.
func Known(country messages.Country) bool { return regions[country] != nil }

func isDigit(c byte) bool { return c-'0' <= 9 }
