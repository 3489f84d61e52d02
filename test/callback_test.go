//go:build unix

package test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/baton/baton/actors/receiptreturn"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

func callingBack(url string) func(*messages.Request) {
	return func(r *messages.Request) { r.Return.URL = url }
}

func (w *world) awaitLog(words string) {
	w.t.Helper()
	w.logs.lines.until(w.t, words, func(lines []string) bool {
		return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, words) })
	})
}

func TestACallbackIsSignedAndCarriesTheURLsLogin(t *testing.T) {
	w := newWorld(t)
	secret := []byte("0123456789abcdef01234567")
	w.config.Accounts[0].CallbackSecret = secret
	url := strings.Replace(w.hook.URL, "//", "//shop:p%40ss@", 1) + "/a%2Fb?c=d"
	c := w.hook.finals(t, w.start().send(1, callingBack(url)))[0]
	if err := must(webhooks.NewWebhookRaw(secret)).Verify(c.body, c.request.Header); err != nil {
		t.Error(err)
	}
	user, password, _ := c.request.BasicAuth()
	equal(t, "request", c.request.Method+" "+c.request.RequestURI+" "+user+" "+password, "POST /a%2Fb?c=d shop p@ss")
	equal(t, "webhook-id", c.request.Header.Get("webhook-id"), c.EventID)
}

func TestACallbackIsRetriedAcrossARestartAndFollowsNoRedirect(t *testing.T) {
	w := newWorld(t)
	var tries tally[*http.Request]
	flaky := newHook(t, func(r *http.Request) int {
		tries.add(r)
		return []int{http.StatusFound, http.StatusServiceUnavailable, http.StatusOK}[min(len(tries.all())-1, 2)]
	})
	id := w.start().send(1, callingBack(flaky.URL+"/hook"))
	tries.await(t, 1)
	w.stop()
	w.start()
	event := flaky.finals(t, id)[0].EventID
	for _, r := range tries.all() {
		equal(t, "try", r.URL.Path+" "+r.Header.Get("webhook-id"), "/hook "+event)
	}
	w.awaitEmpty()
}

func TestAStalledHostDelaysNoOther(t *testing.T) {
	w := newWorld(t).start()
	released := make(chan struct{})
	stalled := newHook(t, func(*http.Request) int { <-released; return http.StatusOK })
	held := w.sendMany(0, 2000, callingBack(stalled.URL))
	w.hook.expect(t, "delivered", w.send(5000))
	close(released)
	stalled.expect(t, "delivered", held...)
}

func TestOneMessagesNoticesKeepTheirOrder(t *testing.T) {
	w := newWorld(t).start()
	const n = 200
	w.sendMany(0, n, func(r *messages.Request) {
		r.Return = messages.Return{Via: messages.ViaDLRURL, On: 31, URL: w.hook.URL + "/?to=%p&status=%d"}
	})
	told := map[string]string{}
	for _, c := range w.hook.calls.await(t, 2*n) {
		told[c.request.URL.Query().Get("to")] += c.request.URL.Query().Get("status")
	}
	for i := range n {
		equal(t, "statuses", told[number(i)], "81")
	}
}

func TestANameThatLeadsToAPrivateAddressIsNotCalled(t *testing.T) {
	w := newWorld(t)
	w.config.Accounts[0].CallbackAllow = nil
	w.start().send(1, callingBack(strings.Replace(w.hook.URL, "127.0.0.1", "localhost", 1)))
	w.awaitLog("callbacks.allow")
	equal(t, "calls", len(w.hook.calls.all()), 0)
}

func TestNoticesExpireAndAreCounted(t *testing.T) {
	w := newWorld(t)
	w.config.OutboxExpiry = 500 * time.Millisecond
	dead := newHook(t, func(*http.Request) int { return http.StatusInternalServerError })
	w.start().send(1, callingBack(dead.URL+"/?token=hunter2"))
	w.send(2, func(r *messages.Request) { r.Return = messages.Return{Via: messages.ViaSMPP, On: messages.OnFinal} })
	eventually(t, "both to be counted", func() bool {
		return must(w.store.Counters(t.Context(), []persistence.CounterName{receiptreturn.ExpiredCounter}))[0] == 2
	})
	w.awaitEmpty()
	for _, secret := range []string{"hunter2", "4821", number(1), number(2), "secret12"} {
		if log := strings.Join(w.logs.lines.all(), ""); strings.Contains(log, secret+`"`) || strings.Contains(log, secret+" ") {
			t.Errorf("the log holds %q:\n%s", secret, log)
		}
	}
}
