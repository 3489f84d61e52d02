package admin

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/observer"
	"github.com/baton/baton/ingress/listener"
)

type observersView struct {
	Observers []observer.Status `json:"observers"`
}

func (a api) observers(c echo.Context) error {
	return listener.WriteJSON(c, http.StatusOK, &observersView{a.gateway.Observers()})
}
