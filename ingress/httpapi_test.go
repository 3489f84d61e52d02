package ingress_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers/simulator"
)

func TestMessageIsSentReportedAndLookedUp(t *testing.T) {
	g := start(t)
	url, calls := hook(t)
	a := g.api("POST /v1/messages", submission(`"reference":"order-1","callback_url":"`+url+`/done",`))
	id := a.text("id")
	equal(t, "the answer", a.document, document{"id": id, "state": "queued", "parts": 1.0, "encoding": "gsm"})
	equal(t, "its status and Location", []any{a.status, a.header.Get("Location")}, []any{202, "/v1/messages/" + id})

	s := next(t, g.submits)
	equal(t, "the addresses", []messages.Address{s.From, s.To}, []messages.Address{{Value: "Shop", TON: 5}, {Value: recipient, TON: 1, NPI: 1}})
	equal(t, "the text", string(s.Content.Data), "hello")
	contains(t, next(t, calls)[1], `"id":"`+id+`","state":"delivered"`)

	view := g.awaitState(id, "delivered")
	history := view.list("history")
	equal(t, "the history", column(history, "state"), []string{"queued", "sent", "delivered"})
	for _, varying := range []string{"history", "expires_at", "error_code"} {
		delete(view.document, varying)
	}
	equal(t, "the look-up, with no text and no provider", view.document, document{
		"id": id, "state": "delivered", "final": true, "from": "Shop", "to": "+" + recipient, "parts": 1.0, "encoding": "gsm", "lane": "default", "priority": 0.0,
		"reference": "order-1", "accepted_at": history[0]["at"], "updated_at": history[2]["at"],
	})
}

func TestLookUpShowsContentWhileItIsKept(t *testing.T) {
	g := start(t, answering(simulator.Verdict{NoReceipt: true}))
	long := strings.Repeat("λx я", 20)
	view := g.awaitState(g.send(`{"from":"Shop","to":"9991","text":"`+long+`"}`), "sent")
	equal(t, "a text", []any{view.text("text"), view.text("encoding"), view.document["parts"], view.document["final"]}, []any{long, "ucs2", 2.0, false})

	view = g.awaitState(g.send(`{"from":"Shop","to":"9991","data":"00FF","udh":"020100"}`), "sent")
	equal(t, "binary data", []string{view.text("text"), view.text("data"), view.text("udh")}, []string{"", "00ff", "020100"})
}

func TestOptionalFieldsTakeEffect(t *testing.T) {
	g := start(t)
	id := g.send(`{"from":"999000","to":"9991","data":"00ff10","udh":"0605040b8423f0","priority":3,"validity":"10m",
		"tlvs":[{"tag":5121,"value":"aa"},{"tag":5120,"value":""},{"tag":5121,"value":"bb"}]}`)
	s := next(t, g.submits)
	equal(t, "the content", fmt.Sprintf("%d %x %x %x", s.Content.DataCoding, s.Content.UDH, s.Content.Data, s.Content.TLVs),
		"4 0605040b8423f0 00ff10 14010001aa1400000014010001bb")
	near(t, "the validity", s.Validity.After, 10*time.Minute)
	equal(t, "the priority", must(g.Message(t.Context(), must(messages.ParseSourceID(id)))).Priority, 3)

	at := time.Now().Add(time.Hour).Truncate(time.Second)
	view := g.awaitState(g.send(submission(`"validity":"1h","send_at":"`+at.In(time.FixedZone("", 7200)).Format(time.RFC3339)+`",`)), "queued")
	equal(t, "the times", []string{view.text("send_at"), view.text("expires_at")},
		[]string{at.UTC().Format(time.RFC3339), at.Add(time.Hour).UTC().Format(time.RFC3339)})
	g.sentNothing()
	g.awaitState(g.send(submission(`"send_at":"0001-01-01T00:00:00Z",`)), "delivered")
}

