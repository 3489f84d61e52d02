package ingress_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestSearchShowsMessagesAsTheirOwnPageDoes(t *testing.T) {
	g := start(t)
	id := g.send(submission(`"reference":"order-7",`))
	g.awaitState(id, "delivered")
	page := strings.TrimSpace(g.operate("GET /admin/messages/"+id, "").body)
	contains(t, g.operate("POST /admin/search", `{"query":"order-7"}`).body, `{"messages":[`+page+`],"more":false}`)
	contains(t, g.operate("POST /admin/search", `{"query":"order-8"}`).body, `{"messages":[],"more":false}`)
	isProblem(t, g.operate("POST /admin/search", `{"query":" "}`), http.StatusBadRequest, "invalid", "query")
}

func TestFailingCallbacksAreListedAndReplayed(t *testing.T) {
	g := start(t)
	contains(t, g.operate("GET /admin/callbacks", "").body, `{"hosts":[]}`)
	broken := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(broken.Close)
	g.send(submission(`"callback_url":"` + broken.URL + `/hook?key=1",`))
	until(t, "the failure", func() bool { return len(g.operate("GET /admin/callbacks", "").list("hosts")) == 1 })
	host, list := `{"account":"app","origin":"`+broken.URL+`"`, g.operate("GET /admin/callbacks", "").body
	contains(t, list, host+`,"waiting":1,"oldest":"`)
	contains(t, list, `"last_error":"the host answered 404"`)

	contains(t, g.operate("POST /admin/callbacks/replay", host+"}").body, host+`,"waiting":1}`)
	contains(t, g.operate("GET /admin/ledger", "").body, "replay_callbacks")
	isProblem(t, g.operate("POST /admin/callbacks/replay", `{"account":"app"}`), http.StatusBadRequest, "invalid", "origin")
	isProblem(t, g.operate("POST /admin/callbacks/replay", strings.Replace(host, "app", "other", 1)+"}"), http.StatusNotFound, "not_found", "")
}
