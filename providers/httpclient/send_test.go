package httpclient_test

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/providers"
	"github.com/baton/baton/providers/httpclient"
)

func TestTextStaysTextEverywhere(t *testing.T) {
	const words = "a/../b?c=d&to=1#\"},\"x\":\"\\\r\nX-More: 1 {{to}} 100% + é😀"
	seen := make(chan []string, 1)
	server := api(t, func(_ http.ResponseWriter, r *http.Request) {
		var body struct{ Text string }
		if r.Header.Get("Content-Type") == "application/json" {
			_ = json.NewDecoder(r.Body).Decode(&body)
		}
		steps := strings.Split(r.URL.EscapedPath(), "/")
		seen <- []string{
			must(url.PathUnescape(steps[len(steps)-1])), r.URL.Query().Get("a"), r.URL.Query().Get("text"),
			must(url.PathUnescape(r.Header.Get("X-Text"))), body.Text + r.PostFormValue("text"),
		}
	})
	for _, c := range []httpclient.Config{{JSON: `{"text":"{{text}}","ttl":{{validity}}}`}, {Form: fields{"text": "{{text}}"}}} {
		c.URL, c.Query, c.Headers = httpclient.Template(server.URL+"/{{to}}/{{text}}?a={{text}}"), fields{"text": "{{text}}"}, fields{"X-Text": "{{text}}"}
		l := open(t, provider(c), 0)
		l.send(t, saying(words))
		if got := next(t, seen); !slices.Equal(got, slices.Repeat([]string{words}, 5)) {
			t.Errorf("got %q", got)
		}
		if r := l.send(t, saying(".."))[0]; r.Outcome != providers.Delegate || len(seen) > 0 {
			t.Errorf("a text that would climb the path gave %+v", r)
		}
	}
}

func TestAnswers(t *testing.T) {
	type source = httpclient.Source
	inJSON := httpclient.Answer{
		ID: source{JSON: "m.0.id"}, Code: source{JSON: "error"},
		OnCode: map[string]httpclient.Action{"7": "reject"}, OnStatus: map[int]httpclient.Action{409: "retry"},
	}
	inText := httpclient.Answer{ID: source{Header: "X-Id"}, Code: source{Regex: `^(OK|ERR \d+)`}, OnCode: map[string]httpclient.Action{"OK": "accept"}}
	for _, c := range []struct {
		answer httpclient.Answer
		status int
		body   string
		want   providers.Result
	}{
		{inJSON, 201, `{"m":[{"id":123456789012345678901}],"error":null}`, providers.Result{Outcome: providers.Accepted, CarrierID: "123456789012345678901"}},
		{inJSON, 200, `{"error":"credit"}`, providers.Result{Outcome: providers.Delegate, Code: "credit"}},
		{inJSON, 400, `{"error":7}`, providers.Result{Outcome: providers.Reject, Code: "7"}},
		{inJSON, 429, `{"error":8}`, providers.Result{Outcome: providers.Throttled, Code: "8"}},
		{inJSON, 409, ``, providers.Result{Outcome: providers.Retry, Code: "http_409"}},
		{inJSON, 401, ``, providers.Result{Outcome: providers.Delegate, Code: "http_401"}},
		{inJSON, 307, ``, providers.Result{Outcome: providers.Delegate, Code: "http_307"}},
		{inJSON, 503, `<html>`, providers.Result{Outcome: providers.Retry, Code: "http_503"}},
		{inJSON, 504, ``, providers.Result{Outcome: providers.InDoubt, Code: "http_504"}},
		{inText, 200, "OK" + strings.Repeat(" ", 1<<20), providers.Result{Outcome: providers.Accepted, CarrierID: "h1"}},
		{inText, 200, `ERR 12`, providers.Result{Outcome: providers.Delegate, Code: "ERR 12"}},
		{inText, 200, `<html>`, providers.Result{Outcome: providers.InDoubt, Code: "unreadable_answer"}},
	} {
		var requests atomic.Int32
		config := plain(api(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set("X-Id", "h1")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}).URL)
		config.Answer = c.answer
		l := open(t, provider(config), 0)
		for n := range int32(2) { // the second finds the connection as the first left it
			if got := l.send(t, saying("hi"))[0]; got != c.want || requests.Load() != n+1 {
				t.Errorf("%d %.40s: got %+v after %d requests, want %+v", c.status, c.body, got, requests.Load(), c.want)
			}
		}
	}
}

