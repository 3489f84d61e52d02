package stomp

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/baton/baton/ingress/frames"
)

const mostHeaders = 32

func malformed(reason string) *frames.Closure {
	return &frames.Closure{Code: frames.Malformed, Reason: reason}
}

var (
	errHead    = malformed("a frame must have a command, headers in UTF-8 and an empty line before its NUL")
	errHeader  = malformed("a header must be name:value, with no escape but \\r, \\n, \\c and \\\\")
	errLength  = malformed("content-length must be the number of bytes before the frame's NUL")
	errHeaders = &frames.Closure{Code: frames.TooBig, Reason: "a frame may have at most 32 headers"}
)

// Parser cuts frames from WebSocket messages, each of which may hold several, or a part of one.
type Parser struct {
	MostBytes int // of one frame

	held  []byte // the start of a frame
	needs int    // its size, if its content-length has come
	frame Frame
}

// Feed passes on each frame that a message completes, with its size. The frame is good only until take returns.
// After a Closure the Parser is of no more use.
func (p *Parser) Feed(message []byte, take func(f *Frame, size int)) *frames.Closure {
	rest := message
	if len(p.held) > 0 {
		// Until the frame can be whole it is not read again, or one that came byte by byte would take quadratic time.
		if p.held = append(p.held, message...); len(p.held) <= p.MostBytes && (len(p.held) < p.needs || bytes.IndexByte(message, 0) < 0) {
			return nil
		}
		rest, p.held = p.held, nil
	}
	for {
		if rest = bytes.TrimLeft(rest, "\r\n"); len(rest) == 0 { // heart-beats
			return nil
		}
		switch size, closure := p.parse(rest); {
		case closure != nil:
			return closure
		case size > p.MostBytes || size == 0 && len(rest) >= p.MostBytes:
			return frames.ErrTooBig
		case size == 0 || size > len(rest):
			p.held, p.needs = bytes.Clone(rest), size
			return nil
		default:
			take(&p.frame, size)
			rest, p.frame.Body = rest[size:], nil
		}
	}
}

// parse reads the frame at the start of b, and returns its size. That is zero while unknown, and may be beyond b.
func (p *Parser) parse(b []byte) (size int, _ *frames.Closure) {
	head, closure := p.parseHead(b)
	if head == 0 {
		return 0, closure
	}
	length := bytes.IndexByte(b[head:], 0)
	if given, ok := p.frame.Lookup("content-length"); ok {
		n, err := strconv.ParseUint(given, 10, 62)
		if length = int(min(n, uint64(p.MostBytes))); err != nil {
			return 0, errLength
		}
	}
	switch end := head + length; {
	case length < 0:
		return 0, nil
	case end < len(b) && b[end] != 0:
		return 0, errLength
	case end < len(b):
		p.frame.Body = b[head:end]
	}
	return head + length + 1, nil
}

// parseHead returns the size of the command and the headers, with the empty line after them; zero, if that has not come.
func (p *Parser) parseHead(b []byte) (size int, _ *frames.Closure) {
	f := &p.frame
	f.Command, f.Headers = "", f.Headers[:0]
	for rest := b; ; {
		line, after, whole := bytes.Cut(rest, []byte{'\n'})
		switch line, rest = bytes.TrimSuffix(line, []byte{'\r'}), after; {
		case bytes.IndexByte(line, 0) >= 0 || whole && !utf8.Valid(line):
			return 0, errHead
		case !whole:
			return 0, nil
		case len(line) == 0:
			return len(b) - len(rest), nil
		case f.Command == "":
			f.Command = Command(line)
		case len(f.Headers) == mostHeaders:
			return 0, errHeaders
		case !f.addHeader(string(line)):
			return 0, errHeader
		}
	}
}

func (f *Frame) addHeader(line string) (ok bool) {
	name, value, ok := strings.Cut(line, ":")
	if ok = ok && name != ""; ok && f.Command.escapes() && strings.Contains(line, `\`) {
		name, value, ok = unescaper.Replace(name), unescaper.Replace(value), !strings.Contains(unescaped.Replace(line), `\`)
	}
	f.Headers = append(f.Headers, Header{name, value})
	return ok
}

var (
	unescaper = strings.NewReplacer(`\\`, `\`, `\r`, "\r", `\n`, "\n", `\c`, ":")
	unescaped = strings.NewReplacer(`\\`, "", `\r`, "", `\n`, "", `\c`, "") // leaves the undefined escapes, which are fatal
)
