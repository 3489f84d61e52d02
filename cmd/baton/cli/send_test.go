package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

// operated starts a gateway that the environment names. Each message costs 1, so the credit counts them.
func operated(t *testing.T, more string) (a *app.App, accepted func() int) {
	const token, credit = "a-token-for-operating", 10_000
	a = must(app.Start(must(config.Load(write(t, configPath(t), `store: memory
http: {listen: "127.0.0.1:0"}
smpp: {listen: off}
admin: {listen: "127.0.0.1:0", token: `+token+`}
accounts: [{name: app, password: secret, default_sender: Shop, prepaid: true, prices: 1, block: ["9996"]}]
providers: [{name: carrier, simulator: {}}]
routes: [{providers: [carrier]}]
`+more))), app.Options{}))
	t.Cleanup(func() { _ = a.Shutdown() })
	if err := a.AwaitReady(t.Context()); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"URL": a.HTTP, "ACCOUNT": "app", "PASSWORD": "secret", "ADMIN_URL": a.Admin, "ADMIN_TOKEN": token, "STATE": t.TempDir(),
	} {
		t.Setenv("BATON_"+name, value)
	}
	one := must(messages.ParseMoney("1"))
	must(a.Gateway.TopUp(t.Context(), "admin", "app", one.Times(credit), ""))
	return a, func() int { return credit - int(must(a.Gateway.Balance(t.Context(), "app"))/one) }
}

func sendList(t *testing.T, content string, more ...string) result {
	return run("", append([]string{"send", "--csv", write(t, filepath.Join(t.TempDir(), "list.csv"), content)}, more...)...)
}

func wantCount(t *testing.T, got, want int) {
	t.Helper()
	if got != want {
		t.Errorf("the gateway has accepted %d messages, want %d", got, want)
	}
}

func TestSendOne(t *testing.T) {
	_, accepted := operated(t, "")
	send := func(more ...string) result {
		return run("", append([]string{"send", "--to", "+99900000101", "--text", "Hi"}, more...)...)
	}
	send("--wait").want(t, 0, " delivered\n", "")
	send("--wait", "--json", "--key", "k").want(t, 0, `"final": true`, "")
	send("--key", "k").want(t, 0, "queued, 1 part, gsm", "")
	send("--to", "+99960000101").want(t, 1, "", "baton route explains")
	send("--dry-run").want(t, 1, "", "--dry-run needs --csv")
	send("--account", "nobody").want(t, 1, "", "check --account and $BATON_PASSWORD")
	run("", "send").want(t, 1, "", "give --to and --text, or --csv")
	wantCount(t, accepted(), 2)
}

func TestAListIsSentOnceHoweverItIsMended(t *testing.T) {
	_, accepted := operated(t, "")
	const faulty = "to,text\n+99900000001,One\n9.99E+10,Two\n+99960000003,Three\n+99900000001,One\n+99900000001,More\n"
	sendList(t, faulty, "--dry-run").want(t, 1, `{"to":"+99900000001","text":"One"}`, "line 3: the spreadsheet has rounded")
	sendList(t, faulty).want(t, 1, "", "nothing is sent, because of 1 bad row")
	wantCount(t, accepted(), 0)
	sendList(t, faulty, "--skip-bad").want(t, 1, "5 rows: 2 accepted, 1 already sent, 1 refused, 1 bad", "list.csv: line 4: ")

	const mended = "\ufeffText;Phone\r\nThree;99900000003\r\nMore;99900000001\r\nTwo;99900000002\r\nOne;99900000001\r\n"
	sendList(t, mended).want(t, 0, "2 accepted, 2 already sent", "")
	sendList(t, mended, "--json").want(t, 0, `{"line":5,"result":"already_sent"}`, "")
	sendList(t, strings.Replace(mended, "Two", "Two!", 1)).want(t, 1, "", "line 4: this number has had another text")
	wantCount(t, accepted(), 4)
	sendList(t, mended, "--campaign", "again").want(t, 0, "4 accepted", "")
	wantCount(t, accepted(), 8)
}

func numbers(n int) string {
	var list strings.Builder
	for i := range n {
		fmt.Fprintf(&list, "+9990%07d\n", i)
	}
	return list.String()
}

func TestALostAnswerSendsNothingTwice(t *testing.T) {
	a, accepted := operated(t, "")
	gateway := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: a.HTTP})
	gateway.Transport = &http.Transport{DisableKeepAlives: true}
	var requests atomic.Int32
	lossy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			gateway.ServeHTTP(w, r)
			return
		}
		gateway.ServeHTTP(httptest.NewRecorder(), r)
		_, _ = io.WriteString(w, `{"results":[`)
	}))
	defer lossy.Close()
	sendList(t, numbers(560), "--text", "Hi", "--url", lossy.URL, "--patience", "0s").want(t, 1, "500 accepted", "run the same command again")
	sendList(t, "+99900000559,Hello", "--campaign", "Hi").want(t, 1, "", "has had another text")
	sendList(t, "+99911111111\n"+numbers(560), "--text", "Hi").want(t, 0, "1 accepted, 560 already sent", "")
	wantCount(t, accepted(), 561)
}

func TestAListWaitsOutARefusalThatPasses(t *testing.T) {
	_, accepted := operated(t, "lanes: [{name: news, paused: true}]")
	sending := start(t, "send", "--csv", write(t, filepath.Join(t.TempDir(), "list.csv"), numbers(3)), "--text", "Hi", "--lane", "news")
	sending.stderr.await(t, "waiting: ")
	run("", "resume", "lane", "news").want(t, 0, "the lane news is resumed", "")
	sending.stdout.await(t, "3 accepted")
	wantCount(t, accepted(), 3)
}
