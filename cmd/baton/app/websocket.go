package app

import (
	"slices"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/ingress/cbor"
	"github.com/baton/baton/ingress/dialogue"
	"github.com/baton/baton/ingress/protobuf"
	"github.com/baton/baton/ingress/stomp"
	"github.com/baton/baton/ingress/websocket"
)

func webSocketsOf(g *actors.Gateway, c *config.WebSocket) *websocket.Server {
	o := websocket.Options{Origins: c.Origins, Budgets: dialogue.Budgets{
		FrameBytes: int(c.MaxFrame), InFlight: c.InFlight, Connections: c.ConnectionsPerAccount, Queue: c.Queue, Heartbeat: c.Heartbeat,
	}}
	if slices.Contains(c.Protocols, config.CBOR) {
		o.Protocols = append(o.Protocols, dialogue.Speak(cbor.Protocol, true, cbor.New()))
	}
	if slices.Contains(c.Protocols, config.Protobuf) {
		o.Protocols = append(o.Protocols, dialogue.Speak(protobuf.Protocol, true, protobuf.Codec{}))
	}
	if slices.Contains(c.Protocols, config.STOMP) {
		o.Protocols = append(o.Protocols, stomp.Protocol(g))
	}
	return websocket.New(g, o)
}
