package text

import (
	"encoding/binary"
	"iter"
	"slices"
)

// Information elements, from 3GPP TS 23.040 section 9.2.3.24.
const (
	concat8      = 0x00
	concat16     = 0x08
	singleShift  = 0x24
	lockingShift = 0x25

	concat8Size = 5 // identifier, length, reference, total, number
)

// elements yields a header's information elements, up to the first that is not whole.
func elements(udh []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		rest := udh[min(len(udh), 1):]
		for len(rest) >= 2 && len(rest) >= 2+int(rest[1]) && yield(rest[0], rest[2:2+int(rest[1])]) {
			rest = rest[2+int(rest[1]):]
		}
	}
}

// ValidUDH reports whether udh is a length octet and then exactly that many octets of whole elements.
// An empty slice is no header, and valid.
func ValidUDH(udh []byte) bool {
	size := 1
	for _, value := range elements(udh) {
		size += 2 + len(value)
	}
	return len(udh) == 0 || size == len(udh) && int(udh[0]) == size-1
}

// HasConcat reports whether the header makes its message a part of a longer one.
func HasConcat(udh []byte) bool {
	for id := range elements(udh) {
		if id == concat8 || id == concat16 {
			return true
		}
	}
	return false
}

// Concat reads the header's concatenation element, or gives zeros. Of several the last counts, as on a handset.
func Concat(udh []byte) (ref uint16, total, number byte) {
	for id, v := range elements(udh) {
		if id == concat8 && len(v) == 3 {
			ref, total, number = uint16(v[0]), v[1], v[2]
		} else if id == concat16 && len(v) == 4 {
			ref, total, number = binary.BigEndian.Uint16(v), v[2], v[3]
		}
	}
	return ref, total, number
}

// WithConcat8 copies udh, and adds a concatenation element for the low byte of ref.
func WithConcat8(udh []byte, ref uint16, total, number byte) []byte {
	return with(udh, concat8, 3, byte(ref), total, number)
}

// WithConcat16 copies udh, and adds a concatenation element with a 16-bit reference.
func WithConcat16(udh []byte, ref uint16, total, number byte) []byte {
	return with(udh, concat16, 4, byte(ref>>8), byte(ref), total, number)
}

func with(udh []byte, element ...byte) []byte {
	others := udh[min(len(udh), 1):]
	return slices.Concat([]byte{byte(len(others) + len(element))}, others, element)
}

// WithoutConcat copies udh but for its concatenation elements.
func WithoutConcat(udh []byte) []byte { return without(udh, concat8, concat16) }

// WithoutShifts copies udh but for the elements that name national tables.
func WithoutShifts(udh []byte) []byte { return without(udh, singleShift, lockingShift) }

// Mend makes a valid header of the whole elements that begin a malformed one.
func Mend(udh []byte) []byte { return without(udh) }

// without gives nil if no element is left.
func without(udh []byte, ids ...byte) (kept []byte) {
	for id, value := range elements(udh) {
		if slices.Contains(ids, id) {
			continue
		}
		if kept == nil {
			kept = make([]byte, 1, len(udh))
		}
		kept = append(append(kept, id, byte(len(value))), value...)
		kept[0] = byte(len(kept) - 1)
	}
	return kept
}

// partHeaderSize is the size of udh once it has an 8-bit concatenation element.
func partHeaderSize(udh []byte) int { return max(len(udh), 1) + concat8Size }
