package listener

import (
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/rs/zerolog"
)

// NewRouter answers every error and panic with a problem document, and has /healthz and /readyz.
// The gateway is ready while problems returns none.
func NewRouter(problems func() []string, log zerolog.Logger) *echo.Echo {
	e := echo.New()
	e.HTTPErrorHandler = func(err error, c echo.Context) { answerError(c, ProblemOf(err), log) }
	e.Use(recoverPanic)
	probe := []string{http.MethodGet, http.MethodHead}
	e.Match(probe, "/healthz", func(c echo.Context) error { return WriteJSON(c, http.StatusOK, &health{"alive"}) })
	e.Match(probe, "/readyz", func(c echo.Context) error {
		if why := problems(); len(why) > 0 {
			return NewProblem(NotReady, strings.Join(why, "; "))
		}
		return WriteJSON(c, http.StatusOK, &health{"ready"})
	})
	return e
}

type health struct {
	Status string `json:"status"`
}

// answerError logs the route, never the URL, which may hold a password and a message.
func answerError(c echo.Context, p *Problem, log zerolog.Logger) {
	if p.cause != nil && c.Request().Context().Err() == nil {
		log.Error().Err(p.cause).Str("route", c.Path()).Msg("request failed")
	}
	if !c.Response().Committed {
		AdviseRetry(c.Response().Header(), p.Status, p.RetryAfter)
		_ = write(c, p.Status, "application/problem+json", p) // fails only when the client has gone
	}
}

func recoverPanic(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			if reason := recover(); reason != nil {
				err = fmt.Errorf("panic: %v\n%s", reason, debug.Stack())
			}
		}()
		return next(c)
	}
}
