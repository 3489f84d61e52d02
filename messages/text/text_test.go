package text

import (
	"bytes"
	"flag"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/linxGnu/gosmpp/data"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // unless the command line gives another
	m.Run()
}

func TestEncodeChoosesTheAlphabet(t *testing.T) {
	for _, c := range []struct {
		text     string
		alphabet Alphabet
		data     string
	}{
		{"", GSM, ""},
		{"@£ a€[\fÇ", GSM, "\x00\x01 a\x1b\x65\x1b\x3c\x1b\x0a\x09"},
		{"aç", UCS2, "\x00a\x00\xe7"},
		{"`", UCS2, "\x00`"},
		{"\x00", UCS2, "\x00\x00"},
		{"\x1b", UCS2, "\x00\x1b"},
		{"😀", UCS2, "\xd8\x3d\xde\x00"},
	} {
		if a, got := Encode(c.text); a != c.alphabet || string(got) != c.data {
			t.Errorf("Encode(%q) = %v %q, want %v %q", c.text, a, got, c.alphabet, c.data)
		}
	}
}

func TestTheDefaultAlphabetHas137Characters(t *testing.T) {
	count := 0
	for r := range rune(0x3000) {
		a, got := Encode(string(r))
		if a != GSM {
			continue
		}
		count++
		if want, err := data.GSM7BIT.Encode(string(r)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%q is %x; gosmpp gives %x, %v", r, got, want, err)
		}
	}
	if count != 137 {
		t.Errorf("%d characters", count)
	}
}

func TestDecodeOfOddData(t *testing.T) {
	for _, c := range []struct {
		alphabet   Alphabet
		data, want string
	}{
		{GSM, "\x1bA\x1b\x1b\x80\x1b", "A \ufffd "},
		{UCS2, "\xd8\x3d\x00a\x00", "\ufffda\ufffd"},
		{Latin1, "caf\xe9", "café"},
		{ASCII, "caf\xe9", "caf\ufffd"},
		{Binary, "\x00\xff", "00ff"},
	} {
		if got := Decode(c.alphabet, []byte(c.data)); got != c.want {
			t.Errorf("Decode(%v, %q) = %q, want %q", c.alphabet, c.data, got, c.want)
		}
	}
}

func TestAlphabetOf(t *testing.T) {
	for want, codings := range map[Alphabet][]byte{
		GSM:    {0x00, 0x10, 0x13, 0x40, 0x51, 0xC8, 0xD1, 0xF0, 0xF3},
		UCS2:   {0x08, 0x18, 0x1B, 0x48, 0xE0},
		Binary: {0x04, 0x02, 0x05, 0x06, 0x0E, 0x14, 0x1C, 0x20, 0x38, 0x60, 0x80, 0xF4, 0xF6, 0xF8},
		Latin1: {0x03},
		ASCII:  {0x01},
	} {
		if want.DataCoding() != codings[0] {
			t.Errorf("%v has data_coding %#x", want, want.DataCoding())
		}
		for _, coding := range codings {
			if got := AlphabetOf(coding); got != want {
				t.Errorf("AlphabetOf(%#x) = %v, want %v", coding, got, want)
			}
		}
	}
}

func TestHeaders(t *testing.T) {
	for udh, want := range map[string][2]bool{
		"":                             {true, false},
		"\x00":                         {true, false},
		"\x05\x00\x03\x01\x02\x01":     {true, true},
		"\x06\x08\x04\x01\x01\x02\x01": {true, true},
		"\x06\x05\x04\x00\x03\x08\x00": {true, false},
		"\x05\x05\x04\x00\x00\x00\x00": {false, false},
		"\x03\x05\x04\x00":             {false, false},
		"\x01\x00":                     {false, false},
	} {
		if got := [2]bool{ValidUDH([]byte(udh)), HasConcat([]byte(udh))}; got != want {
			t.Errorf("%x: valid and concatenated are %v, want %v", udh, got, want)
		}
	}
}

var ports = []byte{6, 5, 4, 0x0B, 0x84, 0x23, 0xF0}

