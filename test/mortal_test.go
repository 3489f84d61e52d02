//go:build unix

package test

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/providers"
)

// mortal is a node that can crash within this process. From the moment of its death nothing that it does reaches
// the store or a carrier, and nothing that it says is to be believed. Its next life has only the store to go by.
type mortal struct {
	*world
	pattern  actors.Config
	proposed func(messages.SourceID)
	current  atomic.Pointer[life]
}

type life struct {
	*actors.Gateway
	ctx       context.Context // ends at its death, as its clients' connections would
	die       context.CancelFunc
	forgetful atomic.Bool
}

func (l *life) alive() bool { return l.ctx.Err() == nil }

// loseNextAnswer lets the next commit apply, and reports that it failed.
func (l *life) loseNextAnswer() { l.forgetful.Store(true) }

// newMortal starts the node. It tells proposed of each new message that the store is offered.
func newMortal(w *world, proposed func(messages.SourceID)) *mortal {
	m := &mortal{world: w, pattern: w.config, proposed: proposed}
	m.begin()
	return m
}

func (m *mortal) now() *life { return m.current.Load() }

func (m *mortal) begin() {
	l := new(life)
	l.ctx, l.die = context.WithCancel(m.t.Context())
	m.config.Store, m.config.Destinations = mortalStore{m.store, m, l}, slices.Clone(m.pattern.Destinations)
	for i, d := range m.config.Destinations {
		m.config.Destinations[i].Provider = mortalProvider{d.Provider, l}
	}
	l.Gateway = m.start().Gateway
	m.current.Store(l)
}

func (m *mortal) crash() {
	m.now().die()
	m.stop()
	m.begin()
}

type mortalStore struct {
	persistence.Store
	node *mortal
	life *life
}

// Commit also checks, after every commit, that the prepaid account is not overdrawn.
func (s mortalStore) Commit(ctx context.Context, batch *persistence.Batch) (persistence.Outcome, error) {
	if !s.life.alive() {
		return persistence.Outcome{Cursors: map[messages.AccountName]messages.Cursor{}}, nil
	}
	for _, unit := range batch.Units {
		for _, change := range unit.Changes {
			if change.Old == nil {
				s.node.proposed(change.New.ID)
			}
		}
	}
	outcome, err := s.Store.Commit(ctx, batch)
	if credit, err := s.Counters(ctx, []persistence.CounterName{commitment.Credit("app")}); err == nil && credit[0] < 0 {
		s.node.t.Errorf("the balance is %v", messages.Money(credit[0]))
	}
	if s.life.forgetful.Swap(false) {
		return persistence.Outcome{}, errDisk
	}
	return outcome, err
}

type mortalProvider struct {
	providers.Provider
	life *life
}

func (p mortalProvider) Connect(ctx context.Context, index int) (providers.Link, error) {
	link, err := p.Provider.Connect(ctx, index)
	if err != nil {
		return nil, err
	}
	return mortalLink{link, p.life}, nil
}

type mortalLink struct {
	providers.Link
	life *life
}

func (l mortalLink) Submit(s providers.Submission) {
	if l.life.alive() {
		l.Link.Submit(s)
	}
}

func (l mortalLink) Acknowledge(tickets []providers.Ticket) {
	if l.life.alive() {
		l.Link.Acknowledge(tickets)
	}
}
