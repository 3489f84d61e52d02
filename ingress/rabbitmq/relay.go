// Package rabbitmq relays accounts' streams to an exchange. The store is its only buffer: it follows the streams
// as any client does, from bookmarks that move when the broker has confirmed.
package rabbitmq

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
)

const (
	shelf actors.Shelf = "rabbitmq"

	firstPause   = 100 * time.Millisecond
	longestPause = 5 * time.Second
)

// The states that the relay shows in the tree, beside running.
const (
	connecting supervision.State = "connecting"
	standby    supervision.State = "standby" // another node publishes
	blocked    supervision.State = "blocked" // by the broker's alarm, or by events that it refuses
)

// Config says what goes where.
type Config struct {
	URL            string
	Exchange       string
	Accounts       []messages.AccountName // none is all
	SkipUnroutable bool                   // an event that no queue takes counts as published
}

// Relay is the actor's address, and what outlives its restarts.
type Relay struct {
	Ref *supervision.Ref // for Gateway.Adopt

	config  Config
	gateway *actors.Gateway

	connected                         atomic.Bool
	published, refused, skipped, gaps atomic.Int64
}

// New makes a Relay.
func New(g *actors.Gateway, c Config) *Relay {
	r := &Relay{config: c, gateway: g}
	r.Ref = supervision.NewRef(supervision.Spec{Name: "rabbitmq", Kind: "relay", New: func() supervision.Actor { return &actor{Relay: r} }})
	return r
}

type actor struct {
	*Relay
	life *supervision.Context

	working context.Context // ends when no more is to be published
	stop    func()
	open    context.Context // ends when confirms are no longer awaited
	cut     func()
	ended   chan struct{}
}

func (a *actor) Start(ctx *supervision.Context) {
	a.life, a.ended = ctx, make(chan struct{})
	a.open, a.cut = context.WithCancel(ctx)
	a.working, a.stop = context.WithCancel(a.open)
	ctx.SetState(connecting)
	ctx.Go(func() {
		defer close(a.ended)
		a.run()
	})
}

// Receive leaves half of a drain's time for saving the bookmarks.
func (a *actor) Receive(ctx *supervision.Context, mail supervision.Mail) {
	if drain, ok := mail.(supervision.Drain); ok {
		a.stop()
		ctx.Go(func() {
			defer drain.Done()
			defer time.AfterFunc(time.Until(drain.Deadline)/2, a.cut).Stop()
			<-a.ended
		})
	}
}

func (a *actor) run() {
	for failures := 0; ; failures++ {
		began := time.Now()
		err := a.serve()
		if a.working.Err() != nil {
			return
		}
		if time.Since(began) > supervision.Settled+dialWithin {
			failures = 0
		}
		if failures == 0 {
			a.life.Log.Warn().Err(err).Msg("cannot publish to RabbitMQ; events wait in the store")
		}
		a.life.SetState(connecting)
		a.life.NoteFailure(err)
		supervision.Sleep(a.working, supervision.Backoff(firstPause, longestPause, failures))
	}
}

// serve lasts as long as one connection. Only a node that has one asks to publish, so one that is cut off holds nothing up.
func (a *actor) serve() error {
	b, err := dial(a.open, a.life, &a.config)
	if err != nil {
		return err
	}
	defer b.close()
	a.connected.Store(true)
	defer a.connected.Store(false)
	a.life.Log.Info().Msg("connected to RabbitMQ")
	for {
		if err := a.takeShift(b); !errors.Is(err, errRelieved) {
			return err
		}
		a.life.SetState(standby)
		if err := b.wait(a.working, nil, standbyFor); err != nil {
			return err
		}
	}
}