// net/http's pool would repeat the GET whose used connection breaks.
func TestAWrittenRequestIsInDoubtAndNotRepeated(t *testing.T) {
	if !breakRequests(t, 500*time.Millisecond) && !breakRequests(t, 5*time.Second) {
		t.Error("a request that was answered at once timed out")
	}
}

// breakRequests gives up if the machine was too slow for the time-out.
func breakRequests(t *testing.T, timeout time.Duration) (inTime bool) {
	var requests atomic.Int32
	c := plain(api(t, func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1); r.FormValue("text") {
		case "break":
			panic(http.ErrAbortHandler)
		case "cut":
			w.Header().Set("Content-Length", "10")
		case "hang":
			<-r.Context().Done()
		}
	}).URL)
	c.Method, c.ResponseTimeout = "GET", timeout
	l := open(t, provider(c), 0)
	for i, step := range []struct{ text, code string }{{"ok", ""}, {"break", "connection_lost"}, {"cut", "connection_lost"}, {"hang", "timeout"}, {"ok", ""}} {
		began := time.Now()
		r := l.send(t, saying(step.text))[0]
		if late := step.text != "hang" || int(requests.Load()) <= i; late && time.Since(began) >= timeout {
			return false
		}
		if r.Code != step.code || (r.Outcome == providers.InDoubt) != (step.code != "") || int(requests.Load()) != i+1 {
			t.Errorf("%s: got %+v after %d requests", step.text, r, requests.Load())
		}
	}
	return true
}

func TestAHostThatIsDownCostsTheMessageNothing(t *testing.T) {
	server := api(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Connection", "close") })
	p := provider(plain(server.URL + "/S3CRET"))
	l := open(t, p, 0)
	l.send(t, saying("hi"))
	server.Close()
	if r := l.send(t, saying("hi"))[0]; r.Outcome != providers.Throttled || r.Code != "unreachable" {
		t.Errorf("got %+v", r)
	}
	_, again := p.Connect(t.Context(), 0)
	for _, err := range []error{next(t, l.ended), again} {
		if err == nil || !strings.Contains(err.Error(), "refused") || strings.Contains(err.Error(), "S3CRET") {
			t.Errorf("got %v", err)
		}
	}
}

func TestCertificatesAreVerified(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE is read on Linux")
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := filepath.Join(t.TempDir(), "roots.pem")
	if err := os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSL_CERT_FILE", roots)
	if r := open(t, provider(plain(server.URL)), 0).send(t, saying("hi"))[0]; r.Outcome != providers.Accepted {
		t.Errorf("got %+v", r)
	}
	_, err := provider(plain(strings.Replace(server.URL, "127.0.0.1", "localhost", 1))).Connect(t.Context(), 0)
	if err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("under another name, got %v", err)
	}
}

func TestTheWindowIsSentAtOnceAndCutShortByStopping(t *testing.T) {
	arrived := make(chan bool)
	l := open(t, provider(plain(api(t, func(_ http.ResponseWriter, r *http.Request) {
		arrived <- true
		<-r.Context().Done()
	}).URL)), 0)
	for range l.Window() {
		l.submit(saying("hi"), 0)
	}
	for range l.Window() {
		next(t, arrived)
	}
	if l.stop(); len(l.reports) > 0 {
		t.Errorf("reported %+v", <-l.reports)
	}
}

