// Package text encodes what a handset shows, and cuts it into the parts that the network carries.
package text

// Alphabet says how user data is to be read. The numbers are stored.
type Alphabet uint8

// The alphabets.
const (
	GSM    Alphabet = 1 // the default alphabet, unpacked: one septet in each octet
	UCS2   Alphabet = 2 // UTF-16, big-endian
	Binary Alphabet = 3
	Latin1 Alphabet = 4
	ASCII  Alphabet = 5
)

var alphabets = [256]struct {
	name   string
	coding byte
}{
	GSM: {"gsm", 0}, UCS2: {"ucs2", 8}, Binary: {"binary", 4}, Latin1: {"latin1", 3}, ASCII: {"ascii", 1},
}

func (a Alphabet) String() string { return alphabets[a].name }

// DataCoding is the alphabet's data_coding, from SMPP 3.4 section 5.2.19.
func (a Alphabet) DataCoding() byte { return alphabets[a].coding }

// AlphabetOf reads a data_coding. Values below 0x10 are SMPP's own; the rest are the coding groups
// of 3GPP TS 23.038 section 4. Whatever is compressed, reserved or in another character set is Binary.
func AlphabetOf(dataCoding byte) Alphabet {
	switch dataCoding >> 4 {
	case 0x0:
		for a := GSM; a <= ASCII; a++ {
			if a.DataCoding() == dataCoding {
				return a
			}
		}
	case 0x1, 0x4, 0x5: // with a class, or marked for deletion
		return [...]Alphabet{GSM, Binary, UCS2, Binary}[dataCoding>>2&3]
	case 0xC, 0xD: // message waiting
		return GSM
	case 0xE:
		return UCS2
	case 0xF: // with a class
		if dataCoding&0x0C == 0 {
			return GSM
		}
	}
	return Binary
}
