package config

import (
	"net/url"
	"strings"
	"time"
)

// WebSocket holds the budgets of the WebSocket API, which is on the HTTP listener.
type WebSocket struct {
	Protocols             []Protocol    `yaml:"protocols"` // beside JSON
	Origins               []string      `yaml:"origins"`   // of foreign pages that may connect with a ticket
	ConnectionsPerAccount int           `yaml:"connections_per_account" max:"1000000"`
	MaxFrame              Size          `yaml:"max_frame"`
	InFlight              int           `yaml:"in_flight" max:"16384"`
	Queue                 int           `yaml:"queue" max:"65536"`
	Heartbeat             time.Duration `yaml:"heartbeat"`
}

// Protocol is a subprotocol's short name.
type Protocol string

// The subprotocols. JSON is always on.
const (
	JSON     Protocol = "json"
	CBOR     Protocol = "cbor"
	Protobuf Protocol = "proto"
	STOMP    Protocol = "stomp"
)

func (k *checker) websocket(w *WebSocket) {
	for i, p := range w.Protocols {
		oneOf(k, Key("websocket.protocols").item(i), p, JSON, CBOR, Protobuf, STOMP)
	}
	k.require(w.MaxFrame == 0 || w.MaxFrame >= 1<<10 && w.MaxFrame <= 1<<20, "websocket.max_frame", "must be from 1KiB to 1MiB")
	k.require(w.Heartbeat == 0 || w.Heartbeat >= 100*time.Millisecond, "websocket.heartbeat", "must be at least 100ms")
	for i, origin := range w.Origins {
		k.require(origin == "*" || isOrigin(origin), Key("websocket.origins").item(i),
			`must be an origin as a browser sends it, such as https://app.example.com, with no path, wildcard or default port; or "*" for any`)
	}
}

func isOrigin(s string) bool {
	u, err := url.Parse(s)
	if err != nil || u.Host == "" || strings.Contains(s, "*") {
		return false
	}
	defaultPort := u.Scheme == "http" && u.Port() == "80" || u.Scheme == "https" && u.Port() == "443"
	return strings.EqualFold(s, u.Scheme+"://"+u.Host) && !defaultPort
}
