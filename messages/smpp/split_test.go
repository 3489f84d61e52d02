package smpp

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/linxGnu/gosmpp/data"
	"pgregory.net/rapid"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

var (
	anyFraming = rapid.Custom(func(t *rapid.T) Framing {
		return Framing{
			text.Charset(rapid.IntRange(0, 3).Draw(t, "charset")),
			rapid.SampledFrom([]Concat{"", ConcatUDH, ConcatUDH16, ConcatSAR, ConcatPayload}).Draw(t, "concat"),
			rapid.IntRange(0, 4).Draw(t, "version") == 3,
		}
	})

	// anyText has lengths near the limits of one part and of two as often as any others.
	anyText = rapid.Custom(func(t *rapid.T) string {
		letters := rapid.SampledFrom([]string{"a@", "a@_[", "a@é{", "a@€Δ", "aá`", "aж😀"}).Draw(t, "letters")
		n := rapid.OneOf(rapid.IntRange(0, 700), rapid.IntRange(150, 162), rapid.IntRange(302, 308)).Draw(t, "length")
		return rapid.StringOfN(rapid.RuneFrom([]rune(letters)), n, n, -1).Draw(t, "text")
	})
)

// across gives what the far side of a link reads.
func across(t rapid.TB, parts []messages.Content, charset text.Charset) (read []*messages.Content) {
	for _, part := range parts {
		sent := ShortMessage{To: sample.To, Content: part}
		m, err := ParseShortMessage(request(data.SUBMIT_SM, sent.Append(nil)))
		if err != nil {
			t.Fatalf("%+v: %v", part, err)
		}
		ReadAs(&m.Content, charset)
		read = append(read, &m.Content)
	}
	return read
}

// wantWhole checks the parts as a handset would get them.
func wantWhole(t rapid.TB, f Framing, parts []*messages.Content, want string) {
	if got := messages.TextOf(parts); got != want {
		t.Fatalf("joined %q", got)
	}
	for i, c := range parts {
		if place := (messages.Piece{Ref: parts[0].Piece.Ref, Index: byte(i + 1), Of: byte(len(parts))}); len(parts) > 1 && c.Piece != place {
			t.Fatalf("part %d is %+v", i, c.Piece)
		}
		if c.DataCoding != parts[0].DataCoding || f.NoTLVs && (c.Payload || len(c.TLVs) > 0) {
			t.Fatalf("part %d is %+v", i, c)
		}
		shown, header := text.Decode(c.Alphabet, c.Data), len(c.UDH)
		if c.Piece.Valid() && header == 0 {
			header = 7
		}
		bits := 8 * len(c.Data)
		if _, septets := text.Encode(shown); c.DataCoding == 0 {
			bits = 7 * len(septets)
		}
		if !c.Payload && 8*header+bits > 8*140 || strings.ContainsRune(shown, utf8.RuneError) {
			t.Fatalf("part %d has %d bits: %q", i, bits, shown)
		}
	}
}

func TestSplitAndJoinOverTwoLinks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anyText.Draw(t, "s")
		for range 10 {
			pieces := []*messages.Content{new(messages.TextContent(s))}
			for _, f := range []Framing{anyFraming.Draw(t, "client"), anyFraming.Draw(t, "carrier")} {
				pieces = across(t, f.Split(pieces, 0x1234), f.Charset)
				wantWhole(t, f, pieces, s)
			}
		}
	})
}

func TestAFullPartThatEndsInAnAtSignSurvivesPacking(t *testing.T) {
	for _, n := range []int{160, 304, 306} {
		s := strings.Repeat("a", n-1) + "@"
		for _, concat := range []Concat{"", ConcatUDH16, ConcatSAR, ConcatPayload} {
			for _, from := range []text.Charset{text.CharsetGSM, text.CharsetLatin1} {
				pieces := across(t, Framing{Charset: from, Concat: concat}.Split([]*messages.Content{new(messages.TextContent(s))}, 1), from)
				for _, f := range []Framing{{Charset: text.CharsetGSMPacked}, {Charset: text.CharsetGSMPacked, Concat: concat}} {
					wantWhole(t, f, across(t, f.Split(pieces, 1), f.Charset), s)
				}
			}
		}
	}
}

func TestPartSizes(t *testing.T) {
	for _, c := range []struct {
		Framing
		letter      string
		header, run int
	}{
		{Framing{}, "a", 6, 153},
		{Framing{}, "ж", 6, 134},
		{Framing{Concat: ConcatUDH16}, "a", 7, 152},
		{Framing{Concat: ConcatUDH16}, "ж", 7, 132},
		{Framing{Concat: ConcatSAR}, "a", 0, 152},
		{Framing{Concat: ConcatPayload}, "a", 0, 400},
		{Framing{Charset: text.CharsetGSMPacked}, "a", 6, 134},
		{Framing{Charset: text.CharsetLatin1}, "é", 6, 153},
		{Framing{Charset: text.CharsetLatin1}, "[", 6, 76},
		{Framing{Charset: text.CharsetASCII}, "é", 6, 134},
	} {
		first := c.Split([]*messages.Content{new(messages.TextContent(strings.Repeat(c.letter, 400)))}, 1)[0]
		if len(first.UDH) != c.header || len(first.Data) != c.run {
			t.Errorf("%+v: %d and %d octets", c, len(first.UDH), len(first.Data))
		}
	}
}

