package admin

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages"
)

type switchView struct {
	Name   string `json:"name"`
	Paused bool   `json:"paused"`
}

type laneList struct {
	Lanes []switchView `json:"lanes"`
}

func (a api) lanes(c echo.Context) error {
	var list laneList
	for _, lane := range a.gateway.Lanes() {
		list.Lanes = append(list.Lanes, switchView{string(lane.Name), lane.PausedNow})
	}
	return listener.WriteJSON(c, http.StatusOK, &list)
}

// pausing serves the pause or the resume of a lane or a provider.
func pausing[Name messages.LaneName | messages.ProviderName](set func(context.Context, actors.Operator, Name, bool) error, paused bool) echo.HandlerFunc {
	return func(c echo.Context) error {
		name := named[Name](c)
		if err := set(c.Request().Context(), operator(c), name, paused); err != nil {
			return err
		}
		return listener.WriteJSON(c, http.StatusOK, &switchView{string(name), paused})
	}
}
