package admin

import (
	"net/http/pprof"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/ingress/schema"
)

const mostProfileSeconds = 600

// profile serves net/http/pprof, which itself moves the listener's write deadline past the seconds that are asked for.
func profile(c echo.Context) error {
	if given := c.QueryParam("seconds"); given != "" {
		if seconds, err := strconv.Atoi(given); err != nil || seconds < 1 || seconds > mostProfileSeconds {
			return schema.Invalid("seconds", "must be a whole number from 1 to "+strconv.Itoa(mostProfileSeconds))
		}
	}
	serve := pprof.Index // it has the named profiles too
	switch c.Param("*") {
	case "profile":
		serve = pprof.Profile
	case "trace":
		serve = pprof.Trace
	case "symbol":
		serve = pprof.Symbol
	}
	serve(c.Response(), c.Request())
	return nil
}
