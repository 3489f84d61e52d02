package admin

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/ingress/listener"
)

type endpoint struct{ method, path string }

// unusualScopes are of the routes whose method does not tell.
var unusualScopes = map[endpoint]listener.Scope{
	{http.MethodGet, "/metrics"}:      listener.MetricsScope,
	{http.MethodGet, "/admin/whoami"}: listener.MetricsScope,

	// These only read, and have a body to keep numbers out of URLs, or for its size.
	{http.MethodPost, "/admin/route"}:         listener.ReadScope,
	{http.MethodPost, "/admin/search"}:        listener.ReadScope,
	{http.MethodPost, "/admin/ledger/verify"}: listener.ReadScope,

	{http.MethodGet, "/debug/pprof/*"}: listener.FullScope, // a profile slows the gateway
}

// scopeFor goes by the route that matched, so no spelling of a URL can change it.
func scopeFor(c echo.Context) listener.Scope {
	method := c.Request().Method
	if scope, unusual := unusualScopes[endpoint{method, c.Path()}]; unusual {
		return scope
	} else if method == http.MethodGet {
		return listener.ReadScope
	}
	return listener.FullScope
}

// operator names the token that a request came with.
func operator(c echo.Context) actors.Operator { return actors.Operator(listener.TokenOf(c).Name) }

// Identity answers GET /admin/whoami.
type Identity struct {
	Name  string         `json:"name"`
	Scope listener.Scope `json:"scope"`
}

func whoami(c echo.Context) error {
	token := listener.TokenOf(c)
	return listener.WriteJSON(c, http.StatusOK, &Identity{token.Name, token.Scope})
}
