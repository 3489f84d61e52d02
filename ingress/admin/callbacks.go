package admin

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

type callbackHost struct {
	Account messages.AccountName `json:"account"`
	Origin  string               `json:"origin"`
}

type callbackQueue struct {
	callbackHost
	Waiting int64 `json:"waiting"`
}

type failingHost struct {
	callbackQueue
	Oldest    time.Time `json:"oldest"`
	Tries     uint32    `json:"tries"`
	NextTry   time.Time `json:"next_try"`
	LastError string    `json:"last_error"`
}

type failingHosts struct {
	Hosts []failingHost `json:"hosts"`
}

func (a api) callbacks(c echo.Context) error {
	hosts, err := a.gateway.FailingCallbacks(c.Request().Context())
	if err != nil {
		return err
	}
	var list failingHosts
	for _, h := range hosts {
		queue := callbackQueue{callbackHost(h.CallbackHost), h.Waiting}
		list.Hosts = append(list.Hosts, failingHost{queue, h.Oldest.Time(), h.Tries, h.NextTry.Time(), h.LastError})
	}
	return listener.WriteJSON(c, http.StatusOK, &list)
}

// replayCallbacks may move millions of notices, which outlasts the listener's time-out.
func (a api) replayCallbacks(c echo.Context) error {
	host, err := readBody[callbackHost](c, maxBody)
	switch {
	case err != nil:
		return err
	case host.Account == "":
		return schema.Invalid("account", "is required")
	case host.Origin == "":
		return schema.Invalid("origin", "is required")
	}
	takeTime(c)
	waiting, err := a.gateway.ReplayCallbacks(c.Request().Context(), operator(c), actors.CallbackHost(host))
	startClock(c)
	if err != nil {
		return err
	}
	return listener.WriteJSON(c, http.StatusOK, &callbackQueue{host, waiting})
}
