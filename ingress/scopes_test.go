package ingress_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/ingress/admin"
	"github.com/baton/baton/ingress/listener"
)

// TestEveryRouteIsGuarded goes through the router's own list, so that it covers routes that are yet to be written.
func TestEveryRouteIsGuarded(t *testing.T) {
	g, tokens := start(t), new(listener.Tokens)
	tokens.Set([]listener.Token{{Name: "r", Secret: "read", Scope: listener.ReadScope}, {Name: "m", Secret: "metrics", Scope: listener.MetricsScope}})
	var router *echo.Echo
	admin.New(g.Gateway, listen(t), admin.Options{Tokens: tokens}, func(e *echo.Echo) { router = e })

	open := []string{"/healthz", "/readyz", "/openapi.json"}
	onlyRead := []string{"/admin/route", "/admin/search", "/admin/ledger/verify"}
	for _, route := range router.Routes() {
		status := func(token string) int {
			r, w := httptest.NewRequest(route.Method, route.Path, nil), httptest.NewRecorder()
			r.Header.Set("Authorization", "Bearer "+token)
			router.ServeHTTP(w, r)
			return w.Code
		}
		name := route.Method + " " + route.Path
		if slices.Contains(open, route.Path) {
			continue
		}
		equal(t, name+" with a wrong token", status("wrong"), http.StatusUnauthorized)
		equal(t, name+" is refused to a metrics token", status("metrics") == http.StatusForbidden, name != "GET /metrics" && name != "GET /admin/whoami")
		if route.Method != http.MethodGet || strings.HasPrefix(route.Path, "/debug/") {
			equal(t, name+" is refused to a read token", status("read") == http.StatusForbidden, !slices.Contains(onlyRead, route.Path))
		}
	}
}