var badSubmissions = []struct{ body, field, detail string }{
	{`[]`, "", "object"},
	{`null`, "from", "required"},
	{`{"from":"Shop","text":"a"}`, "to", "required"},
	{`{"from":"Shop","to":"9991"}`, "text", "required"},
	{`{"from":"A name that is too long","to":"9991","text":"a"}`, "from", "11"},
	{`{"from":"Shop","to":"nobody","text":"a"}`, "to", "digits"},
	{`{"from":"Shop","to":9991,"text":"a"}`, "to", "must be a string"},
	{`{"from":"Shop","to":"9991","text":"` + "\xff" + `"}`, "text", "UTF-8"},
	{`{"from":"Shop","to":"9991","text":"\ud83d, half a pair"}`, "text", "surrogate"},
	{`{"from":"Shop","to":"9991","text":"` + strings.Repeat("a", 1531) + `"}`, "text", "10 parts"},
	{`{"from":"Shop","to":"9991","data":"` + strings.Repeat("aa", 1341) + `"}`, "data", "10 parts"},
	{`{"from":"Shop","to":"9991","data":"abc"}`, "data", "hexadecimal"},
	{submission(`"data":"00",`), "data", "with text"},
	{submission(`"text":"twice",`), "text", "repeated"},
	{submission(`"Text":"a",`), "Text", "not a known field"},
	{submission(`"` + strings.Repeat("n", 5000) + `":1,`), strings.Repeat("n", 79), "not a known field"},
	{submission(`"udh":"zz",`), "udh", "hexadecimal"},
	{submission(`"udh":"0500",`), "udh", "length octet"},
	{submission(`"priority":256,`), "priority", "0 to 3"},
	{submission(`"priority":-1,`), "priority", "0 to 3"},
	{submission(`"priority":1.5,`), "priority", "whole number"},
	{submission(`"priority":"1",`), "priority", "whole number"},
	{submission(`"validity":"0s",`), "validity", "at least 1s"},
	{submission(`"validity":"2 days",`), "validity", "duration"},
	{submission(`"validity":"721h",`), "validity", "30 days"},
	{submission(`"send_at":"tomorrow",`), "send_at", "RFC 3339"},
	{submission(`"send_at":"9999-01-01T00:00:00Z",`), "send_at", "a year"},
	{submission(`"reference":"` + strings.Repeat("r", 257) + `",`), "reference", "256"},
	{submission(`"callback_url":"nowhere",`), "callback_url", "http"},
	{submission(`"tlvs":{},`), "tlvs", "an array"},
	{submission(`"tlvs":[1],`), "tlvs.0", "an object"},
	{submission(`"tlvs":[{"tag":1},{"value":"00"}],`), "tlvs.1.tag", "1 to 65535"},
	{submission(`"tlvs":[{"tag":65536}],`), "tlvs.0.tag", "1 to 65535"},
	{submission(`"tlvs":[{"tag":1060,"value":"00"}],`), "tlvs.0.tag", "message_payload"},
	{submission(`"tlvs":[{"tag":1,"value":"x"}],`), "tlvs.0.value", "hexadecimal"},
	{submission(`"tlvs":[{"tag":1,"length":1}],`), "tlvs.0.length", "not a known field"},
	{submission(`"tlvs":[` + strings.Repeat(`{"tag":1},`, 32) + `{"tag":1}],`), "tlvs", "at most 32"},
	{submission(`"tlvs":[{"tag":1,"value":"` + strings.Repeat("00", 2045) + `"}],`), "tlvs", "2048"},
}

func TestBadSubmissionNamesItsField(t *testing.T) {
	g := start(t)
	for _, bad := range badSubmissions {
		a := g.api("POST /v1/messages", bad.body)
		isProblem(t, a, 400, "invalid", bad.field)
		contains(t, a.text("detail"), bad.detail)
	}
	for body, detail := range map[string]string{``: "ends too early", `{`: "ends too early", `{}{}`: "at byte 2", `from=Shop`: "malformed"} {
		a := g.api("POST /v1/messages", body)
		isProblem(t, a, 400, "invalid", "")
		contains(t, a.text("detail"), detail)
	}
	contains(t, g.api("POST /v1/messages", submission(`"reference":`+strings.Repeat("[", 100_000))).text("detail"), "max depth")
	isProblem(t, g.api("POST /v1/messages", submission(strings.Repeat(" ", 256<<10))), 413, "too_large", "")
	isProblem(t, g.api("POST /v1/messages", `{"from":"Shop","to":"0","text":"a"}`), 422, "no_route", "")
	g.sentNothing()
}

