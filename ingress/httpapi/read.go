package httpapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

const (
	defaultEvents = 100
	maxEvents     = 1000
)

var errCursorGone = listener.NewProblem(listener.CursorGone,
	"events after this cursor are no longer kept, or it is not from this stream; leave it out to start from the oldest")

func (a api) message(c echo.Context, account *accounts.Account) error {
	m, err := a.gateway.Find(c.Request().Context(), account.Name, c.Param("id"))
	if err != nil {
		return err
	}
	return listener.WriteJSON(c, http.StatusOK, schema.Describe(m))
}

type eventPage struct {
	Events []messages.Event `json:"events"`
	Next   string           `json:"next"`
}

func (a api) events(c echo.Context, account *accounts.Account) error {
	after, limit, err := parsePaging(c.QueryString())
	if err != nil {
		return err
	}
	events, err := a.gateway.Events(c.Request().Context(), account.Name, after, limit)
	switch {
	case errors.Is(err, actors.ErrCursorGone):
		return errCursorGone
	case err != nil:
		return listener.StoreFailed(err)
	case len(events) > 0:
		after = events[len(events)-1].Cursor
	}
	return listener.WriteJSON(c, http.StatusOK, &eventPage{events, after.String()})
}

func parsePaging(rawQuery string) (after messages.Cursor, limit int, err error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return 0, 0, schema.Invalid("", "the query is not correctly percent-encoded")
	}
	if after, err = messages.ParseCursor(cmp.Or(query.Get("after"), "0")); err != nil {
		return 0, 0, schema.Invalid("after", "must be the cursor of an event, or the next of an earlier answer")
	}
	if limit, err = strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultEvents))); err != nil || limit < 1 || limit > maxEvents {
		return 0, 0, schema.Invalid("limit", fmt.Sprintf("must be from 1 to %d", maxEvents))
	}
	return after, limit, nil
}

func (a api) balance(c echo.Context, account *accounts.Account) error {
	balance, err := a.gateway.Balance(c.Request().Context(), account.Name)
	if err != nil {
		return err
	}
	return listener.WriteJSON(c, http.StatusOK, &schema.Balance{Balance: balance})
}
