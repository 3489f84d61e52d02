//go:build unix

package console_test

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"go.uber.org/goleak"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

const (
	markup    = `<img src=x onerror="alert(1)"><marquee>hi</marquee>`
	recipient = "+99900000101"
)

var views = []string{"overview", "messages", "send", "providers", "callbacks", "unmatched", "accounts", "actors", "nodes"}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestThePageNeedsNoTokenAndHasAStrictPolicy(t *testing.T) {
	w := newWorld(t)
	for path, want := range map[string]string{
		"/": "text/html", "/console/main.js": "text/javascript", "/console/views/send.js": "text/javascript", "/console/shell.css": "text/css",
		"/console/": "application/problem+json", "/console/views": "application/problem+json", "/console/absent.js": "application/problem+json",
	} {
		response, err := w.site.Client().Get("http://" + w.Admin + path)
		stage.Check(t, err)
		stage.Check(t, response.Body.Close())
		policy, found := response.Header.Get("Content-Security-Policy"), strings.HasPrefix(want, "text/")
		if got := response.Header.Get("Content-Type"); !strings.HasPrefix(got, want) || found != (response.StatusCode == http.StatusOK) {
			t.Errorf("%s is %s, %s", path, response.Status, got)
		}
		if found && (!strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe")) {
			t.Errorf("%s has the policy %q", path, policy)
		}
	}
}

// The steps share a browser, since starting one takes longer than all of them.
func TestTheConsoleInChromium(t *testing.T) {
	browser, w := stage.Chromium(t), newWorld(t)
	id := w.send(t, map[string]string{"to": recipient, "text": markup, "reference": markup, "callback_url": w.site.URL})
	stage.Check(t, w.carrier.SendInbound(simulator.Inbound{From: messages.Address{Value: "99900000102"}, To: messages.Address{Value: "55599"}, Text: markup}))

	b := openTab(t, browser, "http://"+w.Admin)
	b.run("a link brings the token, which leaves the address", followsALink)
	b.run("the keyboard leads from a number to a timeline", func(b tab) { findsAMessage(b, id) })
	b.run("the send form counts parts and explains the route", sends)
	b.run("a provider is paused and resumed", func(b tab) { pauses(b, w) })
	b.run("a scheduled message is cancelled", func(b tab) { cancels(b, w) })
	b.run("credit is added and a lane is paused", credits)
	b.run("the tree is walked, and an actor restarted", walksTheTree)
	b.run("a crowd of connections stays folded", func(b tab) { foldsACrowd(b, w) })
	b.run("nodes are listed and reloaded", reloads)
	b.run("what had no taker is listed as text", listsTheUnmatched)
	b.run("the charts have the traffic", charts)
	b.run("no view scrolls sideways on a phone", func(b tab) { fitsAPhone(b, id) })
	b.run("a failing callback is replayed", func(b tab) { replays(b, w) })
	b.run("light and dark", changesTheme)
	b.run("only the view on show is polled", pollsSparingly)
	b.run("a wrong token is refused, and a read-only one changes nothing", signsIn)
}

func followsALink(b tab) {
	b.do(chromedp.Navigate(b.origin + "/#token=" + fullToken))
	b.shows("h1", "Overview")
	if address := evaluate[string](b, "location.href"); address != b.origin+"/#/overview" {
		b.Errorf("the address is %s", address)
	}
	b.do(chromedp.Reload())
	b.shows("h1", "Overview")
	b.keepToasts()
	b.press(kb.Tab)
	b.focused(".skip")
	b.press(strings.Repeat(kb.Tab, 1+slices.Index(views, "providers")) + kb.Enter)
	b.shows("h1", "Providers")
	b.focused("main")
}

func staysText(b tab, selector string) {
	b.Helper()
	b.shows(selector, markup)
	if evaluate[bool](b, `document.querySelector("main img, main marquee") !== null`) {
		b.Error("a message's text became elements")
	}
}

