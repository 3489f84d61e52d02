package openapi_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
	"time"

	"github.com/baton/baton/actors/observer"
	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

var (
	filled = regexp.MustCompile(`\{(\w+)=([^}]*)\}`)
	anID   = regexp.MustCompile(`"id":"([^"]+)"`)

	// foreign routes are Kannel's, the providers' webhooks, the console and Go's profiles.
	foreign = regexp.MustCompile(`^(/cgi-bin/.*|/sendsms|/status(\.\w+)?|/providers/\*|/|/console/\*|/debug/pprof/\*)$`)
)

const configuration = `http: {listen: "127.0.0.1:0"}
smpp: {listen: off}
admin: {listen: "127.0.0.1:0", token: a-token-for-the-tests}
kannel: {status_password: a-password}
retention: {keep_text: true}
accounts:
  - {name: app, password: secret, prepaid: true, prices: 0.05, opt_out: true, tags: [a], callbacks: {allow: 127.0.0.1},
     inbound: {numbers: "55501", stream_only: true}}
providers: [{name: carrier, costs: 0.01, smpp: {address: %q, system_id: gw}}]
routes: [{name: other, match: {to_prefix: "9998"}, providers: [carrier]}, {name: all, providers: [carrier]}]
`

func TestEveryOperationAnswersAsDescribed(t *testing.T) {
	carrier := stage.StartCarrier(t, simulator.Options{StrayReceipts: true})
	path := stage.WriteFile(t, "baton.yaml", fmt.Appendf(nil, configuration, carrier.Addr()))
	load := func() (config.Config, error) { return config.Load(path) }
	a := must(app.Start(must(load()), app.Options{Load: load, Observers: map[string]observer.Observer{"idle": func(observer.Transition) {}}}))
	defer func() { stage.Check(t, a.Shutdown()) }()
	stage.Check(t, a.AwaitReady(stage.Patient(t)))
	failing := httptest.NewServer(http.NotFoundHandler())
	defer failing.Close()

	client := newContract(t, a.HTTP, "Basic "+base64.StdEncoding.EncodeToString([]byte("app:secret")))
	operator := newContract(t, a.Admin, "Bearer a-token-for-the-tests")
	operator.call("POST /admin/accounts/{name=app}/credit", `{"amount":"10"}`, "10.00")
	operator.call("POST /admin/trace", `{"provider":"carrier","seconds":600}`, "")
	id := useAsClient(client, failing.URL)
	for _, to := range []string{"55501", "55502"} {
		stage.Check(t, carrier.SendInbound(simulator.Inbound{From: must(messages.ParseRecipient("+99900000101")), To: must(messages.ParseRecipient(to)), Text: "Thanks"}))
	}
	client.call("GET /v1/events?after=0&limit=10", "", `"inbound"`)
	watch(operator, id)
	operate(operator, failing.URL)
	for _, c := range []*contract{client, operator} {
		for _, route := range []string{"GET /healthz", "HEAD /healthz", "GET /readyz", "HEAD /readyz", "GET /openapi.json"} {
			c.call(route, "", "")
		}
		c.finish()
	}

	const accepted = `{"id":"01a2f0c4-6b1e-7d52-9c1f-3e8a5d7b2044","state":"queued","parts":1,"encoding":"gsm"%s}`
	for more, valid := range map[string]bool{"": true, `,"extra":1`: false} {
		if err := client.conforms(fmt.Appendf(nil, `{"results":[`+accepted+`]}`, more), "components", "schemas", "BatchResults"); (err == nil) != valid {
			t.Errorf("with %q: %v", more, err)
		}
	}
}

const (
	message = `{"from":"Shop","to":"+99900000101","text":"Hi","reference":"r"`
	later   = message + `,"send_at":"%s"}`
)

func idIn(answer []byte) string { return string(anID.FindSubmatch(answer)[1]) }

