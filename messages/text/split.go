package text

import "math"

const (
	// MaxSegments is the most parts that a concatenation element can number.
	MaxSegments = 255

	userDataSize = 140           // octets, header included: 3GPP TS 23.040 section 9.2.3.24
	noRoom       = math.MaxInt32 // a count above every limit, and still safe to add to
)

// Segment is the user data of one short message.
type Segment struct{ UDH, Data []byte }

// Count is how many segments data needs behind the header udh. It is very large if the header leaves no room.
func Count(a Alphabet, udh, data []byte) int {
	if len(data) <= Capacity(a, len(udh)) {
		return 1
	}
	room := Capacity(a, partHeaderSize(udh))
	for count := 1; ; count++ {
		n := cut(a, data, room)
		if n == 0 {
			return noRoom
		}
		if data = data[n:]; len(data) == 0 {
			return count
		}
	}
}

// Split cuts data between characters, into slices of data itself. When there are several, each header is
// a copy of udh with a concatenation element for the low byte of ref. It gives nil if Count is above MaxSegments.
func Split(a Alphabet, udh, data []byte, ref uint16) (segments []Segment) {
	if len(data) <= Capacity(a, len(udh)) {
		return []Segment{{udh, data}}
	}
	runs := Chop(a, data, Capacity(a, partHeaderSize(udh)))
	for i, run := range runs {
		segments = append(segments, Segment{WithConcat8(udh, ref, byte(len(runs)), byte(i+1)), run})
	}
	return segments
}

// Chop cuts data between characters, into slices of at most room octets. It gives nil if MaxSegments are too few.
func Chop(a Alphabet, data []byte, room int) (runs [][]byte) {
	for len(data) > 0 {
		n := cut(a, data, room)
		if n == 0 || len(runs) == MaxSegments {
			return nil
		}
		runs, data = append(runs, data[:n:n]), data[n:]
	}
	return runs
}

// Capacity is how many octets of data fit behind a header. It is negative if the header itself does not fit.
func Capacity(a Alphabet, headerSize int) int {
	room := userDataSize - headerSize
	switch a {
	case GSM:
		return room * 8 / 7 // the carrier packs the septets
	case UCS2:
		return room &^ 1
	default:
		return room
	}
}

// cut is the length of the longest run of whole characters that fits in room.
func cut(a Alphabet, data []byte, room int) int {
	switch {
	case len(data) <= room:
		return len(data)
	case room <= 0:
		return 0
	case a == GSM && EndsInEscape(data[:room]):
		return room - 1
	case a == UCS2 && data[room-2]&0xFC == 0xD8: // the first half of a surrogate pair
		return room - 2
	default:
		return room
	}
}

// EndsInEscape reports whether the last septet begins a pair. An escape may itself be escaped.
func EndsInEscape(septets []byte) bool {
	open := false
	for i := len(septets) - 1; i >= 0 && septets[i] == escape; i-- {
		open = !open
	}
	return open
}
