package smppclient

import (
	"context"
	"sync"
	"time"

	"github.com/baton/baton/providers"
)

// idlePoll is how often a backup that is being left is asked whether all has been answered.
const idlePoll = 10 * time.Millisecond

// binding is what serves a link on one host: a session, or a transmitter and then a receiver that stand in for a transceiver.
type binding []*session

// link is what the gateway sees of a slot. If it opens on a backup, it moves to a primary without the gateway noticing.
type link struct {
	provider *Provider
	slot     *slot
	onBackup bool
	first    binding

	mu   sync.Mutex
	home binding // once it has moved
}

func (l *link) Window() int {
	if l.slot.role == receiver {
		return 0
	}
	return l.provider.config.Window
}

func (l *link) Submit(s providers.Submission) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.home != nil {
		l.home[0].submit(&s)
	} else {
		l.first[0].submit(&s)
	}
}

func (l *link) Acknowledge(tickets []providers.Ticket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range [...]binding{l.first, l.home} {
		for _, s := range b {
			s.acknowledge(tickets)
		}
	}
}

func (l *link) moved() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.home != nil
}

// Serve returns why the link ended: ctx's cause, if it was asked to.
func (l *link) Serve(ctx context.Context, report func(providers.Report)) error {
	report = oneAtATime(report)
	open, end := context.WithCancelCause(ctx)
	defer end(nil)
	staying, leave := context.WithCancel(open)
	defer leave()
	var all sync.WaitGroup
	for _, s := range l.first {
		all.Go(func() {
			if err := s.serve(staying, report); !l.moved() {
				end(err)
			} else if open.Err() == nil {
				report(providers.Report{Results: s.abandon()})
			}
		})
	}
	if l.onBackup {
		for _, s := range l.moveHome(open) {
			all.Go(func() { end(s.serve(open, report)) })
		}
		l.drain(open)
		leave()
	}
	all.Wait()
	if ctx.Err() == nil && (!l.onBackup || l.moved()) {
		l.slot.failures.Add(1)
	}
	return context.Cause(open)
}

// moveHome tries the primaries until one binds, and gives it the submits from then on. It gives nil if ctx ends first.
func (l *link) moveHome(ctx context.Context) binding {
	c := &l.provider.config
	for pause(ctx, c.Failback) {
		if home, err := l.provider.bindAny(ctx, l.slot, l.slot.hosts); err == nil {
			c.Log.Info().Msg("a primary host is back; leaving the backup")
			l.mu.Lock()
			l.home = home
			l.mu.Unlock()
			return home
		}
	}
	return nil
}

// drain gives the backup time for its last receipts, and then for as long as an answer can take to be given up on.
func (l *link) drain(ctx context.Context) {
	c := &l.provider.config
	ctx, cancel := context.WithTimeout(ctx, c.Failback+2*c.ResponseTimeout)
	defer cancel()
	pause(ctx, c.Failback)
	for _, s := range l.first {
		for !s.idle() {
			if !pause(ctx, idlePoll) {
				return
			}
		}
	}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// oneAtATime also passes over reports that hold nothing.
func oneAtATime(report func(providers.Report)) func(providers.Report) {
	var mu sync.Mutex
	return func(r providers.Report) {
		if len(r.Results)+len(r.Tickets) > 0 {
			mu.Lock()
			defer mu.Unlock()
			report(r)
		}
	}
}