func TestCallbackToPrivateAddressNeedsAllowing(t *testing.T) {
	g := start(t)
	url, _ := hook(t)
	a := g.api("POST /v1/messages", submission(`"callback_url":"`+url+`",`), as("other"))
	isProblem(t, a, 400, "invalid", "callback_url")
	contains(t, a.text("detail"), "callbacks.allow")
}

func batchOf(items ...string) string { return `{"messages":[` + strings.Join(items, ",") + `]}` }

func TestBadItemOfBatchFailsAlone(t *testing.T) {
	g := start(t)
	items, fields := []string{submission("")}, []string{""}
	for _, bad := range badSubmissions {
		items, fields = append(items, bad.body), append(fields, bad.field)
	}
	a := g.api("POST /v1/messages/batch", batchOf(append(items, submission(strings.Repeat(" ", 256<<10)), submission(""))...))
	results := a.list("results")
	equal(t, "the status", a.status, http.StatusOK)
	equal(t, "the fields at fault", column(results, "field"), append(fields, "", ""))
	for _, r := range results[1 : len(results)-1] {
		equal(t, "a bad item's code", r.text("code"), "invalid")
	}
	g.awaitState(results[0].text("id"), "delivered")
	g.awaitState(results[len(results)-1].text("id"), "delivered")
	equal(t, "submits", g.carrier.Counters().Submits, 2)
}

func TestBatchIsBounded(t *testing.T) {
	g := start(t)
	one := submission("")
	many := func(n int) string { return batchOf(strings.Repeat(one+",", n-1) + one) }
	for _, body := range []string{`{}`, batchOf(), many(1001), `{"messages":{}}`, `{"messages":[],"messages":[` + one + `]}`} {
		isProblem(t, g.api("POST /v1/messages/batch", body), 400, "invalid", "messages")
	}
	isProblem(t, g.api("POST /v1/messages/batch", `{"messages":[`+one+`],"more":1}`), 400, "invalid", "more")
	isProblem(t, g.api("POST /v1/messages/batch", batchOf(one, `{"to":}`)), 400, "invalid", "messages.1")
	g.sentNothing()

	ids := map[string]bool{}
	for _, id := range column(g.api("POST /v1/messages/batch", many(1000)).list("results"), "id") {
		ids[id] = true
	}
	equal(t, "distinct ids", len(ids), 1000)
}

func TestIdempotencyKey(t *testing.T) {
	g := start(t)
	key := header("Idempotency-Key", "k")
	id := g.send(submission(""), key)
	equal(t, "a repeat, laid out differently", g.send(submission(" "), key), id)
	isProblem(t, g.api("POST /v1/messages", submission(`"priority":1,`), key), 422, "idempotency_key_reused", "")
	if g.send(submission(""), key, as("other")) == id {
		t.Error("two accounts share a key")
	}

	batch, key := batchOf(submission(""), `{}`, submission("")), header("Idempotency-Key", strings.Repeat("k", 255))
	first := g.api("POST /v1/messages/batch", batch, key)
	equal(t, "a repeated batch", g.api("POST /v1/messages/batch", batch, key).body, first.body)
	isProblem(t, g.api("POST /v1/messages/batch", batchOf(submission("")), key), 422, "idempotency_key_reused", "")

	for _, bad := range [][]string{{""}, {"a", "b"}, {"é"}, {strings.Repeat("k", 256)}} {
		isProblem(t, g.api("POST /v1/messages", submission(""), header("Idempotency-Key", bad...)), 400, "invalid", "Idempotency-Key")
	}
	for range 4 {
		next(t, g.submits)
	}
	g.sentNothing()
}

