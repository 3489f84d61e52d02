package admin

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/websocket"
)

// WebSocketRoutes shows the outbound queue of each WebSocket connection to this node.
func WebSocketRoutes(server *websocket.Server, token string) func(*echo.Echo) {
	return func(e *echo.Echo) {
		e.GET("/admin/websockets", func(c echo.Context) error {
			return listener.WriteJSON(c, http.StatusOK, new(server.Status()))
		}, listener.Bearer(token))
	}
}
