package ingress_test

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers/simulator"
)

var adminRequests = []string{"GET /admin/actors", "POST /admin/actors/restart", "GET /admin/messages/x"}

func TestAdminNeedsItsToken(t *testing.T) {
	g := start(t)
	for _, request := range adminRequests {
		for _, given := range []string{"", "Bearer", "Bearer " + token + "x", "Bearer " + token[1:], "Basic " + token, token} {
			isProblem(t, g.do(g.admin, request, `{"path":"/journal"}`, header("Authorization", given)), 401, "unauthorized", "")
		}
		isProblem(t, g.do(g.http, request, "", header("Authorization", "Bearer "+token)), 404, "not_found", "")
	}
	equal(t, "the scheme in lower case", g.do(g.admin, adminRequests[0], "", header("Authorization", "bearer "+token)).status, 200)
}

func TestAdminWithoutTokenServesOnlyProbes(t *testing.T) {
	g := start(t, func(s *settings) { s.token = "" })
	for _, request := range adminRequests {
		a := g.do(g.admin, request, "", header("Authorization", "Bearer "))
		isProblem(t, a, 401, "unauthorized", "")
		contains(t, a.text("detail"), "admin.token is set")
	}
	for _, address := range []string{g.http, g.admin} {
		equal(t, "the probes", []int{g.do(address, "GET /healthz", "").status, g.do(address, "HEAD /readyz", "").status}, []int{200, 200})
	}
}

// actors lists the tree that the admin API shows, by path.
func (g *gateway) actors() map[string]document {
	byPath := map[string]document{}
	for rest := []document{g.operate("GET /admin/actors", "").document}; len(rest) > 0; {
		byPath[rest[0].text("path")], rest = rest[0], slices.Concat(rest[1:], rest[0].list("children"))
	}
	return byPath
}

func (g *gateway) restart(path string) {
	g.t.Helper()
	before := g.actors()[path]["restarts"].(float64)
	equal(g.t, "restarting "+path, g.operate("POST /admin/actors/restart", `{"path":"`+path+`"}`).status, http.StatusAccepted)
	until(g.t, path+" runs again", func() bool {
		now := g.Tree()
		ingress := now.Children[slices.IndexFunc(now.Children, func(n supervision.Node) bool { return n.Path == "/ingress" })].Children
		return slices.ContainsFunc(ingress, func(n supervision.Node) bool {
			return n.Path == path && n.Restarts > int(before) && n.State == "running"
		})
	})
}

func TestListenersRestartOnTheirSockets(t *testing.T) {
	g := start(t)
	for _, path := range []string{"/ingress/admin", "/ingress/http", "/ingress/smpp"} {
		g.restart(path)
		actor := g.actors()[path]
		equal(t, path, []any{actor["kind"], actor["restarts"], actor["last_failure"]}, []any{"ingress", 1.0, "restart requested by an operator"})
	}
	g.send(submission(""))
	g.bind(data.BIND_TRANSMITTER).send(shortMessage())

	isProblem(t, g.operate("POST /admin/actors/restart", `{"path":"/nobody"}`), 404, "not_found", "")
	isProblem(t, g.operate("POST /admin/actors/restart", `{}`), 400, "invalid", "path")
	isProblem(t, g.operate("POST /admin/actors/restart", `{"actor":"/"}`), 400, "invalid", "actor")
}

func TestReadinessNamesListenerThatKeepsFailing(t *testing.T) {
	t.Parallel()
	g := start(t)
	for range 5 {
		g.restart("/ingress/smpp")
	}
	until(t, "the gateway is unready", func() bool { return len(g.Problems()) > 0 })
	for _, address := range []string{g.http, g.admin} {
		a := g.do(address, "GET /readyz", "")
		isProblem(t, a, 503, "not_ready", "")
		contains(t, a.text("detail"), "/ingress/smpp keeps failing")
		equal(t, "liveness", g.do(address, "GET /healthz", "").status, 200)
	}
}

func TestAdminSeesEachAttempt(t *testing.T) {
	g := start(t, func(s *settings) {
		s.Routes[0].Route = route("first", "second")
		s.carrier.OnSubmit = func(s *simulator.Submit) simulator.Verdict {
			if s.SystemID == "first" {
				return simulator.Verdict{Status: data.ESME_RSUBMITFAIL}
			}
			return simulator.Verdict{ID: "c" + strconv.Itoa(int(s.Content.UDH[5])), State: messages.Failed, Code: "042"}
		}
	})
	until(t, "the first provider is tried first", func() bool {
		return g.actors()["/providers/first"].list("children")[0].text("state") == "running"
	})
	id := g.send(`{"from":"Shop","to":"9991","text":"` + strings.Repeat("a", 200) + `"}`)
	g.awaitState(id, "failed")
	view := g.operate("GET /admin/messages/"+id, "")
	attempts := view.list("attempts")
	contains(t, attempts[1].text("receipt"), "stat:UNDELIV err:042")
	delete(attempts[1], "receipt")
	equal(t, "the attempts", attempts, []document{
		{"provider": "first", "outcome": "delegated", "at": attempts[0]["at"], "error_code": "0x00000045"},
		{"provider": "second", "outcome": "failed", "at": attempts[1]["at"], "error_code": "042", "carrier_ids": []any{"c1", "c2"}},
	})
	equal(t, "the account", view.text("account"), "app")
	delete(view.document, "account")
	delete(view.document, "attempts")
	equal(t, "the rest", view.document, g.api("GET /v1/messages/"+id, "").document)
}

func TestLogsHoldNoSecrets(t *testing.T) {
	g := start(t)
	g.awaitState(g.send(submission("")), "delivered")
	g.sendSMS("coding=9")
	g.do(g.admin, "GET /admin/actors", "", header("Authorization", "Bearer "+password))
	g.bind(data.BIND_TRANSCEIVER).send(shortMessage())
	g.dial().login(data.BIND_TRANSCEIVER, password, "app")
	g.dial().login(data.BIND_TRANSCEIVER, "app", password+"x")
	log := g.log.String()
	contains(t, log, "bind refused: no such account")
	contains(t, log, "bind refused: wrong password")
	for _, secret := range []string{password, token, recipient, "hello"} {
		if strings.Contains(log, secret) {
			t.Errorf("%q is in the log:\n%s", secret, log)
		}
	}
}