func TestAccountSeesOnlyItsOwn(t *testing.T) {
	g := start(t)
	id := g.send(submission(""))
	g.awaitState(id, "delivered")
	unknown := g.api("GET /v1/messages/0190a000-0000-7000-8000-000000000000", "")
	isProblem(t, unknown, 404, "not_found", "")
	equal(t, "another account's message", g.api("GET /v1/messages/"+id, "", as("other")).body, unknown.body)
	equal(t, "a malformed id", g.api("GET /v1/messages/x", "").body, unknown.body)
	equal(t, "another account's events", g.api("GET /v1/events", "", as("other")).body, `{"events":[],"next":"0"}`+"\n")

	wrong := func(r *http.Request) { r.SetBasicAuth("app", "guess") }
	for _, request := range []string{"POST /v1/messages", "POST /v1/messages/batch", "GET /v1/messages/" + id, "GET /v1/events"} {
		for _, login := range []option{wrong, as("nobody"), header("Authorization")} {
			a := g.api(request, submission(""), login)
			isProblem(t, a, 401, "unauthorized", "")
			contains(t, a.header.Get("WWW-Authenticate"), "Basic")
		}
	}
}

func TestEventsArePagedByCursor(t *testing.T) {
	g := start(t)
	var ids []string
	for range 3 {
		ids = append(ids, g.awaitState(g.send(submission("")), "delivered").text("id"))
	}
	first := g.api("GET /v1/events?limit=2", "")
	second := g.api("GET /v1/events?after="+first.text("next"), "")
	third := g.api("GET /v1/events?after="+second.text("next"), "")
	equal(t, "the pages", [][]string{column(first.list("events"), "id"), column(second.list("events"), "id")}, [][]string{ids[:2], ids[2:]})
	equal(t, "the end", third.document, document{"events": []any{}, "next": second.list("events")[0]["cursor"]})

	isProblem(t, g.api("GET /v1/events?after=1", ""), 410, "cursor_gone", "")
	for query, field := range map[string]string{"after=x": "after", "after=-1": "after", "after=%zz": "", "limit=0": "limit", "limit=1001": "limit"} {
		isProblem(t, g.api("GET /v1/events?"+query, ""), 400, "invalid", field)
	}
}

func TestFullGatewayAsksForRetry(t *testing.T) {
	g := start(t, roomFor(1))
	g.send(submission(""))
	a := g.api("POST /v1/messages", submission(""))
	isProblem(t, a, 503, "queue_full", "")
	equal(t, "Retry-After", a.header.Get("Retry-After"), "1")

	g.carrier.Answer(next(t, g.submits), simulator.Verdict{})
	until(t, "there is room again", func() bool { return g.api("POST /v1/messages", submission("")).status == http.StatusAccepted })
}

func TestShutdownAnswersRequestInFlight(t *testing.T) {
	g := start(t)
	waiting, resume := g.store.stall(t)
	ids, down := make(chan string), make(chan struct{})
	go func() { ids <- g.send(submission("")) }()
	next(t, waiting)
	go func() { g.shutdown(); close(down) }()
	until(t, "the gateway is leaving", func() bool { return len(g.Problems()) > 0 })
	resume()
	must(messages.ParseSourceID(next(t, ids)))
	next(t, down)
}

func TestFilterRefusesInEachProtocol(t *testing.T) {
	g := start(t, func(s *settings) {
		s.Filters = append(s.Filters, func(*messages.Request) *messages.Refusal { return &messages.Refusal{Code: "quiet_hours"} })
	})
	isProblem(t, g.api("POST /v1/messages", submission("")), 403, "quiet_hours", "")
	replied(t, "sendsms", g.sendSMS(""), 403, "Not routable. Do not try again.")
	equal(t, "submit_sm", g.bind(data.BIND_TRANSMITTER).call(data.SUBMIT_SM, shortMessage()).Status, data.ESME_RSUBMITFAIL)
}
