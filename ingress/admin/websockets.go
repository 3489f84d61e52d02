package admin

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/ingress/listener"
)

// websockets shows the outbound queue of each WebSocket connection to this node.
func (a api) websockets(c echo.Context) error {
	return listener.WriteJSON(c, http.StatusOK, new(a.Sockets.Status()))
}
