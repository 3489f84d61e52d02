package httpclient_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
	"github.com/baton/baton/providers/httpclient"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type fields = map[string]httpclient.Template

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func next[T any](t *testing.T, c <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-c:
	case <-time.After(10 * time.Second):
		t.Fatal("nothing came")
	}
	return v
}

func api(t *testing.T, h http.HandlerFunc) *httptest.Server {
	s := httptest.NewServer(h)
	t.Cleanup(s.Close)
	return s
}

func plain(url string) httpclient.Config {
	return httpclient.Config{URL: httpclient.Template(url), Query: fields{"to": "{{to}}", "text": "{{text}}"}}
}

func provider(c httpclient.Config) *httpclient.Provider {
	return must(httpclient.New("p", c, zerolog.Nop()))
}

// link is one that is being served.
type link struct {
	providers.Link
	provider *httpclient.Provider
	reports  chan providers.Report
	ended    chan error
	stop     func()
}

func open(t *testing.T, p *httpclient.Provider, index int) *link {
	ctx, cancel := context.WithCancel(t.Context())
	l := &link{Link: must(p.Connect(ctx, index)), provider: p, reports: make(chan providers.Report, 2048), ended: make(chan error, 1)}
	var serving sync.WaitGroup
	serving.Go(func() { l.ended <- l.Serve(ctx, func(r providers.Report) { l.reports <- r }) })
	l.stop = func() { cancel(); serving.Wait() }
	t.Cleanup(l.stop)
	return l
}

const now messages.Instant = 1_000_000

func message(c messages.Content) *messages.Message {
	return &messages.Message{
		ID: messages.SourceID(uuid.New()), ExpiresAt: now.Add(time.Hour),
		Request: &messages.Request{To: must(messages.ParseRecipient("+99900000001")), From: must(messages.ParseSender("Baton")), Content: c},
	}
}

func saying(s string) *messages.Message { return message(messages.TextContent(s)) }

// submit sends the parts from one on, with their places as tokens.
func (l *link) submit(m *messages.Message, from int) int {
	parts := l.provider.Split(m)
	for i := from; i < len(parts); i++ {
		l.Submit(providers.Submission{Token: providers.Token(i), Message: m, Content: &parts[i], WantReceipt: true, Now: now})
	}
	return len(parts) - from
}

func (l *link) results(t *testing.T, n int) (results []providers.Result) {
	t.Helper()
	for len(results) < n {
		results = append(results, next(t, l.reports).Results...)
	}
	return results
}

func (l *link) send(t *testing.T, m *messages.Message) []providers.Result {
	t.Helper()
	return l.results(t, l.submit(m, 0))
}
