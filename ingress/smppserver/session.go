package smppserver

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/linxGnu/gosmpp/data"
	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages/smpp"
)

const (
	// unbound shows in the tree until the client has bound.
	unbound supervision.State = "unbound"

	roomForAnswers = 4 << 20 // octets that may wait for a client to read, beside its receipts
	roomPerReceipt = 512

	checksPerTimeout = 10
)

// The reasons for which the server ends a link, beside those of smpp.Conn.
var (
	errNoBind  = errors.New("the client did not bind")
	errRefused = errors.New("the bind was refused")
	errSilent  = errors.New("the client is silent, and did not answer an enquire_link")
	errLeaving = errors.New("the server ended the session")
)

type (
	check   struct{}
	leaveBy time.Time
)

// session is one client's connection. The traffic never passes through its mailbox: a goroutine reads, and answers
// and receipts are written by whoever has them. The actor keeps the time and ends the link.
type session struct {
	Options
	gateway  *actors.Gateway
	server   *supervision.Context
	socket   net.Conn
	refusals zerolog.Logger

	conn       *smpp.Conn
	receipts   *window
	unanswered *semaphore.Weighted
	bind       atomic.Pointer[bind]
	opened     time.Time
	heard      atomic.Int64  // when the last PDU came, as a time since opened
	hungUp     chan struct{} // closed when nothing more will be read

	alarm    *supervision.Alarm
	enquired bool // in this silence

	leaving atomic.Bool
	left    sync.Once
}

func (s *session) Start(ctx *supervision.Context) {
	s.conn = smpp.NewConn(s.socket, smpp.Limits{
		Unwritten: roomForAnswers + roomForOffers(s.Window) + 2*smpp.MaxPDUSize, WriteTimeout: s.ResponseTimeout, PDUTimeout: s.ResponseTimeout,
	})
	s.receipts, s.unanswered = newWindow(s.conn, s.Window), semaphore.NewWeighted(maxUnanswered)
	s.opened, s.hungUp, s.alarm = time.Now(), make(chan struct{}), ctx.NewAlarm(check{})
	ctx.SetState(unbound)
	s.check(ctx, s.opened)
	ctx.Go(func() {
		defer s.unseat()
		(&reader{session: s, life: ctx}).run()
		ctx.Quit()
	})
	ctx.Go(func() {
		<-ctx.Done()
		s.leave(time.Now().Add(listener.Grace))
	})
}

func (s *session) Receive(ctx *supervision.Context, mail supervision.Mail) {
	switch mail := mail.(type) {
	case check:
		s.check(ctx, time.Now())
	case leaveBy:
		ctx.Go(func() { s.leave(time.Time(mail)) })
	}
}

func (s *session) Stop() {
	s.conn.Close()
	s.receipts.loseAll()
	s.server.Tell(disconnected{s})
}

func (s *session) unseat() {
	if b := s.bind.Load(); b != nil {
		b.presence.Leave()
	}
}

// check looks at every time-out at a steady pace, which spares the traffic any timer.
func (s *session) check(ctx *supervision.Context, now time.Time) {
	age := now.Sub(s.opened)
	switch silence := age - time.Duration(s.heard.Load()); {
	case s.bind.Load() == nil:
		if age >= s.BindTimeout {
			s.conn.Shutdown(errNoBind)
		}
	case !s.followAccount():
		if !s.leaving.Load() {
			ctx.Tell(leaveBy(now.Add(listener.Grace)))
		}
	case silence >= s.IdleTimeout:
		s.conn.Shutdown(errSilent)
	case silence < s.IdleTimeout/2:
		s.enquired = false
	case !s.enquired:
		s.enquired = true
		s.conn.Request(data.ENQUIRE_LINK, nil)
	}
	ctx.Hold(s.receipts.expire(now.Add(-s.ResponseTimeout)))
	s.alarm.After(min(s.BindTimeout, s.IdleTimeout, s.ResponseTimeout) / checksPerTimeout)
}

// followAccount takes over what a reload has changed, but for the bind's alphabet and kind of id, which the client relies on.
// It reports false if the client could no longer log in.
func (s *session) followAccount() bool {
	directory, b := s.gateway.Accounts(), s.bind.Load()
	account := directory.Find(b.Name)
	if account == b.Account {
		return true
	} else if account == nil || directory.Revoked(b.Account, listener.AddrOf(s.socket.RemoteAddr())) {
		return false
	}
	renewed := *b
	renewed.adopt(account)
	s.bind.Store(&renewed)
	return true
}

// leave answers the submits that were taken, unbinds, and ends the link by the deadline whatever the client does.
func (s *session) leave(deadline time.Time) {
	s.left.Do(func() {
		ctx, cancel := context.WithDeadline(context.Background(), deadline)
		defer cancel()
		s.settle(ctx)
		if s.bind.Load() != nil {
			s.unbind(ctx)
		}
		s.conn.Shutdown(errLeaving)
	})
}

// settle takes no more submits and sends no more receipts, and waits until every submit is answered.
func (s *session) settle(ctx context.Context) {
	s.leaving.Store(true)
	s.receipts.close()
	if s.unanswered.Acquire(ctx, maxUnanswered) == nil {
		s.unanswered.Release(maxUnanswered)
	}
}

func (s *session) unbind(ctx context.Context) {
	select {
	case <-s.hungUp:
		return
	default:
		s.conn.Request(data.UNBIND, nil)
	}
	select {
	case <-s.hungUp:
	case <-ctx.Done():
	}
}
