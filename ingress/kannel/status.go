package kannel

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/listener"
)

const statusAccount = "status"

// StatusRoutes adds bearerbox's status pages to a router, or nothing if there is no password.
func StatusRoutes(g *actors.Gateway, password string) func(*echo.Echo) {
	if password == "" {
		return func(*echo.Echo) {}
	}
	// In a directory of its own, the password is compared and guarded as an account's is.
	s := &statusPages{g, accounts.NewDirectory([]accounts.Account{{Name: statusAccount, Password: password}})}
	return func(e *echo.Echo) {
		for _, path := range []string{"/status", "/cgi-bin/status"} {
			e.GET(path, func(c echo.Context) error { return s.serve(c, formatFor(c.Request().Header.Get(echo.HeaderAccept))) })
			for _, f := range formats {
				e.GET(path+"."+f.name, func(c echo.Context) error { return s.serve(c, f) })
			}
		}
	}
}

// formatFor takes the first format that a client names, where text needs no naming.
func formatFor(accept string) format {
	for _, f := range formats {
		if strings.Contains(accept, f.asked) {
			return f
		}
	}
	return plainFormat
}

type statusPages struct {
	gateway *actors.Gateway
	guard   *accounts.Directory
}

func (s *statusPages) serve(c echo.Context, f format) error {
	var p parameters
	p.parseQuery(c.Request().URL.RawQuery)
	switch _, err := s.guard.Login(statusAccount, p.password, listener.Peer(c.Request())); {
	case errors.Is(err, accounts.ErrSlowed):
		return f.write(c, http.StatusTooManyRequests, nil)
	case err != nil:
		return f.write(c, http.StatusOK, nil)
	}
	status, err := s.gateway.Status(c.Request().Context())
	if err != nil {
		return listener.StoreFailed(err)
	}
	return f.write(c, http.StatusOK, summarize(status, len(s.gateway.Problems()) == 0, time.Now()))
}

// write says "Denied" where there is no summary.
func (f format) write(c echo.Context, status int, s *summary) error {
	var page bytes.Buffer
	if err := pages.ExecuteTemplate(&page, f.name, s); err != nil {
		return err
	}
	listener.AdviseRetry(c.Response().Header(), status, 0)
	c.Response().Header().Set(echo.HeaderXContentTypeOptions, "nosniff")
	return c.Blob(status, f.served, page.Bytes())
}
