// Package kannel serves Kannel's sendsms and status interfaces, and Sendium's sendsms, so that their clients need no change.
package kannel

import (
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages"
)

// maxListedIDs keeps the answer's headers within the 4 KiB that proxies commonly allow.
// One that refused the answer would make the client send again what was accepted.
const maxListedIDs = 100

// Routes adds /cgi-bin/sendsms and Sendium's /sendsms to a router. Their meta-data may name the TLVs.
func Routes(g *actors.Gateway, unified UnifiedPrefix, tlvs ...TLV) func(*echo.Echo) {
	d := &door{g, unified, declare(tlvs)}
	return func(e *echo.Echo) {
		e.GET("/cgi-bin/sendsms", func(c echo.Context) error { return d.get(c).write(c.Response(), textHTML) })
		e.POST("/cgi-bin/sendsms", func(c echo.Context) error { return d.post(c).write(c.Response(), textHTML) })
		e.GET("/sendsms", func(c echo.Context) error { return d.sendium(c).write(c.Response(), textPlain) })
		e.Match([]string{http.MethodGet, http.MethodPost}, "/cgi-bin/:other", func(c echo.Context) error {
			return unknownRequest.write(c.Response(), textHTML)
		})
	}
}

type door struct {
	gateway *actors.Gateway
	unified UnifiedPrefix
	tlvs    declarations
}

func (d *door) get(c echo.Context) *reply {
	var p parameters
	if p.parseQuery(c.Request().URL.RawQuery); p.udh != "" {
		p.usualCoding = codingBinary
	}
	return d.sendSMS(c, &p)
}

func (d *door) post(c echo.Context) *reply {
	var p parameters
	if refused := p.parsePost(c.Response().Writer, c.Request()); refused != nil {
		return refused
	}
	return d.sendSMS(c, &p)
}

func (d *door) sendSMS(c echo.Context, p *parameters) *reply {
	account, refused := d.login(c, p, unauthorized)
	if refused != nil {
		return refused
	}
	p.to = d.unified.apply(p.to)
	requests, refused := p.requests(account, d.tlvs, messages.At(time.Now()))
	if refused != nil {
		return refused
	}
	if _, refused = d.submit(c, requests); refused != nil {
		return refused
	}
	return accepted
}

// login has a slowed client try again, since its password was not looked at and may be right.
func (d *door) login(c echo.Context, p *parameters, wrong *reply) (*accounts.Account, *reply) {
	switch account, err := d.gateway.Accounts().Login(p.username, p.password, listener.Peer(c.Request())); {
	case err == nil:
		return account, nil
	case errors.Is(err, accounts.ErrSlowed):
		return nil, temporalFailure.because(err.Error())
	}
	return nil, wrong
}

// submit admits all the requests or none, and puts their ids in the answer's header.
func (d *door) submit(c echo.Context, requests []*messages.Request) (ids string, _ *reply) {
	decisions, err := d.gateway.SubmitTogether(requests)
	if err != nil {
		return "", temporalFailure.because(err.Error())
	}
	if refusal := decisions[0].Refusal; refusal != nil {
		return "", replyTo(refusal)
	}
	ids = listIDs(decisions)
	c.Response().Header()["X-Message-Id"] = []string{ids}
	return ids, nil
}

func listIDs(decisions []messages.Decision) string {
	list := decisions[0].ID.String()
	for _, d := range decisions[1:min(len(decisions), maxListedIDs)] {
		list += "," + d.ID.String()
	}
	return list
}
