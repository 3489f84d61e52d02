// Package frames is the catalogue of what a WebSocket client and the gateway say to each other, apart from its spelling.
package frames

import (
	"bytes"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

// Type is a frame's name on the wire.
type Type string

// The frames that a client sends.
const (
	Submit      Type = "submit"
	Subscribe   Type = "subscribe"
	Unsubscribe Type = "unsubscribe"
	Ping        Type = "ping"
	Watch       Type = "watch"
	Unwatch     Type = "unwatch"
)

// The frames that the gateway sends.
const (
	Hello        Type = "hello"
	Accepted     Type = "accepted"
	Refused      Type = "refused"
	Subscribed   Type = "subscribed"
	Unsubscribed Type = "unsubscribed"
	Event        Type = "event"
	CaughtUp     Type = "caught_up"
	Error        Type = "error"
	Pong         Type = "pong"
	Heartbeat    Type = "heartbeat"
	Stats        Type = "stats"
)

// The catalogue, which every codec must carry whole.
var (
	FromClient = []Type{Submit, Subscribe, Unsubscribe, Ping, Watch, Unwatch}
	FromServer = []Type{Hello, Accepted, Refused, Subscribed, Unsubscribed, Event, CaughtUp, Error, Pong, Heartbeat, Stats}
)

// Limits that no configuration changes.
const (
	MaxID      = 128 // bytes
	MaxNesting = 8   // the frame itself is the first level
)

// Client is a frame from a client.
type Client struct {
	Type Type
	ID   string
	Size int // on the wire

	Request *messages.Request // of a submit
	Key     string            // its idempotency key, if any
	After   *messages.Cursor  // of a subscribe; nil is from now

	Refusal *messages.Refusal // the frame could be read, and is wrong
}

// Server is a frame to a client. At most one of the fields after ID is set, and is the payload.
type Server struct {
	Type Type
	ID   string

	Greeting *Greeting
	Accepted *schema.Accepted
	Problem  *listener.Problem
	Position *Position
	Event    *messages.Event
	Counts   *Counts

	Spelt []byte // a whole frame, of a protocol that has some beside the catalogue
}

// Codec spells the catalogue in one subprotocol. It is safe for concurrent use.
type Codec interface {
	// Decode may overwrite the message, and keeps none of it. A Closure says that it is no frame at all.
	Decode(message []byte, account *accounts.Account) (Client, *Closure)

	// Encode appends one message.
	Encode(to *bytes.Buffer, f *Server) error
}

// Greeting is the payload of hello.
type Greeting struct {
	Account  messages.AccountName `json:"account"`
	Protocol string               `json:"protocol"`
	Limits   Limits               `json:"limits"`
}

// Limits are a connection's budgets, as hello announces them.
type Limits struct {
	FrameBytes    int   `json:"frame_bytes"`
	Nesting       int   `json:"nesting"`
	IDBytes       int   `json:"id_bytes"`
	InFlight      int   `json:"in_flight"`
	InFlightBytes int   `json:"in_flight_bytes"`
	Connections   int   `json:"connections"`
	Queue         int   `json:"queue"`
	HeartbeatMS   int64 `json:"heartbeat_ms"`
	AnswerMS      int64 `json:"answer_ms"`
}

// Position is the payload of subscribed and caught_up.
type Position struct {
	Cursor messages.Cursor `json:"cursor,string"`
}

// Counts is the payload of stats: what has happened on this connection.
type Counts struct {
	Accepted int64 `json:"accepted"`
	Refused  int64 `json:"refused"`
	InFlight int   `json:"in_flight"`
	Events   int64 `json:"events"`
	Queued   int   `json:"queued"`
	Dropped  int64 `json:"dropped"`
}
