package listener

import (
	"errors"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/accounts"
)

// Bearer lets through the requests that carry admin.token, and slows guesses at it as at a password.
func Bearer(token string) echo.MiddlewareFunc {
	const name = "admin"
	operator := accounts.NewDirectory([]accounts.Account{{Name: name, Password: token}})
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if token == "" {
				return Challenge(c, "Bearer", "the admin API is off until admin.token is set")
			}
			err := accounts.ErrRefused
			if scheme, given, _ := strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " "); strings.EqualFold(scheme, "Bearer") {
				_, err = operator.Login(name, strings.TrimSpace(given), Peer(c.Request()))
			}
			switch {
			case errors.Is(err, accounts.ErrSlowed):
				return NewProblem(Slowed, err.Error())
			case err != nil:
				return Challenge(c, "Bearer", "give admin.token as a bearer token")
			}
			return next(c)
		}
	}
}
