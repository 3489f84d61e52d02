package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type lines chan string

func (l lines) Write(line []byte) (int, error) {
	l <- strings.TrimSpace(string(line))
	return len(line), nil
}

func (l lines) next(t *testing.T) string {
	t.Helper()
	select {
	case line := <-l:
		return line
	case <-time.After(30 * time.Second):
		t.Fatal("nothing more was printed")
		return ""
	}
}

func post(t *testing.T, base, text string) (status int, answer string) {
	t.Helper()
	body := fmt.Sprintf(`{"from":"Shop","to":"+99900000001","text":%q}`, text)
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, base+"/v1/messages", strings.NewReader(body))
	request.SetBasicAuth("app", "example")
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	read, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(read)
}

func TestTheFilterTheProviderAndTheObserverEachDoTheirPart(t *testing.T) {
	screen, ended := make(lines, 16), make(chan error, 1)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { ended <- run(ctx, "127.0.0.1:0", screen) }()
	base := strings.TrimPrefix(screen.next(t), "listening on ")

	if status, answer := post(t, base, "Sale at Bit.ly/x"); status/100 != 4 || !strings.Contains(answer, "must not link through bit.ly") {
		t.Errorf("a shortened link was answered %d %s", status, answer)
	}
	status, answer := post(t, base, "Ваш код 4821")
	if status != http.StatusAccepted {
		t.Fatalf("a message was answered %d %s", status, answer)
	}
	if shown := screen.next(t); shown != `to 99900000001: "Ваш код 4821"` {
		t.Errorf("the provider showed %s", shown)
	}
	if id, state, _ := strings.Cut(screen.next(t), " "); !strings.Contains(answer, id) || state != "delivered" {
		t.Errorf("the observer said %s %s of %s", id, state, answer)
	}
	stop()
	if err := <-ended; err != nil || len(screen) > 0 {
		t.Errorf("it ended with %v, and %d more lines", err, len(screen))
	}
}
