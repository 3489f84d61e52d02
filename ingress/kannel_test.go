package ingress_test

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers/simulator"
)

const (
	sendSMS  = "/cgi-bin/sendsms?"
	login    = "username=app&password=" + password
	complete = login + "&from=Shop&to=" + recipient + "&text=hello"
)

// sendSMS puts the query before a complete one, so that its values win.
func (g *gateway) sendSMS(query string) answer {
	g.t.Helper()
	return g.do(g.http, "GET "+sendSMS+query+"&"+complete, "")
}

func replied(t *testing.T, what string, a answer, status int, body string) {
	t.Helper()
	equal(t, what, []any{a.status, a.header.Get("Content-Type"), a.body}, []any{status, "text/html", body})
}

func (g *gateway) accepts(query string) (id string) {
	g.t.Helper()
	a := g.sendSMS(query)
	if replied(g.t, query, a, 202, "0: Accepted for delivery"); a.status != 202 {
		g.t.FailNow()
	}
	return a.header.Get("X-Message-Id")
}

func TestSendSMSReportsToDLRURL(t *testing.T) {
	g := start(t)
	base, calls := hook(t)
	for _, query := range []string{"dlr-url=" + base, "dlr-mask=0&dlr-url=" + base, "dlr-mask=2&dlr-url=" + base, "dlr-mask=31"} {
		g.awaitState(g.accepts(query), "delivered")
	}
	id := g.accepts("dlr-mask=9&dlr-url=" + url.QueryEscape(base+"/?d=%d&id=%I&name=%C3%A9"))
	for _, status := range []string{"8", "1"} {
		equal(t, "the callback", next(t, calls)[0], "/?d="+status+"&id="+id+"&name=%C3%A9")
	}
	g.accepts("dlr-mask=65&dlr-url=" + base + "/unescaped/%d")
	equal(t, "the callback", next(t, calls)[0], "/unescaped/1")
}

func TestSendSMSEncodes(t *testing.T) {
	g := start(t)
	for query, want := range map[string]string{ // data_coding, then the header and the data
		"text=a%40+%E2%82%AC":                      "00 6100201b65",
		"text=5%":                                  "00 3525",
		"text=%zz%4":                               "00 257a7a2534",
		"text=%D1%8F":                              "08 044f",
		"text=%D1%8F&coding=0":                     "08 044f",
		"text=%E9&charset=iso-8859-1":              "00 05",
		"text=%FF&charset=cp1251":                  "08 044f",
		"text=%00a&charset=UCS-2":                  "00 61",
		"text=%04O&coding=2":                       "08 044f",
		"text=%D8%3D&coding=2&charset=utf-16be":    "08 d83d",
		"text=a%F0%9F%98%80&coding=2&charset=utf8": "08 0061d83dde00",
		"text=%00%FF&coding=1&charset=UTF-8":       "04 00ff",
		"text=%00%FF&udh=%02%01%00":                "04 02010000ff",
		"text=%40&udh=%02%01%00&coding=0":          "00 02010000",
		"text=a&coding=x&mclass=-1&smsc=a&other=1": "00 61",
		"text=a&mclass=0":                          "f0 61",
		"text=a&mclass=2&alt-dcs=0":                "f2 61",
		"text=a&mclass=2&coding=1":                 "f6 61",
		"text=%D1%8F&mclass=1":                     "19 044f",
		"text=a&alt-dcs=1":                         "f1 61",
		"text=%D1%8F&alt-dcs=1":                    "08 044f",
		"text=a&compress=1":                        "20 61",
		"text=a&compress=1&mclass=1":               "31 61",
		"text=a&mwi=1&mclass=0":                    "d9 61",
		"text=%D1%8F&mwi=0":                        "e8 044f",
		"text=a&mwi=4":                             "c0 61",
		"text=%D1%8F&mwi=7":                        "e3 044f",
	} {
		g.accepts(query)
		c := next(t, g.submits).Content
		equal(t, query, fmt.Sprintf("%02x %x%x", c.DataCoding, c.UDH, c.Data), want)
	}
	g.do(g.http, "GET "+sendSMS+"user=app&pass="+password+"&from=1&to=9991&mwi=0", "")
	c := next(t, g.submits).Content
	equal(t, "an indicator with no text", fmt.Sprintf("%02x%x", c.DataCoding, c.Data), "c8")
}

func TestSendSMSSetsSubmitFields(t *testing.T) {
	g := start(t)
	g.accepts("validity=0")
	s := next(t, g.submits)
	equal(t, "the default esm_class", s.Content.ESMClass, 0x03)
	near(t, "the default validity", s.Validity.After, 48*time.Hour)

	g.accepts("from=%2B999000&to=%2B9991&pid=65&priority=2&rpi=1&binfo=ABCDEFG&validity=90")
	s = next(t, g.submits)
	equal(t, "the addresses", []messages.Address{s.From, s.To}, []messages.Address{{Value: "999000", TON: 1, NPI: 1}, {Value: "9991", TON: 1, NPI: 1}})
	equal(t, "the fields", fmt.Sprintf("%d %d %x %s", s.Content.ProtocolID, s.Content.PriorityFlag, s.Content.ESMClass, s.Content.ServiceType), "65 2 83 ABCDE")
	near(t, "the validity", s.Validity.After, 90*time.Minute)

	view := g.awaitState(g.accepts("deferred=60&validity=90"), "queued")
	near(t, "the wait", time.Until(must(time.Parse(time.RFC3339, view.text("send_at")))), time.Hour)
	near(t, "the expiry", time.Until(must(time.Parse(time.RFC3339, view.text("expires_at")))), 90*time.Minute)
	g.sentNothing()
}

