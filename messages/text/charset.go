package text

import "slices"

// Charset is what data_coding 0 means on a link, which SMPP leaves to the two sides (section 5.2.19).
type Charset uint8

// The charsets.
const (
	CharsetGSM       Charset = iota // one septet in each octet
	CharsetGSMPacked                // eight septets in seven octets, as over the air
	CharsetLatin1
	CharsetASCII
)

var charsetNames = []string{"gsm", "gsm_packed", "latin1", "ascii"}

// ParseCharset reads gsm, gsm_packed, latin1 or ascii.
func ParseCharset(s string) (Charset, bool) {
	i := slices.Index(charsetNames, s)
	return Charset(max(i, 0)), i >= 0
}

func (c Charset) String() string { return charsetNames[c] }

// Alphabet is how the charset's data is read, once it is unpacked.
func (c Charset) Alphabet() Alphabet { return [...]Alphabet{GSM, GSM, Latin1, ASCII}[c] }
