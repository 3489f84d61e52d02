package cli_test

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	publicURL = "https://gateway.invalid"
	handset   = "99900000001"
)

var longText = strings.Repeat("Привет & \"мир\" +1 ", 9) // three parts

// trial is a gateway that runs a preset, with a stand-in for the provider.
type trial struct {
	*testing.T
	server
	standIn              *httptest.Server
	took                 chan taken
	base, login, inbound string
	cursor               string
}

func tryPreset(t *testing.T, name, origin string, standIn func(chan<- taken) http.Handler, variables ...string) *trial {
	path, g := configPath(t), &trial{T: t, took: make(chan taken, 8)}
	steps := run("", "init", "--config", path, "--provider", name)
	for variable, value := range map[string]string{variables[0]: login, variables[1]: password, "BATON_PUBLIC_URL": publicURL} {
		steps.want(t, 0, variable, "")
		t.Setenv(variable, value)
	}
	run("", "check", "--config", path).want(t, 0, "is valid", "")

	g.standIn = httptest.NewServer(standIn(g.took))
	t.Cleanup(func() { g.standIn.Close() })
	file := string(must(os.ReadFile(path)))
	if !strings.Contains(file, `url: "`+origin+"/") {
		t.Fatalf("the stand-in cannot take the place of %s in:\n%s", origin, file)
	}
	file = regexp.MustCompile(`listen: ".*"`).ReplaceAllString(file, `listen: "`+anyPort+`"`)
	file = strings.NewReplacer(origin, g.standIn.URL, "  - name: app\n", "  - name: app\n    inbound: {stream_only: true}\n").Replace(file)
	g.server = start(t, "serve", "--config", write(t, path, file+"store: memory\nlog: {level: debug}\n"))
	g.base = "http://" + g.stderr.listener(t, "http")
	g.login = regexp.MustCompile(`curl -u (\S+)`).FindStringSubmatch(steps.stdout)[1]
	g.inbound = publicURL + regexp.MustCompile(`\$BATON_PUBLIC_URL(\S+)`).FindStringSubmatch(steps.stdout)[1]
	t.Cleanup(func() {
		token := must(url.Parse(g.inbound)).Query().Get("token")
		for _, private := range []string{login, "p&ss", token, handset, "Привет"} {
			if strings.Contains(g.stderr.String(), private) {
				t.Errorf("the log holds %s:\n%s", private, g.stderr)
			}
		}
	})
	return g
}

// do stands for the proxy in front of the gateway too.
func (g *trial) do(method, target, contentType, body string) string {
	g.Helper()
	path, ok := strings.CutPrefix(target, publicURL+"/")
	if !ok {
		g.Fatalf("%s is not the gateway's", target)
	}
	r := must(http.NewRequestWithContext(g.Context(), method, g.base+"/"+path, strings.NewReader(body)))
	r.Close = true
	if r.Header.Set("Content-Type", contentType); strings.HasPrefix(path, "v1/") {
		user, pass, _ := strings.Cut(g.login, ":")
		r.SetBasicAuth(user, pass)
	}
	answer, err := http.DefaultClient.Do(r)
	if err != nil {
		g.Fatal(err)
	}
	defer answer.Body.Close()
	said := string(must(io.ReadAll(answer.Body)))
	if answer.StatusCode/100 != 2 {
		g.Fatalf("%s %s: %s %s", method, path, answer.Status, said)
	}
	return said
}

func (g *trial) postForm(target string, form url.Values) string {
	return g.do(http.MethodPost, target, "application/x-www-form-urlencoded", form.Encode())
}

func (g *trial) postJSON(target string, body object) {
	g.do(http.MethodPost, target, "application/json", string(must(json.Marshal(body))))
}

func (g *trial) send(to, text string) {
	g.postJSON(publicURL+"/v1/messages", object{"from": "Baton", "to": "+" + to, "text": text})
}

func (g *trial) taken() (took taken) {
	g.Helper()
	select {
	case took = <-g.took:
	case <-time.After(patience):
		g.Fatalf("the provider took nothing:\n%s", g.stderr)
	}
	return took
}

type event struct {
	Type, State, From, Text string
	Code                    string `json:"error_code"`
}

func (g *trial) wantEvent(want event) {
	g.Helper()
	var page struct {
		Events []struct {
			event
			Cursor string
		}
	}
	for deadline := time.Now().Add(patience); len(page.Events) == 0 && time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if err := json.Unmarshal([]byte(g.do(http.MethodGet, publicURL+"/v1/events?limit=1"+g.cursor, "", "")), &page); err != nil {
			g.Fatal(err)
		}
	}
	if len(page.Events) != 1 || page.Events[0].event != want {
		g.Fatalf("got %+v, want %+v\n%s", page.Events, want, g.stderr)
	}
	g.cursor = "&after=" + page.Events[0].Cursor
}

func tryTwilio(t *testing.T) *trial {
	return tryPreset(t, "twilio", "https://api.twilio.com", twilio, "TWILIO_ACCOUNT_SID", "TWILIO_AUTH_TOKEN")
}

