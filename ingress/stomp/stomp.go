// Package stomp speaks STOMP 1.2 over a WebSocket: SEND is a submit, and SUBSCRIBE follows the account's stream.
package stomp

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/ingress/dialogue"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

// The subprotocol, and its destinations.
const (
	Name     = "v12.stomp"
	Messages = "/messages"
	Events   = "/events"

	version = "1.2"
)

// Library keeps the places of acknowledged subscriptions between connections.
type Library interface {
	Bookmarks(context.Context, actors.Shelf) (actors.Bookmarks, error)
	SaveBookmarks(context.Context, actors.Shelf, actors.Bookmarks) error
}

// Protocol is STOMP for a WebSocket server. Some clients, such as Spring's, offer no subprotocol.
func Protocol(library Library) dialogue.Protocol {
	return dialogue.Protocol{Name: Name, Either: true, Unasked: true, Login: login{}, Open: func(link dialogue.Link, now time.Time) dialogue.Session {
		return open(link, library, now)
	}}
}

type login struct{}

var errNoConnect = malformed("the first frame must be CONNECT")

func (login) Credentials(first []byte) (name, password string, _ error) {
	connected, seen, parser := false, false, Parser{MostBytes: 1 << 20}
	closure := parser.Feed(first, func(f *Frame, _ int) {
		if !seen {
			seen, connected, name, password = true, f.Command == Connect || f.Command == Stomp, f.Get("login"), f.Get("passcode")
		}
	})
	switch {
	case connected:
		return name, password, nil
	case closure != nil:
		return "", "", closure
	}
	return "", "", errNoConnect
}

func (login) Refuse(to *bytes.Buffer, why error) {
	to.Write(errorFrame(why, "").Append(to.AvailableBuffer()))
}

// errorFrame carries a problem document.
func errorFrame(err error, receipt string) *Frame {
	p := problemOf(err)
	f := &Frame{Command: Error, Headers: []Header{{"message", frames.Mend(p.Detail)}, {"code", string(p.Code)}, {"version", version}}}
	if receipt != "" {
		f.Headers = append(f.Headers, Header{"receipt-id", receipt})
	}
	f.Body, _ = json.Marshal(p, jsontext.AllowInvalidUTF8(true)) // a problem holds nothing that can fail
	return f
}

func problemOf(err error) *listener.Problem {
	closure, ok := errors.AsType[*frames.Closure](err)
	if !ok {
		return listener.ProblemOf(err)
	}
	code := listener.Code(messages.Unavailable)
	switch closure.Code {
	case frames.Malformed, frames.ProtocolError:
		code = listener.Code(messages.Invalid)
	case frames.TooBig:
		code = listener.TooLarge
	case frames.Policy:
		code = listener.Unauthorized
	}
	return listener.NewProblem(code, closure.Reason)
}

func invalid(header messages.Field, detail string) error { return schema.Invalid(header, detail) }

// receiptFrame answers a frame that asked for a receipt.
func receiptFrame(id string, more ...Header) *Frame {
	return &Frame{Command: Receipt, Headers: append([]Header{{"receipt-id", id}}, more...)}
}

func spelt(f *Frame) frames.Server { return frames.Server{Spelt: f.Append(nil)} }