func TestAClientsPiecesGoByteForByte(t *testing.T) {
	for _, concat := range []Concat{ConcatUDH, ConcatUDH16, ConcatSAR, ConcatPayload} {
		f := Framing{Charset: text.CharsetLatin1, Concat: concat}
		pieces := across(t, f.Split([]*messages.Content{new(messages.TextContent(strings.Repeat("é", 400)))}, 1), f.Charset)
		for i, part := range (Framing{Charset: f.Charset}).Split(pieces, 2) {
			if !reflect.DeepEqual(&part, pieces[i]) {
				t.Errorf("%s: sent %+v", concat, part)
			}
		}
	}
}

func TestPiecesKeepTheirNumbersWhenOneIsMissing(t *testing.T) {
	all := across(t, Framing{Concat: ConcatSAR}.Split([]*messages.Content{new(messages.TextContent(strings.Repeat("a", 400)))}, 9), 0)
	for i, part := range across(t, Framing{Concat: ConcatPayload}.Split(all[1:], 1), 0) {
		if part.Piece != all[i+1].Piece || !text.HasConcat(part.UDH) || len(part.TLVs) > 0 {
			t.Errorf("sent %+v", part)
		}
	}
}

func TestWriteAs(t *testing.T) {
	for _, c := range []struct {
		in      messages.Content
		charset text.Charset
		coding  byte
		want    string
	}{
		{messages.TextContent("@é"), text.CharsetLatin1, 0, "@\xE9"},
		{messages.TextContent("€"), text.CharsetLatin1, 8, "\x20\xAC"},
		{messages.Content{Alphabet: text.Latin1, Data: []byte("@")}, text.CharsetGSM, 0, "\x00"},
		{messages.Content{Alphabet: text.Latin1, DataCoding: 3, Data: []byte("@")}, text.CharsetGSM, 3, "@"},
		{messages.Content{Alphabet: text.GSM, DataCoding: 0xF0, Data: []byte{0}}, text.CharsetLatin1, 0xF0, "\x00"},
		{messages.Content{Alphabet: text.GSM, DataCoding: 0xF1, Data: []byte{0xE9}}, text.CharsetGSMPacked, 0x19, "\xFF\xFD"},
		{messages.Content{Alphabet: text.GSM, UDH: []byte{3, 0x25, 1, 1}, Data: []byte{0x0C}}, text.CharsetLatin1, 8, "\x01\x1F"},
	} {
		if got := WriteAs(c.in, c.charset); got.DataCoding != c.coding || string(got.Data) != c.want || len(got.UDH) > 0 {
			t.Errorf("%+v went as %+v", c.in, got)
		}
	}
}

func TestInboundIsReadLeniently(t *testing.T) {
	const udhi = data.SM_UDH_GSM
	for name, c := range map[string]struct {
		esm            byte
		userData, tail string
		piece          messages.Piece
	}{
		"padding":           {0, "STOP", "\x00\x00\x00\x00\x00", messages.Piece{}},
		"no header at all":  {udhi, "STOP", "", messages.Piece{}},
		"a cut element":     {udhi, "\x07\x00\x03\x09\x02\x01\x0A\x05STOP", "", messages.Piece{Ref: 9, Index: 1, Of: 2}},
		"part 3 of 2":       {udhi, "\x05\x00\x03\x09\x02\x03STOP", "", messages.Piece{}},
		"text in both ways": {0, "ST", tlv(data.OPT_PAR_MSG_PAYLOAD, "STOP"), messages.Piece{}},
	} {
		body := "\x00\x01\x01" + strings.Repeat("9", 30) + "\x00\x00\x00\x00" + string([]byte{c.esm, 0, 0, 0, 0, 0, 0, 0, 0, byte(len(c.userData))})
		in, err := ParseInbound(request(data.DELIVER_SM, []byte(body+c.userData+c.tail)), 0)
		if err != nil || string(in.Content.Data) != "STOP" || in.Content.Piece != c.piece || len(in.Content.TLVs) > 0 || len(in.From.Value) != 30 {
			t.Errorf("%s: read %+v, %v", name, in, err)
		}
	}
}

// FuzzInbound also passes what it reads on, in every framing.
func FuzzInbound(f *testing.F) {
	f.Add(sample.Append(nil), byte(0))
	f.Add((&ShortMessage{Content: messages.Content{UDH: []byte{3, 0x25, 1, 6}, Data: bytes.Repeat([]byte("a\x1B"), 200)}}).Append(nil), byte(0x15))
	f.Fuzz(func(t *testing.T, body []byte, link byte) {
		in, err := ParseInbound(request(data.DELIVER_SM, body[:min(len(body), 4096)]), text.Charset(link&3))
		if err != nil {
			return
		}
		pieces := []*messages.Content{&in.Content}
		if !text.ValidUDH(in.Content.UDH) || checkTLVs(in.Content.TLVs) != nil || !utf8.ValidString(messages.TextOf(pieces)+in.From.Value+in.To.Value) {
			t.Fatalf("read %+v", in)
		}
		for _, concat := range []Concat{"", ConcatUDH, ConcatUDH16, ConcatSAR, ConcatPayload} {
			across(t, Framing{text.Charset(link >> 2 & 3), concat, link&16 != 0}.Split(pieces, 1), 0)
		}
	})
}
