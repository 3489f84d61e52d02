package listener

import (
	"errors"
	"strings"
	"sync/atomic"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/accounts"
)

// Token is a secret for the admin API.
type Token struct{ Name, Secret string }

// Tokens are those in force. The zero value has none.
type Tokens struct {
	operator atomic.Pointer[accounts.Directory]
}

const name = "admin"

// Set replaces them.
func (t *Tokens) Set(tokens []Token) {
	t.operator.Store(nil)
	for _, token := range tokens {
		t.operator.Store(accounts.NewDirectory([]accounts.Account{{Name: name, Password: token.Secret}}))
	}
}

// Bearer lets through the requests that carry a token, and slows guesses at it as at a password.
func Bearer(tokens *Tokens) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			operator := tokens.operator.Load()
			if operator == nil {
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