func useAsClient(c *contract, callback string) (id string) {
	id = idIn(c.call("POST /v1/messages", message+`,"callback_url":"`+callback+`","encoding":"ucs2","flash":true,"class":0,
		"tlvs":[{"tag":5120,"value":"0a"}],"lane":"default","replace_key":"k","priority":0,"validity":"1h"}`, "queued"))
	c.call("GET /v1/messages/{id="+id+"}", "", "delivered")
	c.call("DELETE /v1/messages/{id="+id+"}", "", "too_late")
	c.call("POST /v1/messages/batch", `{"messages":[{"from":"Shop","to":"+99900000102","data":"00","udh":"020100"},{"to":"x"}]}`, "invalid")
	c.call("DELETE /v1/messages/{id="+idIn(c.call("POST /v1/messages", scheduled(), "queued"))+"}", "", "cancelled")
	c.call("GET /v1/balance", "", "balance")
	c.call("POST /v1/ws/tickets", "", "ticket")

	plain := c.header.Clone()
	defer func() { c.header = plain }()
	for name, value := range map[string]string{
		"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13",
		"Sec-WebSocket-Key": base64.StdEncoding.EncodeToString(make([]byte, 16)), "Sec-WebSocket-Protocol": "baton.v1.json",
	} {
		c.header.Set(name, value)
	}
	c.call("GET /v1/ws", "", "")
	return id
}

func watch(c *contract, id string) {
	for route, want := range map[string]string{
		"whoami": "scope", "stats": "seconds", "providers": "last_error", "lanes": "paused", "actors?children=2": "more_children",
		"cluster": "self", "presence": "via", "websockets": "depth", "observers": "idle", "trust": "scores", "trace?after=0": "submit_sm",
		"messages/{id=" + id + "}": "carrier_ids", "receipts/unmatched?limit=5": "carrier_id", "inbound/unclaimed": "Thanks",
		"callbacks": "next_try", "accounts": "balance", "accounts/{name=app}/credit": "balance",
		"ledger?from=yesterday&tz=UTC": id, "billing?format=csv&account=app": id, "usage?by=account": "app", "ledger/verify": "first_block",
	} {
		c.call("GET /admin/"+route, "", want)
	}
	c.call("GET /metrics", "", "baton_")
}

func operate(c *contract, origin string) {
	const numbers = `{"numbers":["+99900000109"]}`
	c.call("POST /admin/route", `{"account":"app","message":`+message+`}}`, "misses")
	c.call("DELETE /admin/messages/{id="+idIn(c.call("POST /admin/messages", `{"message":`+scheduled()+`}`, "queued"))+"}", "", "cancelled")
	c.call("POST /admin/search", `{"query":"+99900000101"}`, "attempts")
	c.call("POST /admin/backlog/cancel", `{"account":"app","lane":"default"}`, "too_late")
	c.call("POST /admin/callbacks/replay", `{"account":"app","origin":"`+origin+`"}`, "waiting")
	c.call("POST /admin/accounts/{name=app}/opt-outs", numbers, "")
	c.call("GET /admin/accounts/{name=app}/opt-outs?after=1", "", "since")
	c.call("POST /admin/accounts/{name=app}/opt-ins", numbers, "")
	c.call("POST /admin/ledger/verify", string(c.call("GET /admin/ledger/checkpoint", "", "hash")), "checkpoint_block")
	for _, verb := range []string{"pause", "resume"} {
		c.call("POST /admin/lanes/{name=default}/"+verb, "", "paused")
		c.call("POST /admin/route", `{"message":`+message+`}}`, "admitted")
		c.call("POST /admin/providers/{name=carrier}/"+verb, "", "paused")
	}
	c.call("POST /admin/erase", `{"number":"+99900000101"}`, "remaining")
	c.call("POST /admin/backup", "", "")
	c.call("DELETE /admin/trace", "", "")
	c.call("POST /admin/reload", "", "need_restart")
	c.call("POST /admin/actors/restart", `{"path":"/providers/carrier"}`, "path")
}

func scheduled() string { return fmt.Sprintf(later, time.Now().Add(time.Hour).Format(time.RFC3339)) }