func findsAMessage(b tab, id string) {
	// One event, as from a keyboard: chromedp would send the character apart, although the page has taken the key.
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
	stage.Check(b, err)
	b.focused("input[name=query]")
	b.press(recipient + kb.Enter)
	staysText(b, "td")
	b.press(kb.Tab + kb.Tab + kb.Enter)
	b.shows(".heading", id)
	for _, step := range []string{"Accepted and stored", "Routed to carrier", "Carrier id", "Delivered", "stat:DELIVRD"} {
		b.shows(".timeline", step)
	}
	staysText(b, ".bubble")

	evaluate[bool](b, "history.back(), true")
	b.shows("td", recipient)
	b.into("input[name=query]", kb.End+"9"+kb.Enter)
	b.shows(".empty", "No message matches")
}

func sends(b tab) {
	b.visit("send")
	b.into("textarea", strings.Repeat("a", 70))
	b.shows("output", "70 characters · GSM · 1 part")
	b.press("ж")
	b.shows("output", "71 characters · UCS2 · 2 parts")
	b.into("input[name=to]", "+99900000103")
	b.shows(".timeline", "Route “islands” does not match on to_prefix")
	b.shows(".timeline", "First carrier")

	b.into("input[name=from]", "Shop")
	b.into("select[name=account]", kb.ArrowDown)
	b.shows(".notice", "At the step commitment")
	b.press(kb.ArrowUp)
	b.shows(".badge", "admitted")
	b.into("input[name=to]", kb.Enter)
	b.shows("h1", "Message to +99900000103")
	b.shows(".timeline", "Delivered")
}

func pauses(b tab, w *world) {
	b.visit("providers")
	b.shows(".binds", "running")
	b.use("Pause carrier")
	b.agree()
	b.shows(".provider header .badge", "paused")
	id := w.send(b.T, map[string]string{"to": "+99900000104", "text": "Held back"})
	b.focused(`[aria-label="Resume carrier"]`) // through the dialog, and a poll
	b.press(kb.Enter)
	b.shows(".toast", "Resumed carrier")
	b.visit("messages/" + id)
	b.shows(".heading .badge", "delivered")
}

func cancels(b tab, w *world) {
	id := w.send(b.T, map[string]string{"to": "+99900000105", "text": "Later", "send_at": time.Now().Add(time.Hour).Format(time.RFC3339)})
	b.visit("messages")
	b.into("input[name=query]", id+kb.Enter)
	b.shows(".timeline", "Waiting for its time")
	b.use("Cancel this message")
	b.agree()
	b.shows(".heading .badge", "cancelled")
}

func credits(b tab) {
	b.visit("accounts")
	b.use("Add credit to shop")
	b.into("dialog input", "12.5x"+kb.Enter)
	b.shows("dialog .notice", "amount")
	b.expectComplaint("400")
	b.press(kb.Backspace + kb.Enter)
	b.shows(`tr[data-key="shop"]`, "12.5")
	b.use("Pause default")
	b.agree()
	b.use("Resume default")
	b.shows(`tr[data-key="default"]`, "open")
}

// expectComplaint takes the line that a browser logs for any refused request.
func (b tab) expectComplaint(status string) {
	b.Helper()
	stage.Eventually(b, func() error {
		if got := b.take(&b.complaints); len(got) != 1 || !strings.Contains(got[0], "status of "+status) {
			return fmt.Errorf("the browser says %q", got)
		}
		return nil
	})
}

func walksTheTree(b tab) {
	b.visit("actors")
	b.into(".filter", "retention"+kb.Tab)
	b.focused(`tr[data-key="/"]`)
	b.press(kb.ArrowDown)
	b.focused(`tr[data-key="/retention"]`)
	b.press(kb.Tab + kb.Enter)
	b.agree()
	b.shows(`tr[data-key="/retention"] [data-label="Restarts"]`, "1")
}

func foldsACrowd(b tab, w *world) {
	const crowd, listener = 60, `tr[data-key="/ingress/smpp"]`
	for range crowd {
		conn, err := new(net.Dialer).DialContext(b.Context(), "tcp", w.SMPP)
		stage.Check(b, err)
		defer conn.Close()
	}
	listed := func(n int) {
		b.Helper()
		b.until(fmt.Sprintf(`document.querySelectorAll('tr[data-key^="/ingress/smpp/"]').length === %d`, n))
	}
	b.visit("nodes")
	b.visit("actors")
	b.shows(listener+`[aria-expanded="false"] .tag`, fmt.Sprint(crowd))
	listed(0)
	b.into(listener, kb.ArrowRight)
	listed(50)
	b.into(".heading button", kb.Enter)
	listed(crowd)
}

