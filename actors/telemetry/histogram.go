package telemetry

import (
	"math"
	"math/bits"
)

const (
	millisecond = 1000
	second      = 1000 * millisecond

	mostBounds = 16
)

// The upper bounds of the histograms' buckets. Times are in microseconds.
var (
	LatencyBounds = []int64{
		5 * millisecond, 10 * millisecond, 25 * millisecond, 50 * millisecond, 100 * millisecond, 250 * millisecond, 500 * millisecond,
		second, 2500 * millisecond, 5 * second, 10 * second, 30 * second, 60 * second, 300 * second, 1800 * second, 21_600 * second,
	}
	CommitBounds = []int64{
		250, 500, millisecond, 2500, 5 * millisecond, 10 * millisecond, 25 * millisecond, 50 * millisecond,
		100 * millisecond, 250 * millisecond, second, 3 * second, 10 * second,
	}
	UnitBounds = []int64{1, 4, 16, 64, 256, 1024, 4096}
)

// Histogram counts values by the first bound that they do not exceed. The bucket after the last bound has the rest.
type Histogram struct {
	Buckets [mostBounds + 1]uint64
	Sum     float64
}

func (h *Histogram) observe(bounds []int64, value int64) {
	i := 0
	for i < len(bounds) && value > bounds[i] {
		i++
	}
	h.Buckets[i]++
	h.Sum += float64(value)
}

// fineBits gives a spread 16 buckets for each doubling, so that a bucket's middle is within about 3% of its values.
const fineBits = 4

// spread holds the microseconds of one sample, finely enough for percentiles.
type spread struct {
	buckets [(64 - fineBits) << fineBits]uint32
	count   int64
}

func (s *spread) add(value int64) {
	shift := max(0, bits.Len64(uint64(value))-fineBits-1)
	s.buckets[shift<<fineBits+int(value>>shift)]++
	s.count++
}

// take gives the median and the 99th percentile in milliseconds, or zeros, and empties the spread.
func (s *spread) take() (p50, p99 float64) {
	if s.count > 0 {
		p50, p99 = s.percentile(50), s.percentile(99)
		*s = spread{}
	}
	return p50, p99
}

func (s *spread) percentile(p int64) float64 {
	i := 0
	for left := (s.count*p + 99) / 100; left > int64(s.buckets[i]); i++ {
		left -= int64(s.buckets[i])
	}
	shift := max(0, i>>fineBits-1)
	middle := float64(int64(i-shift<<fineBits)<<shift) + float64(int64(1)<<shift-1)/2
	return math.Round(middle) / millisecond
}
