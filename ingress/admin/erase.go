package admin

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/ingress/listener"
)

type erasureSubject struct {
	Number string `json:"number"`
}

// erase takes the number in the body, since URLs end up in logs. It reads the whole store, which outlasts the listener's time-out.
func (a api) erase(c echo.Context) error {
	subject, err := readBody[erasureSubject](c, maxBody)
	if err != nil {
		return err
	}
	takeTime(c)
	counts, err := a.gateway.Erase(c.Request().Context(), operator(c), subject.Number)
	startClock(c)
	if err != nil {
		return err
	}
	a.Log.Info().Int64("remaining", counts.Remaining).Str("peer", c.Request().RemoteAddr).Msg("an operator erased a number")
	return listener.WriteJSON(c, http.StatusOK, &counts)
}
