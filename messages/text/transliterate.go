package text

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// lookAlikes holds what Unicode does not decompose into GSM characters.
var lookAlikes = func() map[rune]string {
	m := map[rune]string{}
	for from, to := range map[string]string{
		"‘’‚‛′´`ʼʻ‹›": "'", "“”„‟″«»": `"`, "‐‑‒–—―−•·": "-", "⁄∕": "/", "×": "x", "\t": " ", "\u2028\u2029": "\n",
		"\u00ad\u200b\u2060\ufeff": "", // they take no room on a screen
		"ı":                        "i", "ł": "l", "Ł": "L", "đð": "d", "ĐÐ": "D", "ħ": "h", "Ħ": "H",
		"œ": "oe", "Œ": "OE", "þ": "th", "Þ": "Th", "ẞ": "SS", "©": "(c)", "®": "(R)",
	} {
		for _, r := range from {
			m[r] = to
		}
	}
	return m
}()

// Transliterate gives s in GSM look-alikes, if all of it then fits GSM and needs no more parts. Otherwise it gives s.
func Transliterate(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return !inGSM(r) }) {
		return s
	}
	var plain strings.Builder
	plain.Grow(len(s))
	for _, r := range norm.NFC.String(s) {
		if inGSM(r) {
			plain.WriteRune(r)
		} else if like, ok := lookAlike(r); ok {
			plain.WriteString(like)
		} else {
			return s
		}
	}
	if a, data := Encode(plain.String()); a != GSM || len(data) == 0 || Count(a, nil, data) > Count(UCS2, nil, EncodeUCS2(s)) {
		return s
	}
	return plain.String()
}

// lookAlike leaves fractions and exponents alone, since 1½ is not 11/2, nor 10² 102.
func lookAlike(r rune) (string, bool) {
	if like, ok := lookAlikes[r]; ok {
		return like, true
	}
	if unicode.Is(unicode.No, r) {
		return "", false
	}
	// Only a letter loses its marks: without its stroke, ≠ would say the opposite.
	bare := norm.NFKD.String(string(r))
	if unicode.IsLetter(r) {
		bare = strings.TrimRightFunc(bare, unicode.IsMark)
	}
	return bare, bare != string(r)
}
