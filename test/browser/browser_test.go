//go:build unix

// Package browser_test uses the WebSocket API from a page in real browsers.
package browser_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

// patience allows for a browser's first start on a busy machine.
const patience = 4 * stage.Patience

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// report is a step that the page has taken.
type report struct{ Step, ID, Detail string }

// site is an application's web server, which serves the page and gets tickets for it.
type site struct {
	*httptest.Server
	t       *testing.T
	reports chan report
}

// newSite has its origin, and serves nothing yet.
func newSite(t *testing.T) *site {
	s := &site{httptest.NewUnstartedServer(nil), t, make(chan report, 16)}
	t.Cleanup(s.Close)
	return s
}

func (s *site) origin() string { return "http://" + s.Listener.Addr().String() }

// serve answers with next when the page has finished.
func (s *site) serve(g *stage.Gateway, next http.Handler) {
	routes := http.NewServeMux()
	routes.Handle("GET /", http.FileServer(http.Dir("page")))
	routes.Handle("GET /next", next)
	routes.HandleFunc("POST /ticket", func(w http.ResponseWriter, _ *http.Request) {
		ticket, err := g.Ticket()
		s.check(err)
		s.check(json.NewEncoder(w).Encode(map[string]string{"gateway": "ws://" + g.HTTP, "ticket": ticket}))
	})
	routes.HandleFunc("POST /report", func(_ http.ResponseWriter, r *http.Request) {
		var line report
		s.check(json.NewDecoder(r.Body).Decode(&line))
		s.reports <- line
	})
	s.Config.Handler = routes
	s.Start()
}

func (s *site) check(err error) {
	if err != nil {
		s.t.Error(err)
	}
}

// expect returns the message id in the next report.
func (s *site) expect(gone <-chan struct{}, step, detail string) string {
	s.t.Helper()
	select {
	case got := <-s.reports:
		if got.Step != step || got.Detail != detail {
			s.t.Fatalf("the page reports %+v, want %s: %s", got, step, detail)
		}
		return got.ID
	case <-gone:
		s.t.Fatalf("the browser ended before %q", step)
	case <-time.After(patience):
		s.t.Fatalf("the page did not report %q", step)
	}
	return ""
}

// One browser gets the same page, with a good ticket, from two sites. Only the origin differs.
func TestAPageIsRefusedOrServedByItsOrigin(t *testing.T) {
	for name, find := range map[string]func(testing.TB) stage.Browser{"Chromium": stage.Chromium, "Firefox": stage.Firefox} {
		t.Run(name, func(t *testing.T) {
			browser, carrier := find(t), stage.StartCarrier(t, simulator.Options{})
			stranger, allowed := newSite(t), newSite(t)
			g := stage.StartGateway(t, carrier.Addr(), stage.Settings{More: fmt.Sprintf("websocket: {origins: [%q]}", allowed.origin())})
			stranger.serve(g, http.RedirectHandler(allowed.origin(), http.StatusSeeOther))
			allowed.serve(g, http.NotFoundHandler())

			gone := browser.Open(t, stranger.origin())
			stranger.expect(gone, "closed", "1006")
			sent := allowed.expect(gone, "accepted", "ucs2")
			if ended := allowed.expect(gone, "event", "delivered"); sent == "" || ended != sent {
				t.Errorf("sent %q, and heard of %q", sent, ended)
			}
			g.Shutdown()
			allowed.expect(gone, "closed", "1001")
		})
	}
}
