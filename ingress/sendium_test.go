package ingress_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers/simulator"
)

func (g *gateway) sendium(query string) answer {
	g.t.Helper()
	return g.do(g.http, "GET /sendsms?"+query+"&"+complete, "")
}

func TestSendiumAnswersWithTheIDAndReports(t *testing.T) {
	g := start(t)
	base, calls := hook(t)
	a := g.sendium("dlr-mask=8&dlr-url=" + url.QueryEscape(base+"/?d=%d&id=%s&a=%C3%A9%d0%b0%2F&p=%p%"))
	id := must(messages.ParseSourceID(a.body)).String()
	equal(t, "the answer", []any{a.status, a.header.Get("Content-Type")}, []any{202, "text/plain"})
	equal(t, "the callback", next(t, calls)[0], "/?d=1&id="+id+"&a=%C3%A9%d0%b0%2F&p=%p%")
}

func TestSendiumReportsARejectionAsAFailure(t *testing.T) {
	g := start(t, answering(simulator.Verdict{Status: data.ESME_RINVDSTADR}))
	base, calls := hook(t)
	g.sendium("dlr-url=" + url.QueryEscape(base+"/%d"))
	equal(t, "the callback", next(t, calls)[0], "/2")
}

func TestSendiumEncodes(t *testing.T) {
	g := start(t)
	for query, want := range map[string]string{
		"text=%2541%2B":        "00 2534312b",
		"text=%D1%8F&coding=2": "08 044f",
		"text=%40&udh=020100":  "00 02010000",
		"text=a&mclass=0":      "f0 61",
	} {
		equal(t, query, g.sendium(query).status, 202)
		c := next(t, g.submits).Content
		equal(t, query, fmt.Sprintf("%02x %x%x", c.DataCoding, c.UDH, c.Data), want)
	}
}

func TestSendiumRefuses(t *testing.T) {
	g := start(t)
	for query, want := range map[string]string{
		"username=app&password=guess":   "401 Invalid credentials",
		login + "&from=1&text=a":        "400 Missing 'to' parameter",
		login + "&to=9991&text=a":       "400 Missing 'from' parameter",
		login + "&from=1&to=9991&text=": "400 Missing 'text' parameter",
		"to=9991+9992&" + complete:      "400 Too many receivers, rejected",
		"udh=%02%01%00&" + complete:     "400 UDH field misformed, rejected",
		"dlr-url=nowhere&" + complete:   "400 DLR-URL field misformed, rejected",
		"to=1&" + complete:              "403 Not routable. Do not try again.",
	} {
		a := g.do(g.http, "GET /sendsms?"+query, "")
		equal(t, query, fmt.Sprint(a.status, " ", a.body), want)
	}
	g.sentNothing()
}
