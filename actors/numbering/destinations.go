package numbering

import (
	"iter"
	"maps"
	"math/bits"
	"slices"

	"github.com/baton/baton/messages"
)

// Prefixes holds values by prefix, and finds a number's in one step a digit, however many there are.
// It is a trie packed tight, since with a large table the cost is in cache misses.
type Prefixes[T any] []node[T]

type node[T any] struct {
	children int32  // where the first is; the others follow it
	digits   uint16 // a bit for each child
	filled   bool
	value    T
}

// NewPrefixes indexes values whose keys are all digits.
func NewPrefixes[T any](values map[string]T) Prefixes[T] {
	p := make(Prefixes[T], 1)
	p.fill(0, 0, slices.Sorted(maps.Keys(values)), values)
	return p
}

// fill makes a node of the sorted keys that agree up to depth.
func (p *Prefixes[T]) fill(at, depth int, keys []string, values map[string]T) {
	n := node[T]{children: int32(len(*p))}
	if len(keys) > 0 && len(keys[0]) == depth {
		n.value, n.filled, keys = values[keys[0]], true, keys[1:]
	}
	for _, key := range keys {
		n.digits |= 1 << (key[depth] - '0')
	}
	(*p)[at] = n
	*p = append(*p, make([]node[T], bits.OnesCount16(n.digits))...)
	for child := int(n.children); len(keys) > 0; child++ {
		same := 1
		for same < len(keys) && keys[same][depth] == keys[0][depth] {
			same++
		}
		p.fill(child, depth+1, keys[:same], values)
		keys = keys[same:]
	}
}

// Of yields the length and value of each prefix that a number has, the shortest first.
func (p Prefixes[T]) Of(digits string) iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		n := &p[0]
		for i := range len(digits) {
			bit := uint16(1) << (digits[i] - '0')
			if n.digits&bit == 0 {
				return
			}
			if n = &p[int(n.children)+bits.OnesCount16(n.digits&(bit-1))]; n.filled && !yield(i+1, &n.value) {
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
	d, prefixes := &Destinations[T]{countries: map[messages.Country]T{}}, map[string]T{}
	for key, value := range values {
		switch {
		case key == Default:
			d.fallback = new(value)
		case allDigits(key):
			prefixes[key] = value
		default:
			d.countries[messages.Country(key)] = value
		}
	}
	d.prefixes = NewPrefixes(prefixes)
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
