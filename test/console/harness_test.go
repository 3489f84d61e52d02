//go:build unix

// Package console_test uses the console in Chromium, on a whole gateway.
package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/rs/zerolog"

	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

const (
	fullToken = "a+full/token=for-the-tests"
	readToken = "a-read-token-for-the-tests"
)

const configuration = `http: {listen: %[1]q}
smpp: {listen: %[1]q, bind_timeout: 1h}
admin: {listen: %[1]q, token: %q, tokens: [{name: viewer, token: %q, scope: read}]}
retention: {keep_text: true}
callbacks: {allow: [127.0.0.1]}
accounts: [{name: app, password: secret12, default_sender: Shop}, {name: shop, password: secret12, prepaid: true, prices: 0.05}]
providers: [{name: carrier, smpp: {address: %q, system_id: gw}}]
routes: [{name: islands, match: {to_prefix: 9997}, providers: [carrier]}, {name: the rest, providers: [carrier]}]
`

// world is a gateway, a carrier that sends a stray receipt with each true one, and a client's site that is broken.
type world struct {
	*app.App
	carrier stage.Carrier
	site    *httptest.Server
}

func newWorld(t *testing.T) *world {
	w := &world{carrier: stage.StartCarrier(t, simulator.Options{StrayReceipts: true})}
	w.site = httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, _ *http.Request) {
		answer.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(w.site.Close)
	path := stage.WriteFile(t, "baton.yaml", fmt.Appendf(nil, configuration, stage.AnyPort, fullToken, readToken, w.carrier.Addr()))
	load := func() (config.Config, error) { return config.Load(path) }
	c, err := load()
	stage.Check(t, err)
	w.App, err = app.Start(c, app.Options{Log: zerolog.New(t.Output()).Level(zerolog.ErrorLevel), Load: load})
	stage.Check(t, err)
	t.Cleanup(func() { stage.Check(t, w.Shutdown()) })
	stage.Check(t, w.AwaitReady(stage.Patient(t)))
	return w
}

// send submits a message as the account app, and returns its id.
func (w *world) send(t *testing.T, message map[string]string) string {
	t.Helper()
	body, err := json.Marshal(message)
	stage.Check(t, err)
	response, err := w.site.Client().Post("http://app:secret12@"+w.HTTP+"/v1/messages", "application/json", strings.NewReader(string(body)))
	stage.Check(t, err)
	defer response.Body.Close()
	var answer struct{ ID, Detail string }
	if stage.Check(t, json.NewDecoder(response.Body).Decode(&answer)); answer.ID == "" {
		t.Fatal(answer.Detail)
	}
	return answer.ID
}

// tab is a page in the browser, and a record of what it has asked for and complained of.
type tab struct {
	*testing.T
	*record
	ctx    context.Context
	origin string
}

type record struct {
	sync.Mutex
	requests, complaints []string
}

func (r *record) note(event any) {
	r.Lock()
	defer r.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		r.requests = append(r.requests, e.Request.URL)
	case *runtime.EventExceptionThrown:
		r.complaints = append(r.complaints, e.ExceptionDetails.Text+" "+e.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		r.complaints = append(r.complaints, fmt.Sprint("console.", e.Type))
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" || e.Entry.Level == "warning" {
			r.complaints = append(r.complaints, e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

// take empties one of the record's lists.
func (r *record) take(list *[]string) (taken []string) {
	r.Lock()
	defer r.Unlock()
	taken, *list = *list, nil
	return taken
}

func openTab(t *testing.T, browser stage.Browser, origin string) tab {
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(browser.Path), chromedp.Env(browser.Env...), chromedp.WSURLReadTimeout(4 * stage.Patience)}
	for _, flag := range browser.Flags {
		if name, value, valued := strings.Cut(strings.TrimPrefix(flag, "--"), "="); valued {
			options = append(options, chromedp.Flag(name, value))
		} else {
			options = append(options, chromedp.Flag(name, true))
		}
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	r := new(record)
	ctx, closeTab := chromedp.NewContext(allocator, chromedp.WithListener(r.note))
	t.Cleanup(closeTab)
	stage.Check(t, chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800)))
	return tab{t, r, ctx, origin}
}

// run is a subtest in which the page may not complain, nor ask any other origin for anything.
func (b tab) run(name string, test func(tab)) {
	b.Run(name, func(t *testing.T) {
		b.T = t
		test(b)
		for _, complaint := range b.take(&b.complaints) {
			t.Error("the browser says:", complaint)
		}
		for _, url := range b.take(&b.requests) {
			if !strings.HasPrefix(url, b.origin+"/") {
				t.Error("the page asked for", url)
			}
		}
	})
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 2*stage.Patience)
	defer cancel()
	stage.Check(b, chromedp.Do(ctx, steps...))
}

func evaluate[T any](b tab, expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	stage.Check(b, err)
	return value
}

// until waits for a condition in JavaScript. It has the page poll at once, as a tab that is shown again does, and not in its own time.
func (b tab) until(condition string) {
	b.Helper()
	tries := 0
	stage.Eventually(b, func() error {
		if evaluate[bool](b, "Boolean("+condition+")") {
			return nil
		}
		if tries++; tries%10 == 0 {
			evaluate[bool](b, `document.dispatchEvent(new Event("visibilitychange"))`)
		}
		return fmt.Errorf("not so: %s\nThe page says: %s", condition, evaluate[string](b, "document.body.innerText"))
	})
}

// shows waits for an element that holds the text.
func (b tab) shows(selector, text string) {
	b.Helper()
	b.until(fmt.Sprintf("[...document.querySelectorAll(%q)].some((e) => e.textContent.includes(%q))", selector, text))
}

// keepToasts stops them from fading, so that a slow test cannot miss one.
func (b tab) keepToasts() {
	b.Helper()
	evaluate[bool](b, `new MutationObserver((changes) => changes.forEach((c) => c.addedNodes.forEach((toast) => (toast.remove = () => {}))))
		.observe(document.getElementById("toasts"), {childList: true}), true`)
}

func (b tab) focused(selector string) {
	b.Helper()
	b.until(fmt.Sprintf("document.activeElement.matches(%q)", selector))
}

func (b tab) visit(view string) {
	b.Helper()
	evaluate[string](b, fmt.Sprintf("location.hash = %q", "#/"+view))
	b.until(fmt.Sprintf(`document.querySelector('main[data-key="#/%s"] h1')`, view))
}

var leadingText = regexp.MustCompile(`^[ -~]+`)

// press puts in any text that the keys begin with all at once, which is far quicker.
func (b tab) press(keys string) {
	b.Helper()
	if text := leadingText.FindString(keys); text != "" {
		_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
		stage.Check(b, err)
		keys = keys[len(text):]
	}
	b.do(chromedp.KeyEvent(keys))
}

// into types at an element, once it is there.
func (b tab) into(selector, keys string) {
	b.Helper()
	b.until(fmt.Sprintf("(document.querySelector(%[1]q)?.focus(), document.activeElement.matches(%[1]q))", selector))
	b.press(keys)
}

// use presses a button by its label.
func (b tab) use(label string) {
	b.Helper()
	b.into(fmt.Sprintf("button[aria-label=%q]", label), kb.Enter)
}

// agree tabs from a dialog's first control to its last, and presses that.
func (b tab) agree() {
	b.Helper()
	b.focused("dialog button")
	b.press(kb.Tab + kb.Enter)
	b.until(`!document.querySelector("dialog")`)
}

func (b tab) prefer(scheme string) {
	b.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	stage.Check(b, err)
}
