package text

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/linxGnu/gosmpp/data"
)

func TestPacking(t *testing.T) {
	for _, c := range []struct {
		header     int
		text, want string
	}{
		{0, "hellohello", "e8329bfd4697d9ec37"},
		{0, "1234567", "31d98c56b3dd1a"},
		{0, "1234567@", "31d98c56b3dd000d"},
		{6, "ab", "c262"},
	} {
		_, septets := Encode(c.text)
		packed := Pack(c.header, septets)
		if back := Unpack(c.header, packed, false); hex.EncodeToString(packed) != c.want || !bytes.Equal(back, septets) {
			t.Errorf("%q packs to %x, and back to %q", c.text, packed, back)
		}
	}
}

func TestWhatGosmppPacksIsUnpacked(t *testing.T) {
	for n := 1; n <= 160; n++ {
		want := strings.Repeat("xyZ", n)[:n]
		if packed, _ := data.GSM7BITPACKED.Encode(want); string(Unpack(0, packed, false)) != want {
			t.Errorf("%d characters: %q", n, Unpack(0, packed, false))
		}
	}
}

func TestNationalTables(t *testing.T) {
	for id, l := range languages[1:] {
		if len(l.single) != 128 || len(l.locking) != 128 && id+1 != 2 {
			t.Errorf("language %d has %d and %d characters", id+1, len(l.locking), len(l.single))
		}
	}
	for _, c := range [][3]string{
		{"\x03\x25\x01\x01", "\x40\x0C\x07\x1B\x65", "İğı€"},
		{"\x03\x24\x01\x01", "\x40\x1B\x53\x1B\x41", "¡ŞA"},
		{"\x06\x24\x01\x02\x25\x01\x02", "\x1B\x61\x04", "áè"},
		{"\x06\x24\x01\x03\x25\x01\x03", "\x7B\x1B\x1F", "ãÊ"},
		{"\x03\x25\x01\x06", "\x2F\x42\x4C\x5F\x27\x59\x01", "नमस्तें"},
		{"\x03\x25\x01\x63", "\x40", "¡"},
	} {
		if got := DecodeUnder(GSM, []byte(c[0]), []byte(c[1])); got != c[2] {
			t.Errorf("got %q, want %q", got, c[2])
		}
	}
}

func TestTransliterate(t *testing.T) {
	for s, want := range map[string]string{
		"“It’s”\u00a0— ok…": `"It's" - ok...`, "Łódź é ñ": "Lodz é ñ", "e\u0301 ş": "é s",
	} {
		if got := Transliterate(s); got != want {
			t.Errorf("%q became %q", s, got)
		}
	}
	for _, s := range []string{"“привет”", "’😀", "1½", "a ≠ b", "10²", "\u200b", strings.Repeat("…", 70)} {
		if got := Transliterate(s); got != s {
			t.Errorf("%q became %q", s, got)
		}
	}
}

func FuzzHeaderAndPackedText(f *testing.F) {
	f.Add([]byte("\x08\x00\x03\x01\x02\x01\x25\x01\x06"), []byte("’hello"))
	f.Fuzz(func(t *testing.T, udh, packed []byte) {
		udh = udh[:min(len(udh), 256)]
		if _, total, _ := Concat(WithoutConcat(udh)); total != 0 || !ValidUDH(Mend(udh)) {
			t.Errorf("header %x", udh)
		}
		if s := DecodeUnder(GSM, udh, Unpack(len(udh), packed, false)); !utf8.ValidString(s) {
			t.Errorf("decoded %q", s)
		}
		plain := Transliterate(string(packed))
		if a, _ := Encode(plain); a != GSM && plain != string(packed) {
			t.Errorf("transliterated to %q", plain)
		}
	})
}
