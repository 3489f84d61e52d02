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
	maxUnacknowledged = 10_000  // receipts and inbound messages on one bind
	roomForAnswers    = 1 << 20 // octets that may wait to be written, beside a window of submits
	unbindTimeout     = time.Second - smpp.FlushTimeout
)

var (
	errSilent    = errors.New("the carrier has gone silent: enquire_link was not answered")
	errForgotten = errors.New("the carrier answers ESME_RINVBNDSTS: it no longer knows the bind")
)

// session is one bind, on one socket.
type session struct {
	provider *Provider
	config   *Config
	conn     *smpp.Conn
	log      zerolog.Logger

	mu         sync.Mutex
	window     window
	deliveries map[providers.Ticket]smpp.Header // reported, and not yet acknowledged
	tlvs       tlvSupport
	trial      smpp.Sequence // the submit whose answer will settle tlvsTried
	forgotten  bool          // the carrier says that we are not bound
	leaving    bool
}

// tlvSupport is what is known of whether a peer reads optional parameters.
type tlvSupport uint8

const (
	tlvsTaken   tlvSupport = iota
	tlvsUnsure             // it gave no version, as a 3.3 peer would not, and many of 3.4 do not either
	tlvsTried              // unsure, and it has been sent some
	tlvsRefused            // it speaks 3.3
)

func newSession(p *Provider, conn *smpp.Conn, address string, tlvs tlvSupport) *session {
	c := &p.config
	return &session{
		provider: p, config: c, conn: conn, tlvs: tlvs,
		// What a carrier does wrong, it may do with every PDU.
		log:        c.Log.With().Str("host", address).Logger().Sample(&zerolog.BurstSampler{Burst: 5, Period: time.Minute}),
		window:     window{timeout: c.ResponseTimeout, interval: c.EnquireLink, submits: map[smpp.Sequence]submit{}, probed: time.Now()},
		deliveries: map[providers.Ticket]smpp.Header{},
	}
}

func (s *session) submit(part *providers.Submission) {
	m := s.config.shortMessage(part)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.leaving {
		return
	}
	seq := s.conn.NextSeq()
	if s.tlvs == tlvsRefused && !numberedBySAR(m.Content.TLVs) {
		m.Content.TLVs = nil
	} else if s.tlvs == tlvsUnsure && (m.Content.Payload || len(m.Content.TLVs) > 0) {
		s.tlvs, s.trial = tlvsTried, seq
	}
	var room [320]byte
	s.window.submits[seq] = submit{part.Token, time.Now()}
	s.conn.Send(smpp.Header{Command: data.SUBMIT_SM, Seq: seq}, m.Append(room[:0]))
}

// numberedBySAR finds a part that was cut before the peer was known to be old. Without its TLVs it would
// reach the handset as a fragment; with them it is refused, and cut again.
func numberedBySAR(tlvs []byte) bool {
	for tag := range smpp.TLVs(tlvs) {
		if tag == data.OPT_PAR_SAR_MSG_REF_NUM {
			return true
		}
	}
	return false
}

func (s *session) acknowledge(tickets []providers.Ticket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, ticket := range tickets {
		if request, found := s.deliveries[ticket]; found {
			delete(s.deliveries, ticket)
			s.conn.Respond(request, data.ESME_ROK)
		}
	}
}

// idle reports whether neither side awaits an answer.
func (s *session) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.window.submits)+len(s.deliveries) == 0
}

// abandon gives up on what a session that has ended left unanswered.
func (s *session) abandon() (results []providers.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, unanswered := range s.window.submits {
		results = append(results, providers.Result{Token: unanswered.token, Outcome: providers.InDoubt})
	}
	clear(s.window.submits)
	return results
}

// serve returns why the session ended: ctx's cause, if it was asked to.
func (s *session) serve(ctx context.Context, report func(providers.Report)) error {
	ended := make(chan struct{})
	var clock sync.WaitGroup
	clock.Go(func() { s.keepTime(ctx, ended, report) })
	defer func() {
		close(ended)
		s.conn.Close()
		clock.Wait()
	}()
	for {
		pdus, err := s.conn.Read()
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		report(s.hear(pdus))
	}
}

func (s *session) keepTime(ctx context.Context, ended <-chan struct{}, report func(providers.Report)) {
	ticker := time.NewTicker(max(min(s.config.ResponseTimeout, s.config.EnquireLink, 10*time.Second)/10, time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			report(providers.Report{Results: s.tick(time.Now())})
		case <-ended:
			return
		case <-ctx.Done():
			s.unbind(ended)
			return
		}
	}
}

func (s *session) tick(now time.Time) []providers.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch s.window.next(now) {
	case sendProbe:
		s.window.startProbe(s.conn.Request(data.ENQUIRE_LINK, nil), now)
	case endProbe:
		return s.window.endProbe(nil)
	case failLink:
		s.conn.Shutdown(errSilent)
	}
	return nil
}

// unbind leaves the reader running, so that answers already on their way are still reported.
func (s *session) unbind(ended <-chan struct{}) {
	s.mu.Lock()
	s.leaving = true
	s.conn.Request(data.UNBIND, nil)
	s.mu.Unlock()
	select {
	case <-ended:
	case <-time.After(unbindTimeout):
		s.conn.Shutdown(nil)
	}
}
