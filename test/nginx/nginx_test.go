//go:build unix

package nginx_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/baton/baton/test/stage"
)

const (
	message = `{"from":"Shop","to":"+99900000101","text":"Hello"}`
	sendsms = "/cgi-bin/sendsms?from=Shop&to=99900000101&text=Hello&username=" + stage.Account + "&password=" + stage.Password
)

func TestAConversationFromUpgradeToShutdown(t *testing.T) {
	for name, login := range map[string]func(*proxy) socket{
		"Basic":  func(p *proxy) socket { return p.connect("", basic()) },
		"ticket": func(p *proxy) socket { return p.connect("?ticket="+p.ticket(), nil) },
	} {
		t.Run(name, func(t *testing.T) {
			p := start(t, setup{})
			s := login(p)
			s.send(`{"type":"subscribe","id":"1","payload":{}}`)
			s.expect("subscribed")
			s.send(`{"type":"submit","id":"2","payload":` + message + `}`)
			got := s.expect("accepted", "event")
			if accepted, event := got["accepted"], got["event"].Payload; accepted.ID != "2" || event.ID != accepted.Payload.ID || event.State != "delivered" {
				t.Errorf("got %+v", got)
			}
			ended := make(chan error, 1)
			go func() { ended <- s.end() }()
			p.gateway.Shutdown()
			if err := <-ended; websocket.CloseStatus(err) != websocket.StatusGoingAway {
				t.Errorf("ended with %v, want 1001", err)
			}
		})
	}
}

func TestWithoutTheUpgradeHeadersThereIsNoWebSocket(t *testing.T) {
	for _, line := range []string{"proxy_set_header Upgrade $http_upgrade;", "proxy_set_header Connection $baton_connection;"} {
		p := start(t, setup{without: line})
		if _, err := p.dial("?ticket="+p.ticket(), nil); err == nil || !strings.Contains(err.Error(), "101 but got 4") {
			t.Errorf("without %q, the upgrade gave %v", line, err)
		}
	}
}

func TestTheLargestBatchPasses(t *testing.T) {
	batch := `{"messages":[` + message + `]}`
	batch += strings.Repeat(" ", 8<<20-len(batch))
	if status, answer := start(t, setup{}).call(http.MethodPost, "/v1/messages/batch", basic(), batch); status != http.StatusOK {
		t.Errorf("got %d %s", status, answer)
	}
}

func timed(heartbeat, timeout time.Duration) setup {
	return setup{baton: fmt.Sprintf("websocket: {heartbeat: %v}", heartbeat), http: fmt.Sprintf("proxy_read_timeout %dms;", timeout.Milliseconds())}
}

// idle reads heartbeats, and sends no frame, for twice the proxy's time-out.
func idle(t *testing.T, heartbeat, timeout time.Duration) error {
	s, err := start(t, timed(heartbeat, timeout)).dial("", basic())
	for began := time.Now(); err == nil && time.Since(began) < 2*timeout; {
		_, err = s.await("heartbeat")
	}
	return err
}

// A stalled machine can hold a heartbeat back, so the time-out grows until it is out of a stall's reach.
func TestHeartbeatsOutlastTheReadTimeout(t *testing.T) {
	t.Parallel()
	var err error
	for timeout := time.Second; timeout < stage.Patience; timeout *= 3 {
		if err = idle(t, timeout/5, timeout); err == nil {
			return
		}
	}
	t.Error(err)
}

func TestWithRareHeartbeatsTheProxyHangsUp(t *testing.T) {
	t.Parallel()
	p := start(t, timed(5*time.Minute, time.Second))
	var s socket
	stage.Eventually(t, func() (err error) { // the time-out holds for the handshake too
		s, err = p.dial("", basic())
		return err
	})
	if err := s.end(); !errors.Is(err, io.EOF) {
		t.Errorf("ended with %v, want no close frame", err)
	}
}

// leaks uses a ticket and a password while the gateway is up, and again when it is gone. It names those that nginx logged.
func leaks(p *proxy) (found []string) {
	used, unused := p.ticket(), p.ticket()
	stage.Check(p.t, p.connect("?ticket="+used, nil).CloseNow())
	if status, answer := p.call(http.MethodGet, sendsms, http.Header{}, ""); status != http.StatusAccepted {
		p.t.Errorf("sendsms: %d %s", status, answer)
	}
	p.gateway.Shutdown()
	p.call(http.MethodGet, sendsms, http.Header{}, "")
	p.call(http.MethodGet, "/v1/ws?ticket="+unused, http.Header{}, "")
	var logs string
	stage.Eventually(p.t, func() error { // a request is logged after its answer
		if logs = p.logs(); strings.Count(logs, " 502 ") < 2 || !strings.Contains(logs, " 101 ") || !strings.Contains(logs, " 202 ") {
			return fmt.Errorf("some requests are not in the log:\n%s", logs)
		}
		return nil
	})
	for _, secret := range [][2]string{{"password", stage.Password}, {"used ticket", used}, {"unused ticket", unused}} {
		if strings.Contains(logs, secret[1]) {
			found = append(found, secret[0])
		}
	}
	return found
}

func TestNoSecretReachesTheLogs(t *testing.T) {
	for name, c := range map[string]struct{ without, want string }{
		"as documented":               {"", ""},
		"with the default access log": {"access_log /var/log/nginx/baton.access.log baton;", "password, used ticket, unused ticket"},
		"with the default error log":  {"error_log /var/log/nginx/baton.error.log crit;", "password, unused ticket"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := strings.Join(leaks(start(t, setup{without: c.without})), ", "); got != c.want {
				t.Errorf("the logs hold %q, want %q", got, c.want)
			}
		})
	}
}
