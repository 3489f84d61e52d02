package listener

import (
	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/messages"
)

// ErrNoMessage answers alike for an id that is malformed, unknown, past retention or another account's.
var ErrNoMessage = NewProblem(NotFound, "there is no message with this id")

// FindMessage returns the message, of any account, that the route's id parameter names.
func FindMessage(c echo.Context, g *actors.Gateway) (*messages.Message, error) {
	id, err := messages.ParseSourceID(c.Param("id"))
	if err != nil {
		return nil, ErrNoMessage
	}
	switch m, err := g.Message(c.Request().Context(), id); {
	case err != nil:
		return nil, StoreFailed(err)
	case m == nil:
		return nil, ErrNoMessage
	default:
		return m, nil
	}
}
