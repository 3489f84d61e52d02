// Package kannel serves Kannel's sendsms interface, so that its clients need no change.
package kannel

import (
	"io"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages"
)

// maxListedIDs keeps the answer's headers within the 4 KiB that proxies commonly allow.
// One that refused the answer would make the client send again what was accepted.
const maxListedIDs = 100

var textHTML = []string{"text/html"}

// Routes adds GET /cgi-bin/sendsms to a router.
func Routes(g *actors.Gateway) func(*echo.Echo) {
	return func(e *echo.Echo) {
		e.GET("/cgi-bin/sendsms", func(c echo.Context) error { return sendSMS(c, g).write(c.Response()) })
		e.GET("/cgi-bin/:other", func(c echo.Context) error { return unknownRequest.write(c.Response()) })
	}
}

func sendSMS(c echo.Context, g *actors.Gateway) *reply {
	var p parameters
	p.parseQuery(c.Request().URL.RawQuery)
	account, _ := g.Accounts().Login(p.username, p.password, listener.Peer(c.Request()))
	if account == nil {
		return unauthorized
	}
	requests, refused := p.requests(account.Name, messages.At(time.Now()))
	if refused != nil {
		return refused
	}
	decisions, err := g.SubmitTogether(c.Request().Context(), requests)
	if err != nil {
		return temporalFailure.because(err.Error())
	}
	if refusal := decisions[0].Refusal; refusal != nil {
		return replyTo(refusal)
	}
	c.Response().Header()["X-Message-Id"] = []string{listIDs(decisions)}
	return accepted
}

func listIDs(decisions []messages.Decision) string {
	list := decisions[0].ID.String()
	for _, d := range decisions[1:min(len(decisions), maxListedIDs)] {
		list += "," + d.ID.String()
	}
	return list
}

// write goes past echo's Response to the writer below it, which takes a string without copying it.
func (r *reply) write(w *echo.Response) error {
	header := w.Header()
	header[echo.HeaderContentType] = textHTML
	listener.AdviseRetry(header, r.status)
	if r.detail != "" {
		header.Set("X-Error-Detail", r.detail)
	}
	w.WriteHeader(r.status)
	_, err := io.WriteString(w.Writer, r.body)
	return err
}
