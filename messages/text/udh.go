package text

// The information elements that join parts, from 3GPP TS 23.040 sections 9.2.3.24.1 and 9.2.3.24.8.
const (
	concat8     = 0x00
	concat16    = 0x08
	concat8Size = 5 // identifier, length, reference, total, number
)

// ValidUDH reports whether udh is a length octet and then exactly that many octets of whole elements.
// An empty slice is no header, and valid.
func ValidUDH(udh []byte) bool {
	valid, _ := scan(udh)
	return valid
}

// HasConcat reports whether the header makes its message a part of a longer one.
func HasConcat(udh []byte) bool {
	_, concat := scan(udh)
	return concat
}

func scan(udh []byte) (valid, concat bool) {
	if len(udh) == 0 {
		return true, false
	}
	rest := udh[1:]
	for len(rest) >= 2 && len(rest) >= 2+int(rest[1]) {
		concat = concat || rest[0] == concat8 || rest[0] == concat16
		rest = rest[2+int(rest[1]):]
	}
	return len(rest) == 0 && int(udh[0]) == len(udh)-1, concat
}

// partHeaderSize is the size of udh once it has a concatenation element.
func partHeaderSize(udh []byte) int { return max(len(udh), 1) + concat8Size }

func appendPartHeader(b, udh []byte, ref, total, number byte) []byte {
	b = append(b, byte(partHeaderSize(udh)-1))
	b = append(b, udh[min(len(udh), 1):]...)
	return append(b, concat8, concat8Size-2, ref, total, number)
}
