package ingress_test

import (
	"encoding/xml"
	"testing"
)

func TestStatusCountsTrafficAndQueues(t *testing.T) {
	g := start(t, func(s *settings) { s.statusPassword = "look" })
	g.awaitState(g.accepts(""), "delivered")
	g.accepts("deferred=60")
	get := func(path string, options ...option) answer {
		return g.do(g.http, "GET "+path+"?password=look", "", options...)
	}
	for _, path := range []string{"/status", "/status.txt", "/status.html", "/cgi-bin/status"} {
		page := get(path).body
		contains(t, page, "Status: running, uptime 0d 0h 0m ")
		contains(t, page, "SMS: received 0 (0 queued), sent 1 (1 queued), store size 1")
		contains(t, page, "DLR: received 1, sent 0")
		contains(t, page, "first (online ")
	}
	contains(t, g.do(g.admin, "GET /status?password=look", "").body, "Status: running")
	contains(t, get("/status.wml").body, "SMS: sent 1 (1 queued)<br/>")
	equal(t, "the type that a browser gets", get("/status", header("Accept", "text/html,text/xml")).header.Get("Content-Type"), "text/html")

	type link struct {
		ID       string `xml:"id"`
		Queued   int    `xml:"queued"`
		Sent     int    `xml:"sms>sent"`
		Receipts int    `xml:"dlr>received"`
	}
	var page struct {
		Sent   int    `xml:"sms>sent>total"`
		Queued int    `xml:"sms>sent>queued"`
		Links  []link `xml:"smscs>smsc"`
	}
	equal(t, "parsing the XML", xml.Unmarshal([]byte(get("/status.xml").body), &page), nil)
	equal(t, "the XML", []any{page.Sent, page.Queued, page.Links}, []any{1, 1, []link{{"first", 1, 1, 1}, {ID: "second"}}})
}

func TestStatusNeedsItsPassword(t *testing.T) {
	g := start(t, func(s *settings) { s.statusPassword = "look" })
	for _, query := range []string{"", "?password=" + password} {
		a := g.do(g.http, "GET /status"+query, "")
		equal(t, query, []any{a.status, a.body}, []any{200, "Denied"})
	}
	g = start(t)
	equal(t, "with none configured", g.do(g.http, "GET /status?password=", "").status, 404)
}
