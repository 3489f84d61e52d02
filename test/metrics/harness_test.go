// Package metrics_test looks at a whole gateway through the operator's instruments.
package metrics_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	full, read, scraper = "the-token-of-the-night-shift", "the-token-that-only-reads", "the-token-of-the-scraper"
	carrierPassword     = "hush-pw"
)

const configuration = `store: memory
http: {listen: %[1]q}
smpp: {listen: %[1]q}
admin:
  listen: %[1]q
  tokens: [{name: night, token: %[2]s, scope: full}, {name: desk, token: %[3]s, scope: read}, {name: scraper, token: %[4]s, scope: metrics}]
callbacks: {allow: [127.0.0.1/32]}
accounts: [{name: app, password: %[5]s}, {name: broke, password: %[5]s, prepaid: true, prices: {default: 0.05}}]
providers:
  - {name: carrier, tps: 500, smpp: {address: %[6]q, system_id: gw, password: %[7]s}}
  - {name: locked, smpp: {address: %[6]q, system_id: gw, password: stale-pw}}
routes: [{match: {to_prefix: ["9991"]}, providers: [carrier]}, {match: {to_prefix: ["9992"]}, providers: [locked]}]
rabbitmq: {url: "amqp://gw:pw@%[8]s"}
`

type gateway struct {
	*app.App
	t      *testing.T
	client http.Client
}

// start runs a gateway with one provider that works, one whose password the carrier refuses, and a relay that has no broker.
func start(t *testing.T) *gateway {
	carrier := stage.StartCarrier(t, simulator.Options{SystemID: "gw", Password: carrierPassword})
	source := fmt.Sprintf(configuration, stage.AnyPort, full, read, scraper, stage.Password, carrier.Addr(), carrierPassword, stage.StableAddress())
	c, err := config.Load(stage.WriteFile(t, "baton.yaml", []byte(source)))
	stage.Check(t, err)
	a, err := app.Start(c, app.Options{Version: "v-test"})
	stage.Check(t, err)
	g := &gateway{App: a, t: t, client: http.Client{Transport: new(http.Transport), Timeout: stage.Patience}}
	t.Cleanup(func() {
		g.client.CloseIdleConnections()
		stage.Check(t, a.Shutdown())
	})
	stage.Check(t, a.AwaitReady(stage.Patient(t)))
	return g
}

func (g *gateway) do(address, request, body string, status int, prepare func(*http.Request)) string {
	g.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequest(method, "http://"+address+path, strings.NewReader(body))
	stage.Check(g.t, err)
	prepare(r)
	response, err := g.client.Do(r)
	stage.Check(g.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if stage.Check(g.t, err); response.StatusCode != status {
		g.t.Fatalf("%s %s: %d, want %d: %s", request, body, response.StatusCode, status, answer)
	}
	return string(answer)
}

// admin makes a request such as "GET /metrics", which must get the status.
func (g *gateway) admin(token, request, body string, status int) string {
	g.t.Helper()
	return g.do(g.Admin, request, body, status, func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token) })
}

// send takes the fields beside from and text.
func (g *gateway) send(account, fields string, status int, idempotencyKey ...string) {
	g.t.Helper()
	g.do(g.HTTP, "POST /v1/messages", `{"from":"Shop","text":"`+stage.Plain+`",`+fields+`}`, status, func(r *http.Request) {
		r.SetBasicAuth(account, stage.Password)
		r.Header["Idempotency-Key"] = idempotencyKey
	})
}

func get[T any](g *gateway, path string) (answer T) {
	g.t.Helper()
	stage.Check(g.t, json.Unmarshal([]byte(g.admin(read, "GET "+path, "", http.StatusOK)), &answer))
	return answer
}

// await waits until an answer holds all the texts, and returns it.
func (g *gateway) await(path string, texts ...string) (answer string) {
	g.t.Helper()
	stage.Eventually(g.t, func() error {
		answer = g.admin(read, "GET "+path, "", http.StatusOK)
		for _, text := range texts {
			if !strings.Contains(answer, text) {
				return fmt.Errorf("%s lacks %s:\n%s", path, text, answer)
			}
		}
		return nil
	})
	return answer
}
