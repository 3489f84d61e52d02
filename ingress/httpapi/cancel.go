package httpapi

import (
	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/messages"
)

// cancel succeeds on a message that is cancelled already, so that a client whose answer was lost can try again.
func (a api) cancel(c echo.Context, account *accounts.Account) error {
	ctx := c.Request().Context()
	m, err := a.gateway.Find(ctx, account.Name, c.Param("id"))
	if err == nil && m.State != messages.Cancelled {
		err = a.gateway.Cancel(ctx, m.ID)
	}
	if err != nil {
		return err
	}
	return a.message(c, account)
}
