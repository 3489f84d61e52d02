package text

// SMPP gives the length of packed text in octets, so seven spare bits at its end look like one more character:
// "@" if they are zeros, or the CR that 3GPP TS 23.038 section 6.1.2.3.1 puts there instead.
const (
	atSign         = 0x00
	carriageReturn = 0x0D
)

// fillBits bring the text behind a header to a septet boundary (3GPP TS 23.040 section 9.2.3.24).
func fillBits(headerSize int) int { return (7 - headerSize*8%7) % 7 }

// EndsLikePadding reports whether the last septet would be taken for padding if it ended an octet.
func EndsLikePadding(septets []byte) bool {
	n := len(septets)
	return n > 0 && (septets[n-1] == atSign || septets[n-1] == carriageReturn)
}

// Pack packs the septets that follow a header of the given size. A CR fills seven spare bits,
// and follows a last character that would be taken for them, unless the short message is full.
func Pack(headerSize int, septets []byte) []byte {
	n, fill := len(septets), fillBits(headerSize)
	if n == 0 {
		return nil
	}
	if used := (fill + 7*n) % 8; used == 1 || used == 0 && EndsLikePadding(septets) && n != Capacity(GSM, headerSize) {
		septets = append(septets[:n:n], carriageReturn)
	}
	packed := make([]byte, (fill+7*len(septets)+7)/8)
	for i, septet := range septets {
		at, shift := (fill+7*i)/8, (fill+7*i)%8
		if packed[at] |= septet << shift; shift > 1 {
			packed[at+1] = septet >> (8 - shift)
		}
	}
	return packed
}

// Unpack undoes Pack, and takes zeros for padding too, unless more of the text follows in another part.
func Unpack(headerSize int, packed []byte, more bool) []byte {
	fill := fillBits(headerSize)
	n := max(8*len(packed)-fill, 0) / 7
	septets := make([]byte, n)
	for i := range septets {
		at, shift := (fill+7*i)/8, (fill+7*i)%8
		if septets[i] = packed[at] >> shift; shift > 1 {
			septets[i] |= packed[at+1] << (8 - shift)
		}
		septets[i] &= 0x7F
	}
	switch used := (fill + 7*n) % 8; {
	case used == 0 && EndsLikePadding(septets) && (!more || septets[n-1] != atSign),
		used == 7 && n > 1 && septets[n-1] == carriageReturn && EndsLikePadding(septets[:n-1]):
		return septets[:n-1]
	}
	return septets
}
