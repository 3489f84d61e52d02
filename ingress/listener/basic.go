package listener

import (
	"errors"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/accounts"
)

// Login gives the account that a request names by Basic authentication, or the problem to answer with.
func Login(c echo.Context, directory *accounts.Directory) (*accounts.Account, error) {
	if name, password, given := c.Request().BasicAuth(); given {
		switch account, err := directory.Login(name, password, Peer(c.Request())); {
		case err == nil:
			return account, nil
		case errors.Is(err, accounts.ErrSlowed):
			return nil, ProblemOf(err)
		}
	}
	return nil, Challenge(c, "Basic", "give an account's name and password by Basic authentication")
}