func numbers(n int) (list []string) {
	for i := range n {
		list = append(list, strconv.Itoa(9990000+i))
	}
	return list
}

func TestSendSMSRefuses(t *testing.T) {
	g := start(t)
	refusals := map[string]string{
		"to=+":                                   "Empty receiver number not allowed, rejected",
		"to=9991+nobody":                         "Number(s) has/have been denied by white- and/or black-lists.",
		"to=" + strings.Join(numbers(1001), "+"): "Too many receivers, rejected",
		"text=" + strings.Repeat("a", 1531):      "Text is too long, rejected",
		"udh=" + strings.Repeat("%00", 141):      "UDH field is too long, rejected",
	}
	for _, query := range []string{"text=%FF", "text=a&coding=2", "charset=unheard-of", "charset=UTF-7", "text=%FF&charset=ascii"} {
		refusals[query] = "Charset or body misformed, rejected"
	}
	for query, field := range map[string]string{
		"coding=3": "Coding", "udh=%05%00": "UDH", "mclass=4": "MClass", "mwi=8": "MWI", "mwi=0&coding=1": "MWI", "compress=2": "Compress",
		"alt-dcs=2": "Alt-DCS", "pid=256": "PID", "priority=4": "Priority", "rpi=3": "RPI", "from=A+name+too+long": "From",
		"validity=-2": "Validity", "validity=43201": "Validity", "validity=5&deferred=5": "Validity", "validity=99999999999999999999": "Validity",
		"deferred=-2": "Deferred", "deferred=600000": "Deferred", "dlr-mask=67": "DLR-Mask", "dlr-mask=1&dlr-url=nowhere": "DLR-URL",
	} {
		refusals[query] = field + " field misformed, rejected"
	}
	for query, body := range refusals {
		replied(t, query, g.sendSMS(query), 400, body)
	}
	get := func(target string) answer { return g.do(g.http, "GET "+target, "") }
	replied(t, "no to", get(sendSMS+login+"&from=1"), 400, "Missing receiver number, rejected")
	replied(t, "an empty to", get(sendSMS+login+"&from=1&to="), 400, "Empty receiver number not allowed, rejected")
	replied(t, "no from", get(sendSMS+login+"&to=9991"), 400, "Sender missing and no global set, rejected")
	replied(t, "no login", get(sendSMS), 403, "Authorization failed for sendsms")
	replied(t, "a wrong password", g.sendSMS("password=guess"), 403, "Authorization failed for sendsms")
	replied(t, "one recipient with no route", g.sendSMS("to=9991+0"), 403, "Not routable. Do not try again.")
	replied(t, "another path", get("/cgi-bin/sendota"), 404, "Unknown request.")
	equal(t, "HEAD", g.do(g.http, "HEAD "+sendSMS+complete, "").status, 405)
	base, _ := hook(t)
	replied(t, "a private dlr-url", g.sendSMS("username=other&dlr-mask=1&dlr-url="+base), 400,
		"DLR-URL field misformed, rejected: its address is not public, and is not listed in callbacks.allow")
	replied(t, "a long account", g.sendSMS("account="+strings.Repeat("a", 65)), 400, "Account field misformed or too long, rejected")
	replied(t, "a long smsc", g.sendSMS("smsc="+strings.Repeat("a", 65)), 400, "SMSC field misformed, rejected")
	g.sentNothing()
}

func TestSendSMSToSeveralRecipients(t *testing.T) {
	g := start(t, answering(simulator.Verdict{NoReceipt: true}))
	var to []string
	for id := range strings.SplitSeq(g.accepts("to=+9992+9991%209992"), ",") {
		to = append(to, g.awaitState(id, "sent").text("to"))
		next(t, g.submits)
	}
	equal(t, "the recipients", to, []string{"9992", "9991"})
	g.sentNothing()

	equal(t, "ids listed", strings.Count(g.accepts("to="+strings.Join(numbers(1000), "+")), ",")+1, 100)
	to = nil
	for range 1000 {
		to = append(to, next(t, g.submits).To.Value)
	}
	equal(t, "the recipients", slices.Sorted(slices.Values(to)), numbers(1000))
}

func TestSendSMSTakesAllRecipientsOrNone(t *testing.T) {
	g := start(t, roomFor(2))
	a := g.sendSMS("to=9991+9992+9993")
	replied(t, "one too many", a, 503, "Temporal failure, try again later.")
	equal(t, "Retry-After", a.header.Get("Retry-After"), "1")
	g.accepts("to=9994+9995")
	equal(t, "the first to be sent", next(t, g.submits).To.Value, "9994")
}
