package stomp

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/baton/baton/ingress/frames"
)

// parseAll feeds the messages to one Parser, and describes the frames.
func parseAll(most int, messages ...string) (got []string, closure *frames.Closure) {
	p := Parser{MostBytes: most}
	for i := 0; i < len(messages) && closure == nil; i++ {
		closure = p.Feed([]byte(messages[i]), func(f *Frame, _ int) { got = append(got, fmt.Sprintf("%s %q %q", f.Command, f.Headers, f.Body)) })
	}
	return got, closure
}

func TestFramesAreReadAsTheSpecificationSays(t *testing.T) {
	for message, want := range map[string]string{
		"\n\r\nSEND\r\na:b\r\n\r\nx\x00\n\n":                `SEND [{"a" "b"}] "x"`,
		"SEND\na\\cb:\\\\n\\r\\n\\c\n\n\x00":                `SEND [{"a:b" "\\n\r\n:"}] ""`,
		"SEND\na: b \ne:\n\n\x00":                           `SEND [{"a" " b "} {"e" ""}] ""`,
		"CONNECT\npasscode:a:b\\c\\\n\n\x00":                `CONNECT [{"passcode" "a:b\\c\\"}] ""`,
		"SEND\ncontent-length:3\n\na\x00b\x00":              `SEND [{"content-length" "3"}] "a\x00b"`,
		"SEND\ncontent-length:1\ncontent-length:2\n\na\x00": `SEND [{"content-length" "1"} {"content-length" "2"}] "a"`,
	} {
		if got, closure := parseAll(100, message); closure != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("%q: got %s, %v, want %s", message, got, closure, want)
		}
	}
}

func TestAFrameInPiecesIsBoundedToo(t *testing.T) {
	pieces := func(body int) []string { return strings.Split("SEND\n\n"+strings.Repeat("x", body)+"\x00", "") }
	if got, closure := parseAll(100, pieces(93)...); len(got) != 1 || closure != nil {
		t.Errorf("at the limit: got %v, %v", got, closure)
	}
	for _, messages := range [][]string{pieces(94), pieces(200)[:150], strings.Split(strings.Repeat("x", 150), "")} {
		if _, closure := parseAll(100, messages...); closure != frames.ErrTooBig {
			t.Errorf("%d bytes: got %v", len(messages), closure)
		}
	}
}

func TestWhatIsWrittenIsReadBackHoweverItIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stream []byte
		var want []string
		for range rapid.IntRange(1, 4).Draw(t, "frames") {
			f := Frame{Command: Message, Headers: []Header{{"h", rapid.StringOf(rapid.RuneFrom([]rune("a:\\\r\nnc é"))).Draw(t, "value")}}}
			f.Body = rapid.SliceOfN(rapid.SampledFrom([]byte("\x00\nx")), 0, 9).Draw(t, "body")
			stream = append(f.Append(stream), bytes.Repeat(heartBeat, rapid.IntRange(0, 2).Draw(t, "beats"))...)
			if len(f.Body) > 0 {
				f.Headers = append(f.Headers, Header{"content-type", "application/json"}, Header{"content-length", fmt.Sprint(len(f.Body))})
			}
			want = append(want, fmt.Sprintf("%s %q %q", f.Command, f.Headers, f.Body))
		}
		var messages []string
		for len(stream) > 0 {
			n := rapid.IntRange(1, len(stream)).Draw(t, "cut")
			messages, stream = append(messages, string(stream[:n])), stream[n:]
		}
		if got, closure := parseAll(1<<20, messages...); closure != nil || !slices.Equal(got, want) {
			t.Fatalf("got %s, %v, want %s", got, closure, want)
		}
	})
}

func FuzzCuttingChangesNoFrame(f *testing.F) {
	f.Add("SEND\na:\\c\ncontent-length:1\n\n\x00\x00\nACK\r\n\r\n\x00", uint8(9))
	f.Fuzz(func(t *testing.T, stream string, at uint8) {
		cut := min(int(at), len(stream))
		whole, _ := parseAll(64, stream)
		if pieces, _ := parseAll(64, stream[:cut], stream[cut:]); !slices.Equal(whole, pieces) {
			t.Errorf("whole it is %s, and in pieces %s", whole, pieces)
		}
	})
}

func BenchmarkAFrameByteByByte(b *testing.B) {
	frame := []byte("SEND\ncontent-length:250000\n\n" + strings.Repeat("\x00", 250_001))
	for b.Loop() {
		p := Parser{MostBytes: 256 << 10}
		for i := range frame {
			_ = p.Feed(frame[i:i+1], func(*Frame, int) {})
		}
	}
}
