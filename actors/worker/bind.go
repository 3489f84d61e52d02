package worker

import (
	"errors"
	"strconv"
	"time"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/providers"
)

const (
	firstReconnect   = 100 * time.Millisecond
	mostReconnect    = 10 * time.Second
	mostAfterRefusal = time.Minute // carriers lock an account that keeps trying a wrong password
	steadyAfter      = time.Second // a link that lasted this long starts its back-off afresh

	connecting supervision.State = "connecting"
)

// link is one open connection, with the worker's account of it.
type link struct {
	providers.Link
	window  int
	flights map[providers.Token]flight
}

type (
	linkUp struct{ link *link }

	linkDown struct {
		link *link
		ours bool // we ended it, so its submits use up none of their resends
	}

	reported struct {
		link *link
		providers.Report
	}
)

// bind keeps one link open, and passes what it says to the worker.
type bind struct {
	provider providers.Provider
	index    int
	worker   *supervision.Context
}

func newBind(worker *supervision.Context, provider providers.Provider, index int) *supervision.Ref {
	return supervision.NewRef(supervision.Spec{Name: "bind-" + strconv.Itoa(index+1), Kind: "bind", New: func() supervision.Actor {
		return &bind{provider, index, worker}
	}})
}

func (b *bind) Start(ctx *supervision.Context) {
	ctx.SetState(connecting)
	ctx.Go(func() {
		for failures := 0; ; failures++ {
			lasted, err := b.serve(ctx)
			if ctx.Err() != nil {
				return
			}
			if lasted >= steadyAfter {
				failures = 0
			}
			wait := reconnectAfter(failures, err)
			ctx.Log.Warn().Err(err).Stringer("retry_in", wait).Msg("no link to the carrier")
			if !ctx.Sleep(wait) {
				return
			}
		}
	})
}

func reconnectAfter(failures int, err error) time.Duration {
	if errors.Is(err, providers.ErrCredentials) {
		return supervision.Backoff(time.Second, mostAfterRefusal, failures)
	}
	return supervision.Backoff(firstReconnect, mostReconnect, failures)
}

func (b *bind) serve(ctx *supervision.Context) (lasted time.Duration, err error) {
	opened, err := b.provider.Connect(ctx, b.index)
	if err != nil {
		return 0, err
	}
	l, began := &link{Link: opened, window: opened.Window(), flights: map[providers.Token]flight{}}, time.Now()
	ctx.Log.Info().Msg("bound")
	ctx.SetState(supervision.Running)
	b.worker.Tell(linkUp{l})
	defer func() {
		ctx.SetState(connecting)
		b.worker.Tell(linkDown{l, ctx.Err() != nil})
	}()
	err = l.Serve(ctx, func(r providers.Report) { b.worker.Tell(&reported{l, r}) })
	return time.Since(began), err
}

func (*bind) Receive(*supervision.Context, supervision.Mail) {}
