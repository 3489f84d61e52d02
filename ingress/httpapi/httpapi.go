// Package httpapi serves the JSON API that applications send messages through.
package httpapi

import (
	"net"

	"github.com/labstack/echo/v4"
	"github.com/rs/zerolog"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/ingress/listener"
)

// New makes the actor that serves the API, and any more routes, on l.
// That must be a listener.Socket, and is the caller's to close.
func New(g *actors.Gateway, l net.Listener, log zerolog.Logger, more ...func(*echo.Echo)) *supervision.Ref {
	a, e := api{g}, listener.NewRouter(g.Problems, log)
	e.POST("/v1/messages", a.authenticated(a.submit))
	e.POST("/v1/messages/batch", a.authenticated(a.submitBatch))
	e.GET("/v1/messages/:id", a.authenticated(a.message))
	e.DELETE("/v1/messages/:id", a.authenticated(a.cancel))
	e.GET("/v1/events", a.authenticated(a.events))
	e.GET("/v1/balance", a.authenticated(a.balance))
	for _, add := range more {
		add(e)
	}
	return listener.HTTP("http", l, listener.DefaultLimits(), e, hot...)
}

// hot are the routes that take messages, with those that package kannel adds.
var hot = []listener.Route{"GET /cgi-bin/sendsms", "POST /cgi-bin/sendsms", "GET /sendsms", "POST /v1/messages", "POST /v1/messages/batch"}

type api struct{ gateway *actors.Gateway }

func (a api) authenticated(handle func(echo.Context, *accounts.Account) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		account, err := listener.Login(c, a.gateway.Accounts())
		if err != nil {
			return err
		}
		return handle(c, account)
	}
}
