package interop_test

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/test/stage"
)

const kannelConfiguration = `group = core
admin-interface = 127.0.0.1
admin-port = %s
admin-password = secret
smsbox-interface = 127.0.0.1
smsbox-port = %s

group = smsc
smsc = smpp
smsc-id = baton
host = 127.0.0.1
port = %s
transceiver-mode = true
smsc-username = %s
smsc-password = %s
system-type = ""

group = smsbox
bearerbox-host = 127.0.0.1
sendsms-interface = 127.0.0.1
sendsms-port = %s

group = sendsms-user
username = user
password = secret
concatenation = true
max-messages = 5

group = sms-service
keyword = default
catch-all = true
max-messages = 0
get-url = "%s/inbound?number=%%p&coding=%%c&text=%%b"
`

func TestKannelWithBatonAsItsCarrier(t *testing.T) {
	need(t, "apt-get install kannel", "test", "-x", "/usr/sbin/bearerbox")
	s, called := newClientScene(t), newReports()
	application := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		words := r.FormValue("text")
		if r.FormValue("coding") == "2" {
			words = text.Decode(text.UCS2, []byte(words))
		}
		called <- report{Kind: r.URL.Path[1:], Number: strings.TrimPrefix(r.FormValue("number"), "+"), Text: words}
	}))
	t.Cleanup(application.Close)
	sendsms := startKannel(t, s.job, application.URL)

	want, got := map[string]string{}, map[string]string{}
	for _, m := range samples {
		query := url.Values{
			"username": {"user"}, "password": {"secret"}, "from": {m.From}, "to": {m.To}, "text": {m.Text}, "charset": {"UTF-8"},
			"dlr-mask": {"3"}, "dlr-url": {application.URL + "/receipt?number=" + m.To + "&text=%d"},
		}
		if alphabet, _ := text.Encode(m.Text); alphabet == text.UCS2 {
			query.Set("coding", "2")
		}
		stage.Check(t, fetch(sendsms+"?"+query.Encode(), "0: Accepted"))
		want[m.To] = ifDelivered(m.To, "1", "2")
	}
	wantSamples(t, s.submits)
	for range samples {
		r := called.next(t)
		got[r.Number] += r.Text
	}
	if !maps.Equal(got, want) {
		t.Errorf("the dlr-url was told %v, want %v", got, want)
	}
	all := maps.Clone(replies)
	all["99900000103"] = stage.Long // Kannel joins parts itself
	s.wantReplies(t, called, all)
}

// startKannel returns the sendsms URL, once Kannel is bound and ready for it.
func startKannel(t *testing.T, j job, application string) string {
	admin, boxes, sendsms := freePort(), freePort(), freePort()
	_, baton, _ := net.SplitHostPort(j.Address)
	path := stage.WriteFile(t, "kannel.conf", fmt.Appendf(nil, kannelConfiguration, admin, boxes, baton, j.Account, j.Password, sendsms, application))
	await := func(address, words string) {
		t.Helper()
		stage.Eventually(t, func() error { return fetch("http://127.0.0.1:"+address, words) })
	}
	startBox(t, "bearerbox", path)
	await(admin+"/status.txt", "(online")
	startBox(t, "smsbox", path)
	await(admin+"/status.txt", "smsbox:")
	await(sendsms+"/cgi-bin/sendsms", "Authorization failed")
	return "http://127.0.0.1:" + sendsms + "/cgi-bin/sendsms"
}

// freePort is for Kannel, which cannot take port 0 and say what it got.
func freePort() string {
	_, port, _ := net.SplitHostPort(stage.StableAddress())
	return port
}

func startBox(t *testing.T, name, configuration string) {
	const warnings = "2"
	cmd := exec.CommandContext(t.Context(), "/usr/sbin/"+name, "-v", warnings, configuration)
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	stage.Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test has killed it
}

func fetch(address, words string) error {
	if body, err := page(address); !strings.Contains(body, words) {
		return cmp.Or(err, fmt.Errorf("no %q in %q", words, body))
	}
	return nil
}

func page(address string) (string, error) {
	client := http.Client{Timeout: stage.Patience, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
