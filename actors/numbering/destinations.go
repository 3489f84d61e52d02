package numbering

import (
	"iter"

	"github.com/baton/baton/messages"
)

// Prefixes holds values by prefix, and finds a number's in a time that does not depend on how many there are.
// The zero value is empty.
type Prefixes[T any] struct {
	nodes  []node // of a trie; they hold no pointers, so the collector passes them by
	values []T
}

type node struct {
	next  [10]int32
	value int32 // counts from 1
}

// At returns the place for a prefix's value, which is good until the next call. The prefix must be all digits.
func (p *Prefixes[T]) At(prefix string) *T {
	if p.nodes == nil {
		p.nodes = make([]node, 1)
	}
	var at int32
	for i := range len(prefix) {
		digit := prefix[i] - '0'
		if p.nodes[at].next[digit] == 0 {
			p.nodes[at].next[digit] = int32(len(p.nodes))
			p.nodes = append(p.nodes, node{})
		}
		at = p.nodes[at].next[digit]
	}
	if p.nodes[at].value == 0 {
		p.values = append(p.values, *new(T))
		p.nodes[at].value = int32(len(p.values))
	}
	return &p.values[p.nodes[at].value-1]
}

// Of yields the length and value of each prefix that a number has, the shortest first.
func (p *Prefixes[T]) Of(digits string) iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		var at int32
		for i := 0; p.nodes != nil && i < len(digits) && isDigit(digits[i]); i++ {
			if at = p.nodes[at].next[digits[i]-'0']; at == 0 {
				return
			}
			if v := p.nodes[at].value; v != 0 && !yield(i+1, &p.values[v-1]) {
				return
			}
		}
	}
}

// Default is the key for every destination that no other key covers.
const Default = "default"

// Destinations is a table by prefix and country. It never changes, and a nil one is empty.
type Destinations[T any] struct {
	prefixes  Prefixes[T]
	countries map[messages.Country]T
	fallback  *T
}

// NewDestinations indexes values whose keys are prefixes of digits, country codes in capitals, or Default.
func NewDestinations[T any](values map[string]T) *Destinations[T] {
	d := &Destinations[T]{countries: map[messages.Country]T{}}
	for key, value := range values {
		switch {
		case key == Default:
			d.fallback = new(value)
		case allDigits(key):
			*d.prefixes.At(key) = value
		default:
			d.countries[messages.Country(key)] = value
		}
	}
	return d
}

// Find returns the most specific value: the longest prefix's, then the country's, then the default.
// A prefix that goes no further than the calling code comes after the country, as 1 says less than JM.
func (d *Destinations[T]) Find(digits string, country messages.Country) (value T, found bool) {
	if d == nil {
		return value, false
	}
	best, length := d.fallback, 0
	for n, v := range d.prefixes.Of(digits) {
		best, length = v, n
	}
	if length <= longestCode {
		if v, ok := d.countries[country]; ok && (length == 0 || Known(country) && length <= len(regions[country].code)) {
			return v, true
		}
	}
	if best == nil {
		return value, false
	}
	return *best, true
}