func TestEachPartOfAWholeTextGetsItsID(t *testing.T) {
	answers := make(chan string, 2)
	c := plain(api(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, next(t, answers)) }).URL)
	c.Answer = httpclient.Answer{ID: httpclient.Source{JSON: "*.id"}, Code: httpclient.Source{JSON: "*.error"}}
	l, m := open(t, provider(c), 0), saying(strings.Repeat("a", 400))
	want := func(got []providers.Result, want string) {
		t.Helper()
		var said []string
		for _, r := range got {
			said = append(said, r.CarrierID+r.Code)
		}
		if strings.Join(said, " ") != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
	answers <- `[{"id":"a"},{"error":"9"},{"id":"c"}]`
	want(l.send(t, m), "9 9 9")
	answers <- `[{"id":"a"},{"id":"b"},{"id":"c"}]`
	want(l.send(t, m), "a b c")
	want(l.results(t, l.submit(m, 2)), "c")

	later := *m
	later.Selection, later.Parts = 2, []messages.Part{{State: messages.Sent, CarrierID: "a"}, {}, {}}
	want(l.results(t, l.submit(&later, 1)), "a a")
}

func TestSplit(t *testing.T) {
	binary := messages.Content{Alphabet: text.Binary, DataCoding: 4, Data: make([]byte, 200)}
	with := func(c messages.Content, change func(*messages.Content)) *messages.Message {
		change(&c)
		return message(c)
	}
	hello := messages.TextContent("hello")
	ports := func(c *messages.Content) { c.UDH = []byte{6, 5, 4, 11, 132, 35, 240} }
	flash := with(hello, func(c *messages.Content) { c.DataCoding = 0x10 })
	for i, c := range []struct {
		template httpclient.Template
		m        *messages.Message
		parts    int
	}{
		{"{{text}}", saying(strings.Repeat("é😀", 200)), 1},
		{"{{text}}", message(binary), 0},
		{"{{text}}{{data}}", message(binary), 1},
		{"{{text}}{{data}}", with(binary, ports), 0},
		{"{{text}}{{data}}{{udh}}", with(binary, ports), 2},
		{"{{text}}{{data}}{{udh}}", with(hello, ports), 0},
		{"{{data}}{{udh}}", with(hello, ports), 1},
		{"{{text}}", flash, 0},
		{"{{text}}{{class}}", flash, 1},
		{"{{text}}", with(hello, func(c *messages.Content) { c.ProtocolID = 0x40 }), 0},
	} {
		if parts := provider(httpclient.Config{URL: "https://host/{{to}}/" + c.template}).Split(c.m); len(parts) != c.parts {
			t.Errorf("case %d: got %d parts, want %d", i, len(parts), c.parts)
		}
	}

	pieces := with(hello, func(c *messages.Content) { c.UDH = []byte{5, 0, 3, 1, 2, 1} })
	pieces.Riders = append(pieces.Riders, with(messages.TextContent(" мир"), func(c *messages.Content) { c.UDH = []byte{5, 0, 3, 1, 2, 2} }))
	if parts := provider(plain("https://host")).Split(pieces); len(parts) != 1 || text.Decode(parts[0].Alphabet, parts[0].Data) != "hello мир" {
		t.Errorf("a client's pieces became %+v", parts)
	}
}

func TestValues(t *testing.T) {
	seen := make(chan string, 1)
	c := httpclient.Config{
		URL:         httpclient.Template(api(t, func(_ http.ResponseWriter, r *http.Request) { seen <- r.URL.RawQuery }).URL),
		Query:       fields{"a": "{{to_digits}}-{{from}}-{{encoding}}-{{data_coding}}-{{validity}}-{{validity_ms}}-{{udh}}-{{data}}", "text": "{{text}}"},
		Encodings:   map[string]string{"binary": "8bit"},
		MaxValidity: time.Minute,
	}
	m := message(messages.Content{Alphabet: text.Binary, DataCoding: 4, UDH: []byte{2, 0x70, 0}, Data: []byte{0xCA, 0xFE}})
	r := open(t, provider(c), 0).send(t, m)[0]
	if got := next(t, seen); got != "a=99900000001-Baton-8bit-4-60-60000-027000-cafe" || r.CarrierID != m.ID.String() {
		t.Errorf("got %s and %+v", got, r)
	}
}
