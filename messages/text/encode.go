package text

import (
	"encoding/binary"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/linxGnu/gosmpp/data"
)

// escape makes the next septet a character of the extension table.
const escape = 0x1B

// The flags of an entry in gsmTables.septets, above the septet itself.
const (
	inMain      = 1 << 8
	inExtension = 1 << 9
)

// gsmTables is the default alphabet of 3GPP TS 23.038 section 6.2.1, laid flat.
type gsmTables struct {
	main, extension [128]rune       // by septet; zero where there is no character
	septets         ['€' + 1]uint16 // by character; the euro sign is the highest
}

var gsm = newGSMTables()

func newGSMTables() *gsmTables {
	t := new(gsmTables)
	learn := func(flag uint16, septets ...byte) rune {
		s, err := data.GSM7BIT.Decode(septets)
		if err != nil {
			return 0
		}
		r, _ := utf8.DecodeRuneInString(s)
		t.septets[r] = flag | uint16(septets[len(septets)-1])
		return r
	}
	for septet := range byte(128) {
		t.main[septet] = learn(inMain, septet)
		t.extension[septet] = learn(inExtension, escape, septet)
	}
	t.main[escape] = ' ' // as a handset shows an escape that leads nowhere
	return t
}

// Encode gives s in GSM if every character fits, and otherwise in UCS-2.
func Encode(s string) (Alphabet, []byte) {
	out := make([]byte, 0, len(s))
	for _, r := range s {
		if !inGSM(r) {
			return UCS2, EncodeUCS2(s)
		}
		entry := gsm.septets[r]
		if entry&inExtension != 0 {
			out = append(out, escape)
		}
		out = append(out, byte(entry))
	}
	return GSM, out
}

func inGSM(r rune) bool { return int(r) < len(gsm.septets) && gsm.septets[r] != 0 }

// EncodeIn gives s in GSM, Latin1 or ASCII if every character fits, and otherwise in UCS-2.
func EncodeIn(a Alphabet, s string) (Alphabet, []byte) {
	if a == GSM {
		return Encode(s)
	}
	out := make([]byte, 0, len(s))
	for _, r := range s {
		if r > 0xFF || a == ASCII && r > 0x7F {
			return UCS2, EncodeUCS2(s)
		}
		out = append(out, byte(r))
	}
	return a, out
}

// EncodeUCS2 gives s in UTF-16BE, which is how handsets read UCS-2.
func EncodeUCS2(s string) []byte {
	out := make([]byte, 0, 2*utf8.RuneCountInString(s))
	var pair [2]uint16
	for _, r := range s {
		for _, unit := range utf16.AppendRune(pair[:0], r) {
			out = binary.BigEndian.AppendUint16(out, unit)
		}
	}
	return out
}

// Decode gives valid UTF-8, with U+FFFD for whatever is no character. Binary data comes out in hexadecimal.
func Decode(a Alphabet, data []byte) string { return DecodeUnder(a, nil, data) }

// DecodeUnder is Decode with the national shift tables that the header names.
func DecodeUnder(a Alphabet, udh, data []byte) string {
	switch a {
	case GSM:
		main, extension := tablesOf(udh)
		return decodeGSM(main, extension, data)
	case UCS2:
		return decodeUCS2(data)
	case Latin1:
		return decodeOctets(data, 0xFF)
	case ASCII:
		return decodeOctets(data, 0x7F)
	default:
		return hex.EncodeToString(data)
	}
}

// tablesOf ignores an element that names no known table (3GPP TS 23.040 section 9.2.3.24.15).
func tablesOf(udh []byte) (main, extension []rune) {
	main, extension = gsm.main[:], gsm.extension[:]
	for id, value := range elements(udh) {
		if len(value) != 1 || int(value[0]) >= len(languages) {
			continue
		}
		if l := &languages[value[0]]; id == lockingShift && l.locking != nil {
			main = l.locking
		} else if id == singleShift && l.single != nil {
			extension = l.single
		}
	}
	return main, extension
}

func decodeGSM(main, extension []rune, septets []byte) string {
	var s strings.Builder
	s.Grow(len(septets))
	for i := 0; i < len(septets); i++ {
		escaped := septets[i] == escape && i+1 < len(septets)
		if escaped {
			i++
		}
		switch septet := septets[i]; {
		case septet > 0x7F:
			s.WriteRune(utf8.RuneError)
		case escaped && extension[septet] != 0 && extension[septet] != ' ':
			s.WriteRune(extension[septet])
		default: // an unknown extension too, by section 6.2.1.1
			s.WriteRune(main[septet])
		}
	}
	return s.String()
}

func decodeUCS2(octets []byte) string {
	units := make([]uint16, 0, len(octets)/2+1)
	for ; len(octets) >= 2; octets = octets[2:] {
		units = append(units, binary.BigEndian.Uint16(octets))
	}
	if len(octets) > 0 {
		units = append(units, utf8.RuneError)
	}
	return string(utf16.Decode(units))
}

func decodeOctets(octets []byte, highest byte) string {
	runes := make([]rune, len(octets))
	for i, octet := range octets {
		if runes[i] = rune(octet); octet > highest {
			runes[i] = utf8.RuneError
		}
	}
	return string(runes)
}
