package websocket

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/netip"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
)

// What a connection can cost before it has logged in.
const (
	loginWithin = 10 * time.Second
	loginBytes  = 4 << 10
)

var (
	errLogin     = listener.NewProblem(listener.Unauthorized, "give an account's name and password, or connect with a ticket")
	errLongLogin = &frames.Closure{Code: frames.TooBig, Reason: "a login must be at most 4 KiB"}
)

// hasCredentials passes over a foreign page's password, which its browser added.
func hasCredentials(c echo.Context) bool {
	return c.QueryParams().Has("ticket") || c.Request().Header.Get(echo.HeaderAuthorization) != "" && !foreign(c.Request())
}

// awaitLogin upgrades first, and takes the credentials from the client's first message, still on the request's goroutine.
func (s *Server) awaitLogin(request echo.Context, c *connection) {
	if !c.upgrade(request) {
		return
	}
	if err := c.logIn(listener.Peer(request.Request())); err != nil {
		var last bytes.Buffer
		c.protocol.Login.Refuse(&last, err)
		c.turnAway(last.Bytes(), frames.ClosureFor(err))
	} else if !c.begin() {
		c.presence.Leave()
	}
}

func (c *connection) logIn(peer netip.Addr) error {
	if err := c.readFirst(); err != nil {
		return err
	}
	name, password, err := c.protocol.Login.Credentials(c.first)
	if err != nil {
		return err
	}
	switch account, err := c.server.gateway.Accounts().Login(name, password, peer); {
	case err == nil:
		return c.seat(account)
	case errors.Is(err, accounts.ErrSlowed):
		return err
	}
	return errLogin
}

func (c *connection) readFirst() error {
	patience, cancel := context.WithTimeout(c.server.lobby, loginWithin)
	defer cancel()
	defer context.AfterFunc(patience, c.wire.cut)()
	_, message, err := c.socket.Reader(context.Background())
	if err == nil {
		c.first, err = io.ReadAll(io.LimitReader(message, loginBytes+1))
	}
	switch {
	case err != nil:
		return errFraming
	case len(c.first) > loginBytes:
		return errLongLogin
	}
	return nil
}
