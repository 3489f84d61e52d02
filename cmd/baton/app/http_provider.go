package app

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
	"github.com/baton/baton/providers/httpclient"
)

func (a *App) httpProvider(name messages.ProviderName, c *config.HTTPProvider) (providers.Provider, error) {
	return httpclient.New(name, *c, a.options.Log.With().Str("provider", string(name)).Logger())
}

// providerRoutes gives each provider that is an http.Handler the paths under its name. It authenticates its own callers.
func (a *App) providerRoutes(e *echo.Echo) {
	e.Any(httpclient.Prefix+"*", func(c echo.Context) error {
		name, _, _ := strings.Cut(strings.TrimPrefix(c.Request().URL.Path, httpclient.Prefix), "/")
		handler, ok := a.Gateway.Provider(messages.ProviderName(name)).(http.Handler)
		if !ok {
			return echo.ErrNotFound
		}
		handler.ServeHTTP(c.Response(), c.Request())
		return nil
	})
}
