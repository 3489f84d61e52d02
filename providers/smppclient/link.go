package smppclient

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/linxGnu/gosmpp/data"
	"github.com/rs/zerolog"

	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/providers"
)

const (
	maxUnacknowledged = 10_000  // receipts on one link
	roomForAnswers    = 1 << 20 // octets that may wait to be written, beside a window of submits
	unbindTimeout     = time.Second - smpp.FlushTimeout
)

var errSilent = errors.New("the carrier has gone silent: enquire_link was not answered")

// link is one transceiver bind.
type link struct {
	provider *Provider
	config   *Config
	conn     *smpp.Conn
	log      zerolog.Logger

	mu       sync.Mutex
	window   window
	receipts map[providers.Ticket]smpp.Header // reported, and not yet acknowledged
	leaving  bool
}

func newLink(p *Provider, conn *smpp.Conn, index int) *link {
	c := &p.config
	return &link{
		provider: p, config: c, conn: conn,
		// What a carrier does wrong, it may do with every PDU.
		log:      c.Log.With().Int("link", index).Logger().Sample(&zerolog.BurstSampler{Burst: 5, Period: time.Minute}),
		window:   window{timeout: c.ResponseTimeout, interval: c.EnquireLink, submits: map[smpp.Sequence]submit{}, probed: time.Now()},
		receipts: map[providers.Ticket]smpp.Header{},
	}
}

func (l *link) Window() int { return l.config.Window }

func (l *link) Submit(s providers.Submission) {
	var room [320]byte
	body := l.config.appendSubmit(room[:0], &s)
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.leaving {
		seq := l.conn.NextSeq()
		l.window.submits[seq] = submit{s.Token, time.Now()}
		l.conn.Send(smpp.Header{Command: data.SUBMIT_SM, Seq: seq}, body)
	}
}

func (l *link) Acknowledge(tickets []providers.Ticket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, ticket := range tickets {
		if request, found := l.receipts[ticket]; found {
			delete(l.receipts, ticket)
			l.conn.Respond(request, data.ESME_ROK)
		}
	}
}

// Serve returns why the link ended: ctx's cause, if it was asked to.
func (l *link) Serve(ctx context.Context, report func(providers.Report)) error {
	report = oneAtATime(report)
	ended := make(chan struct{})
	var clock sync.WaitGroup
	clock.Go(func() { l.keepTime(ctx, ended, report) })
	defer func() {
		close(ended)
		l.conn.Close()
		clock.Wait()
	}()
	for {
		pdus, err := l.conn.Read()
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		report(l.hear(pdus))
	}
}

// oneAtATime also passes over reports that hold nothing.
func oneAtATime(report func(providers.Report)) func(providers.Report) {
	var mu sync.Mutex
	return func(r providers.Report) {
		if len(r.Results)+len(r.Receipts) > 0 {
			mu.Lock()
			defer mu.Unlock()
			report(r)
		}
	}
}

func (l *link) keepTime(ctx context.Context, ended <-chan struct{}, report func(providers.Report)) {
	ticker := time.NewTicker(max(min(l.config.ResponseTimeout, l.config.EnquireLink, 10*time.Second)/10, time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			report(providers.Report{Results: l.tick(time.Now())})
		case <-ended:
			return
		case <-ctx.Done():
			l.unbind(ended)
			return
		}
	}
}

func (l *link) tick(now time.Time) []providers.Result {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch l.window.next(now) {
	case sendProbe:
		l.window.startProbe(l.conn.Request(data.ENQUIRE_LINK, nil), now)
	case endProbe:
		return l.window.endProbe(nil)
	case failLink:
		l.conn.Shutdown(errSilent)
	}
	return nil
}

// unbind leaves the reader running, so that answers already on their way are still reported.
func (l *link) unbind(ended <-chan struct{}) {
	l.mu.Lock()
	l.leaving = true
	l.conn.Request(data.UNBIND, nil)
	l.mu.Unlock()
	select {
	case <-ended:
	case <-time.After(unbindTimeout):
		l.conn.Shutdown(nil)
	}
}