func TestCountAtTheBoundaries(t *testing.T) {
	r := strings.Repeat
	for i, c := range []struct {
		udh  []byte
		text string
		want int
	}{
		{nil, "", 1}, {nil, r("a", 160), 1}, {nil, r("a", 161), 2}, {nil, r("a", 306), 2}, {nil, r("a", 307), 3},
		{nil, r("€", 80), 1}, {nil, r("€", 152), 2}, {nil, r("€", 153), 3},
		{nil, r("ж", 70), 1}, {nil, r("ж", 71), 2}, {nil, r("ж", 134), 2}, {nil, r("ж", 135), 3},
		{nil, r("😀", 35), 1}, {nil, r("😀", 66), 2}, {nil, r("😀", 67), 3},
		{ports, r("a", 152), 1}, {ports, r("a", 153), 2}, {ports, r("a", 292), 2}, {ports, r("a", 293), 3},
		{make([]byte, 140), "", 1}, {make([]byte, 141), "", noRoom}, {make([]byte, 136), "12345", noRoom},
		{make([]byte, 134), r("€", 9), noRoom}, {make([]byte, 133), r("😀", 9), noRoom},
	} {
		a, encoded := Encode(c.text)
		if got := Count(a, c.udh, encoded); got != c.want {
			t.Errorf("case %d: %d parts, want %d", i, got, c.want)
		}
	}
}

func TestSplitRefusesMoreThanItCanNumber(t *testing.T) {
	if got := len(Split(Binary, nil, make([]byte, 134*MaxSegments), 1)); got != MaxSegments {
		t.Errorf("%d segments", got)
	}
	if got := Split(Binary, nil, make([]byte, 134*MaxSegments+1), 1); got != nil {
		t.Errorf("%d segments", len(got))
	}
}

func TestSegmentsReadAloneJoinIntoTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		letters := rapid.SampledFrom([]string{"a@é", "a€{", "ж😀a"}).Draw(t, "letters")
		size := rapid.IntRange(0, 700).Draw(t, "size")
		text := rapid.StringOfN(rapid.RuneFrom([]rune(letters)), size, size, -1).Draw(t, "text")
		udh := rapid.SampledFrom([][]byte{nil, ports}).Draw(t, "udh")
		ref := rapid.Uint16().Draw(t, "ref")

		a, encoded := Encode(text)
		segments, joined := Split(a, udh, encoded, ref), ""
		for i, s := range segments {
			want := udh
			if len(segments) > 1 {
				want = append(append([]byte{0}, udh[min(1, len(udh)):]...), 0, 3, byte(ref), byte(len(segments)), byte(i+1))
				want[0] = byte(len(want) - 1)
			}
			if !bytes.Equal(s.UDH, want) || bitsOnAir(a, s) > 140*8 {
				t.Fatalf("segment %d has header %x, want %x, and %d bits", i, s.UDH, want, bitsOnAir(a, s))
			}
			joined += Decode(a, s.Data)
		}
		if joined != text || len(segments) != Count(a, udh, encoded) {
			t.Fatalf("%d segments join into %q", len(segments), joined)
		}
	})
}

func bitsOnAir(a Alphabet, s Segment) int {
	if a == GSM {
		return 7 * ((8*len(s.UDH)+6)/7 + len(s.Data))
	}
	return 8 * (len(s.UDH) + len(s.Data))
}

func TestCountDoesNotAllocate(t *testing.T) {
	long := make([]byte, 1000)
	if n := testing.AllocsPerRun(10, func() { Count(GSM, ports, long) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzSplit(f *testing.F) {
	f.Add(byte(0), ports, bytes.Repeat([]byte{escape}, 400))
	f.Add(byte(8), []byte{9}, bytes.Repeat([]byte{0xD8}, 401))
	f.Fuzz(func(t *testing.T, coding byte, udh, encoded []byte) {
		a := AlphabetOf(coding)
		if !utf8.ValidString(Decode(a, encoded)) {
			t.Error("invalid UTF-8")
		}
		if !ValidUDH(udh) || Count(a, udh, encoded) > MaxSegments {
			return
		}
		var joined []byte
		for _, s := range Split(a, udh, encoded, 7) {
			if joined = append(joined, s.Data...); !ValidUDH(s.UDH) || bitsOnAir(a, s) > 140*8 {
				t.Errorf("header %x with %d octets", s.UDH, len(s.Data))
			}
		}
		if !bytes.Equal(joined, encoded) {
			t.Errorf("joined %x", joined)
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	for b.Loop() {
		Encode("Your code is 482193. It is good for ten minutes; nobody will ever ask you for it.")
	}
}