func reloads(b tab) {
	b.visit("nodes")
	b.shows("td", "this one")
	b.into(".card header button", kb.Enter)
	b.shows(".footnote", "None is open")
	b.use("Reload configuration of this node")
	b.agree()
	b.shows(".toast", "Reloaded the configuration")
}

func listsTheUnmatched(b tab) {
	b.visit("unmatched")
	b.shows("td", "no such id")
	staysText(b, "td")
}

func charts(b tab) {
	b.visit("overview")
	b.until(`document.querySelector(".area.one").getBBox().height > 0 && !document.querySelector("[d*=NaN]")`)
	b.shows(".tile", "3 delivered")
	b.into(".plot", kb.ArrowLeft)
	b.until(`document.querySelectorAll(".cursor").length === 5`)
}

func fitsAPhone(b tab, id string) {
	const width = 360
	b.do(chromedp.EmulateViewport(width, 740, chromedp.EmulateMobile, chromedp.EmulateTouch))
	defer b.do(chromedp.EmulateViewport(1280, 800))
	for _, view := range append([]string{"messages/" + id}, views...) {
		if b.visit(view); view == "messages" {
			b.into("input[name=query]", recipient+kb.Enter)
			b.shows("td", recipient)
		}
		right := evaluate[float64](b, `Math.max(document.documentElement.scrollWidth, ...[...document.querySelectorAll("main *")].map((e) => e.getBoundingClientRect().right))`)
		if right > width {
			b.Errorf("%s is %g px wide", view, right)
		}
	}
}

func replays(b tab, w *world) {
	b.visit("callbacks")
	b.shows("td .alarm", "503")
	b.use("Replay " + w.site.URL)
	b.shows(".toast.good", "Trying "+w.site.URL)
}

func changesTheme(b tab) {
	const dark = `getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)[0] < 128`
	b.prefer("dark")
	b.until(dark)
	b.prefer("light")
	b.until("!(" + dark + ")")
	b.use("Switch between light and dark")
	b.do(chromedp.Reload())
	b.until(dark)
}

// pollsSparingly winds the page's timers forward, so that it need not wait for what should not happen.
func pollsSparingly(b tab) {
	evaluate[bool](b, `window.timers = new Map(), window.asked = [], window.issued = 1e6, window.ask = fetch,
		window.setTimeout = (f, ms) => (timers.set(++issued, {f, ms}), issued), window.stop = clearTimeout,
		window.clearTimeout = (id) => timers.delete(id) || stop(id),
		window.fetch = (url, options) => (asked.push(url), ask(url, options)), true`)
	b.visit("providers")
	b.visit("actors")
	b.until(`timers.size === 1 && [...timers.values()][0].ms >= 1000`)
	evaluate[bool](b, `asked.length = 0, timers.forEach(({f}) => f()), true`)
	b.until(`asked.length > 0 && asked.every((url) => url.startsWith("admin/actors"))`)

	evaluate[bool](b, `Object.defineProperty(document, "hidden", {value: true, configurable: true}), document.dispatchEvent(new Event("visibilitychange"))`)
	b.until(`timers.size === 0`)
	evaluate[bool](b, `asked.length = 0, document.dispatchEvent(new Event("visibilitychange"))`)
	if asked := evaluate[[]string](b, "asked"); len(asked) > 0 {
		b.Errorf("a hidden tab asked for %q", asked)
	}
	evaluate[bool](b, `delete document.hidden, document.dispatchEvent(new Event("visibilitychange"))`)
	b.until(`asked.length > 0`)
	b.do(chromedp.Reload())
}

func signsIn(b tab) {
	b.use("Sign out")
	b.until("sessionStorage.length === 0")
	b.into("input[name=token]", readToken+"x"+kb.Enter)
	b.shows(".notice", "does not know this token")
	b.expectComplaint("401")
	b.press(kb.Backspace + kb.Enter)
	b.shows(".operator", "Read only")
	for view, changes := range map[string]string{"send": ".primary", "providers": "button", "accounts": "button", "actors": "td button", "nodes": ".heading button"} {
		b.visit(view)
		b.until(fmt.Sprintf(`document.querySelector("main %[1]s:disabled") && !document.querySelector("main %[1]s:enabled")`, changes))
	}
}
