package ingress_test

import (
	"net/http"
	"testing"
	"time"
)

func TestAnOperatorCancelsOneMessageOrABacklog(t *testing.T) {
	g := start(t)
	later := submission(`"send_at":"` + time.Now().Add(time.Hour).Format(time.RFC3339) + `",`)
	sent := g.send(submission(""))
	g.awaitState(sent, "delivered")
	one, rest := g.send(later), []string{g.send(later), g.send(later)}

	for _, request := range []string{"DELETE /admin/messages/" + one, "POST /admin/backlog/cancel", "GET /admin/observers"} {
		isProblem(t, g.do(g.admin, request, `{"account":"app"}`, as("app")), http.StatusUnauthorized, "unauthorized", "")
	}
	for range 2 {
		equal(t, "the message", g.operate("DELETE /admin/messages/"+one, "").text("state"), "cancelled")
	}
	isProblem(t, g.operate("DELETE /admin/messages/"+sent, ""), http.StatusConflict, "too_late", "")
	isProblem(t, g.operate("DELETE /admin/messages/x", ""), http.StatusNotFound, "not_found", "")

	for body, field := range map[string]string{
		`{}`: "account", `{"account":"","lane":"default"}`: "account", `{"account":"app","lane":""}`: "lane", `{"account":"app","lanes":"x"}`: "lanes",
	} {
		equal(t, body, g.operate("POST /admin/backlog/cancel", body).text("field"), field)
	}
	equal(t, "another lane", g.operate("POST /admin/backlog/cancel", `{"lane":"ads"}`).document, document{"cancelled": 0.0, "too_late": 0.0})
	equal(t, "the account", g.operate("POST /admin/backlog/cancel", `{"account":"app"}`).document, document{"cancelled": 2.0, "too_late": 0.0})
	for _, id := range rest {
		g.awaitState(id, "cancelled")
	}
	equal(t, "observers", g.operate("GET /admin/observers", "").document, document{"observers": []any{}})
}
