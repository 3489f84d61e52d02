package admin

import (
	"net/http"
	"regexp"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

// backlogName is not looked up, since a backlog can outlast its account or lane in the configuration.
var backlogName = regexp.MustCompile(`^[^/,*\s\pC]{1,64}$`)

// backlog tells an empty name from none, so that a script's unset variable cannot widen what is cancelled.
type backlog struct {
	Account *string `json:"account"`
	Lane    *string `json:"lane"`
}

func (given backlog) parse() (b actors.Backlog, _ *messages.Refusal) {
	switch {
	case given.Account == nil && given.Lane == nil:
		return b, schema.Invalid("account", "is required, unless a lane is given")
	case given.Account != nil && !backlogName.MatchString(*given.Account):
		return b, schema.Invalid("account", "must be the name of an account")
	case given.Lane != nil && !backlogName.MatchString(*given.Lane):
		return b, schema.Invalid("lane", "must be the name of a lane")
	}
	if given.Account != nil {
		b.Account = messages.AccountName(*given.Account)
	}
	if given.Lane != nil {
		b.Lane = messages.LaneName(*given.Lane)
	}
	return b, nil
}

// cancelBacklog answers when it is done, which for millions is later than the listener's time-out allows.
func (a api) cancelBacklog(c echo.Context) error {
	given, err := readBody[backlog](c, maxBody)
	if err != nil {
		return err
	}
	b, refusal := given.parse()
	if refusal != nil {
		return refusal
	}
	takeTime(c)
	counts, err := a.gateway.CancelBacklog(c.Request().Context(), operator(c), b)
	startClock(c)
	a.Log.Info().Err(err).Stringer("backlog", b).Int64("cancelled", counts.Cancelled).Str("peer", c.Request().RemoteAddr).
		Msg("an operator cancelled a backlog")
	if err != nil {
		return err
	}
	return listener.WriteJSON(c, http.StatusOK, &counts)
}

// cancelMessage succeeds on a message that is cancelled already, so that it can be repeated.
func (a api) cancelMessage(c echo.Context) error {
	m, err := listener.FindMessage(c, a.gateway)
	if err == nil && m.State != messages.Cancelled {
		err = a.gateway.CancelAs(c.Request().Context(), operator(c), m.ID)
	}
	if err != nil {
		return err
	}
	return a.message(c)
}
