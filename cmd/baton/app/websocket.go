package app

import (
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/ingress/dialogue"
	"github.com/baton/baton/ingress/websocket"
)

func webSocketOptionsOf(c *config.WebSocket) websocket.Options {
	return websocket.Options{Origins: c.Origins, Budgets: dialogue.Budgets{
		FrameBytes: int(c.MaxFrame), InFlight: c.InFlight, Connections: c.ConnectionsPerAccount, Queue: c.Queue, Heartbeat: c.Heartbeat,
	}}
}
