package stomp

import (
	"strconv"
	"strings"
)

// Command is the first line of a Frame.
type Command string

// The commands of STOMP 1.2.
const (
	Connect     Command = "CONNECT"
	Stomp       Command = "STOMP"
	Send        Command = "SEND"
	Subscribe   Command = "SUBSCRIBE"
	Unsubscribe Command = "UNSUBSCRIBE"
	Ack         Command = "ACK"
	Nack        Command = "NACK"
	Begin       Command = "BEGIN"
	Commit      Command = "COMMIT"
	Abort       Command = "ABORT"
	Disconnect  Command = "DISCONNECT"

	Connected Command = "CONNECTED"
	Message   Command = "MESSAGE"
	Receipt   Command = "RECEIPT"
	Error     Command = "ERROR"
)

// escapes is false for the two frames that must stay readable to STOMP 1.0.
func (c Command) escapes() bool { return c != Connect && c != Connected }

// Frame is a STOMP frame.
type Frame struct {
	Command Command
	Headers []Header
	Body    []byte
}

// Header is a name and its value, without escapes.
type Header struct{ Name, Value string }

// Lookup finds a header. Of a repeated one, the first counts.
func (f *Frame) Lookup(name string) (value string, given bool) {
	for _, h := range f.Headers {
		if h.Name == name {
			return h.Value, true
		}
	}
	return "", false
}

// Get is empty for a header that was not given.
func (f *Frame) Get(name string) string {
	value, _ := f.Lookup(name)
	return value
}

// STOMP has no escape for NUL, which would end the frame.
var escaper = strings.NewReplacer(`\`, `\\`, "\r", `\r`, "\n", `\n`, ":", `\c`, "\x00", "\ufffd")

// Append spells the frame.
func (f *Frame) Append(b []byte) []byte {
	b = append(append(b, f.Command...), '\n')
	for _, h := range f.Headers {
		if f.Command.escapes() {
			h.Value = escaper.Replace(h.Value)
		}
		b = append(append(append(append(b, h.Name...), ':'), h.Value...), '\n')
	}
	if len(f.Body) > 0 {
		b = append(strconv.AppendInt(append(b, "content-type:application/json\ncontent-length:"...), int64(len(f.Body)), 10), '\n')
	}
	return append(append(append(b, '\n'), f.Body...), 0)
}