func (g *trial) twilioStatus(took taken, status, code string) {
	g.postForm(took.form.Get("StatusCallback"), url.Values{
		"MessageSid": took.ids, "MessageStatus": {status}, "ErrorCode": {code}, "To": took.form["To"], "From": took.form["From"],
	})
}

func TestTwilioPreset(t *testing.T) {
	g := tryTwilio(t)
	for _, c := range []struct{ status, code, state string }{{"delivered", "", "delivered"}, {"undelivered", "30003", "failed"}} {
		g.send(handset, longText)
		took := g.taken()
		if got := took.form.Get("Body"); got != longText {
			t.Errorf("sent %q", got)
		}
		g.twilioStatus(took, "sent", "")
		g.twilioStatus(took, c.status, c.code)
		g.wantEvent(event{Type: "receipt", From: "Baton", State: c.state, Code: c.code})
	}
	g.send(barredNumber, "hello")
	g.wantEvent(event{Type: "receipt", From: "Baton", State: "rejected", Code: "21610"})

	if reply := g.postForm(g.inbound, url.Values{"From": {"+" + handset}, "To": {"+99900000002"}, "Body": {longText}}); reply != "<Response/>" {
		t.Errorf("replied %q", reply)
	}
	g.wantEvent(event{Type: "inbound", From: "+" + handset, Text: longText})
}

func TestVonagePreset(t *testing.T) {
	g := tryPreset(t, "vonage", "https://rest.nexmo.com", vonage, "VONAGE_API_KEY", "VONAGE_API_SECRET")
	for _, c := range []struct {
		text        string
		statuses    []string
		state, code string
	}{
		{"hello", []string{"delivered"}, "delivered", ""},
		{longText, []string{"delivered", "delivered", "delivered"}, "delivered", ""},
		{strings.Repeat("a", 200), []string{"delivered", "failed"}, "failed", "6"},
	} {
		g.send(handset, c.text)
		took := g.taken()
		if took.form.Get("text") != c.text || len(took.ids) != len(c.statuses) {
			t.Fatalf("sent %+v", took)
		}
		for i, status := range c.statuses {
			code := map[string]string{"delivered": "0", "failed": "6"}[status]
			receipt := url.Values{"messageId": {took.ids[i]}, "status": {status}, "err-code": {code}, "msisdn": {handset}, "to": {"Baton"}}
			g.do(http.MethodGet, took.form.Get("callback")+"&"+receipt.Encode(), "", "")
		}
		g.wantEvent(event{Type: "receipt", From: "Baton", State: c.state, Code: c.code})
	}
	g.send(barredNumber, "hello")
	g.wantEvent(event{Type: "receipt", From: "Baton", State: "rejected", Code: "7"})

	for i, text := range []string{"мир", "Hello, "} {
		g.postJSON(g.inbound, object{
			"msisdn": handset, "to": "99900000002", "text": text, "concat": "true", "concat-ref": "41", "concat-total": "2", "concat-part": strconv.Itoa(2 - i),
		})
	}
	g.wantEvent(event{Type: "inbound", From: handset, Text: "Hello, мир"})
}

func TestMessagesOutlastAProvidersOutage(t *testing.T) {
	g := tryTwilio(t)
	g.standIn.Config.SetKeepAlivesEnabled(false) // so that no request meets a connection as it closes
	g.send(handset, "before")
	before := g.taken()
	g.twilioStatus(before, "delivered", "")
	g.wantEvent(event{Type: "receipt", From: "Baton", State: "delivered"})

	g.standIn.Close()
	g.send(handset, "during")
	g.stderr.await(t, `(?s)(no link to the carrier.*){2}`)
	g.postForm(g.inbound, url.Values{"From": {"+" + handset}, "To": {"+99900000002"}, "Body": {"still heard"}})
	g.wantEvent(event{Type: "inbound", From: "+" + handset, Text: "still heard"})

	g.standIn = &httptest.Server{Listener: must(net.Listen("tcp", g.standIn.Listener.Addr().String())), Config: &http.Server{Handler: g.standIn.Config.Handler}}
	g.standIn.Start()
	g.twilioStatus(g.taken(), "delivered", "")
	g.wantEvent(event{Type: "receipt", From: "Baton", State: "delivered"})
}

func TestInitKnowsItsProviders(t *testing.T) {
	path := configPath(t)
	run("", "init", "--config", path, "--provider", "other").want(t, 1, "", "must be smpp, twilio or vonage")
	run("", "init", "--config", path, "--provider", "smpp").want(t, 0, "system_id and password", "")
	run("", "check", "--config", path).want(t, 0, "is valid", "")
}

func TestCheckGivesTheLineOfATemplatesFault(t *testing.T) {
	path := write(t, configPath(t), `accounts: [{name: app, password: secret}]
routes: [{providers: [api]}]
providers:
  - name: api
    http:
      url: "https://api.invalid/{{to}}"
      form:
        body: "{{txt}}"
`)
	run("", "check", "--config", path).want(t, 1, "", ":8: providers[0].http.form.body: there is no placeholder {{txt}}")
}
