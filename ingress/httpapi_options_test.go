package ingress_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"
)

func TestMessageIsCancelledUntilItIsSent(t *testing.T) {
	g := start(t)
	held := "/v1/messages/" + g.send(submission(`"send_at":"`+time.Now().Add(time.Hour).Format(time.RFC3339)+`",`))
	isProblem(t, g.api("DELETE "+held, "", as("other")), 404, "not_found", "")
	for range 2 {
		a := g.api("DELETE "+held, "")
		equal(t, "the answer", []any{a.status, a.text("state"), a.document["final"]}, []any{200, "cancelled", true})
	}
	equal(t, "the events", column(g.api("GET /v1/events", "").list("events"), "state"), []string{"cancelled"})

	sent := g.send(submission(""))
	g.awaitState(sent, "delivered")
	isProblem(t, g.api("DELETE /v1/messages/"+sent, ""), 409, "too_late", "")
	isProblem(t, g.api("DELETE /v1/messages/nonsense", ""), 404, "not_found", "")
}

func TestClassAndEncoding(t *testing.T) {
	g := start(t)
	body := func(fields string) string { return `{"from":"Shop","to":"9991",` + fields + `}` }
	for fields, want := range map[string]string{
		`"text":"a","flash":true`:      "f0 61",
		`"text":"я","flash":true`:      "18 044f",
		`"text":"a","flash":false`:     "00 61",
		`"data":"ff","class":2`:        "f6 ff",
		`"text":"a","encoding":"ucs2"`: "08 0061",
	} {
		g.send(body(fields))
		c := next(t, g.submits).Content
		equal(t, fields, fmt.Sprintf("%02x %x", c.DataCoding, c.Data), want)
	}
	for fields, field := range map[string]string{
		`"text":"a","class":4`: "class", `"text":"a","class":1,"flash":true`: "class", `"text":"a","flash":1`: "flash",
		`"text":"a","encoding":"gsm"`: "encoding", `"data":"00","encoding":"ucs2"`: "encoding",
	} {
		isProblem(t, g.api("POST /v1/messages", body(fields)), 400, "invalid", field)
	}
}

func TestAccountSettingsHoldAtEveryHTTPDoor(t *testing.T) {
	g := start(t, func(s *settings) {
		app := &s.Accounts[0]
		app.Transliterate, app.DenyTLVs, app.DefaultSender = true, true, "Usual"
	})
	arrives := func(a answer, want string) {
		t.Helper()
		equal(t, a.body, a.status, 202)
		s := next(t, g.submits)
		equal(t, "the sender and the text", fmt.Sprintf("%s %x", s.From, s.Content.Data), want)
	}
	const query = login + "&to=9991&text=%E2%80%99"
	arrives(g.api("POST /v1/messages", `{"to":"9991","text":"’"}`), "Usual 27")
	arrives(g.api("POST /v1/messages", `{"from":"Shop","to":"9991","text":"’","encoding":"ucs2"}`), "Shop 2019")
	arrives(g.do(g.http, "GET /sendsms?"+query, ""), "Usual 27")
	arrives(g.do(g.http, "GET "+sendSMS+query, ""), "Usual 27")
	arrives(g.do(g.http, "GET "+sendSMS+query+"&coding=2&charset=UTF-8", ""), "Usual 2019")
	arrives(g.do(g.http, "GET "+sendSMS+query+"&"+metaData("?smpp?data_coding=8"), ""), "Usual 2019")

	isProblem(t, g.api("POST /v1/messages", submission(`"tlvs":[{"tag":5120}],`)), 400, "invalid", "tlvs")
	replied(t, "a TLV", g.sendSMS(metaData("?smpp?count=1")), 400, "Meta-Data field misformed, rejected")
	g.sentNothing()
}

func TestSlowedLoginsAreToldToTryAgain(t *testing.T) {
	t.Parallel()
	g := start(t, func(s *settings) { s.statusPassword = "look" })
	var clients sync.WaitGroup
	var seen sync.Map
	for i := range 30 {
		wrong := fmt.Sprint("wrong-", i)
		for door, try := range map[string]func() answer{
			"json": func() answer {
				return g.api("GET /v1/events", "", func(r *http.Request) { r.SetBasicAuth("app", wrong) })
			},
			"sendsms": func() answer { return g.sendSMS("username=other&password=" + wrong) },
			"status":  func() answer { return g.do(g.http, "GET /status?password="+wrong, "") },
		} {
			clients.Go(func() {
				if a := try(); a.header.Get("Retry-After") != "" {
					seen.Store(door, a.status)
				}
			})
		}
	}
	clients.Wait()
	for door, want := range map[string]any{"json": 429, "sendsms": 503, "status": 429} {
		got, _ := seen.Load(door)
		equal(t, door, got, want)
	}
}
