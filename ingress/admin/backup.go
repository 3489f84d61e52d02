package admin

import (
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages"
)

// backups serves one at a time, since each holds on to the store's files and takes a core.
func (a api) backups() echo.HandlerFunc {
	turn := semaphore.NewWeighted(1)
	return func(c echo.Context) error {
		if !turn.TryAcquire(1) {
			return listener.NewProblem(listener.Code(messages.Unavailable), "another backup is under way; try again when it has ended")
		}
		defer turn.Release(1)
		takeTime(c)
		err := a.backup(c)
		if startClock(c); err != nil && c.Response().Committed {
			setWriteDeadline(c, time.Unix(1, 0)) // breaks the answer, as stream does
		}
		return err
	}
}

func (a api) backup(c echo.Context) error {
	c.Response().Header().Set(echo.HeaderContentType, echo.MIMEOctetStream)
	c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
	began := time.Now()
	err := a.gateway.Backup(c.Request().Context(), patientWriter{c})
	if !c.Response().Committed {
		c.Response().Header().Del(echo.HeaderContentType)
	}
	if errors.Is(err, actors.ErrNoBackup) {
		const status = http.StatusNotImplemented
		return &listener.Problem{Title: http.StatusText(status), Status: status, Code: "not_supported", Detail: err.Error()}
	}
	a.Log.Info().Str("operator", string(operator(c))).Str("peer", c.Request().RemoteAddr).
		Int64("bytes", c.Response().Size).Dur("took", time.Since(began)).Bool("whole", err == nil).Msg("an operator took a backup")
	if err != nil {
		return readFailed(err)
	}
	return nil
}
