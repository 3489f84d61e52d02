package listener

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/accounts"
)

// Scope is what a token may do.
type Scope string

// The scopes. Each allows all that the one before it does.
const (
	MetricsScope Scope = "metrics"
	ReadScope    Scope = "read"
	FullScope    Scope = "full"
)

func (s Scope) allows(need Scope) bool {
	return s == need || s == FullScope || s == ReadScope && need == MetricsScope
}

// OutOfScope is the code of a request that its token may not make.
const OutOfScope Code = "insufficient_scope"

// Token is a secret for the admin API.
type Token struct {
	Name, Secret string
	Scope        Scope
}

// Tokens are those in force. The zero value has none.
type Tokens struct {
	byDigest atomic.Pointer[map[[sha256.Size]byte]Token] // so that the time of a look-up says nothing of a secret

	// A guess is at every token at once, so all of them stand for the one password of one account, whose
	// logins are slowed as any other's. That outlasts a Set, or a reload would forgive the guesses.
	once     sync.Once
	door     *accounts.Directory
	password string
}

const doorName = "admin"

// Set replaces them.
func (t *Tokens) Set(tokens []Token) {
	t.once.Do(func() {
		t.password = rand.Text()
		t.door = accounts.NewDirectory([]accounts.Account{{Name: doorName, Password: t.password}})
	})
	byDigest := map[[sha256.Size]byte]Token{}
	for _, token := range tokens {
		if token.Secret != "" {
			byDigest[sha256.Sum256([]byte(token.Secret))] = Token{Name: token.Name, Scope: token.Scope}
		}
	}
	t.byDigest.Store(&byDigest)
}

func (t *Tokens) identify(c echo.Context) (token Token, _ error) {
	known := t.byDigest.Load()
	if known == nil || len(*known) == 0 {
		return token, Challenge(c, "Bearer", "the admin API is off until admin.token is set")
	}
	err := accounts.ErrRefused
	if scheme, given, _ := strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " "); strings.EqualFold(scheme, "Bearer") {
		var right bool
		if token, right = (*known)[sha256.Sum256([]byte(strings.TrimSpace(given)))]; right {
			given = t.password
		}
		_, err = t.door.Login(doorName, given, Peer(c.Request()))
	}
	switch {
	case errors.Is(err, accounts.ErrSlowed):
		return token, NewProblem(Slowed, err.Error())
	case err != nil:
		return token, Challenge(c, "Bearer", "give admin.token, or one of admin.tokens, as a bearer token")
	}
	return token, nil
}

const tokenKey = "token"

// Bearer lets through the requests whose token has the scope that they need, and slows guesses as at a password.
func Bearer(tokens *Tokens, need func(echo.Context) Scope) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			token, err := tokens.identify(c)
			if err != nil {
				return err
			}
			if scope := need(c); !token.Scope.allows(scope) {
				return NewProblem(OutOfScope, fmt.Sprintf("the token %q has the scope %s, and this needs %s", token.Name, token.Scope, scope))
			}
			c.Set(tokenKey, token)
			return next(c)
		}
	}
}

// TokenOf is the token that Bearer let through, without its secret. On a route that Bearer does not guard, it panics.
func TokenOf(c echo.Context) Token { return c.Get(tokenKey).(Token) }
