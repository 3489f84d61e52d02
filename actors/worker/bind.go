package worker

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/providers"
)

const (
	firstReconnect   = 100 * time.Millisecond
	mostReconnect    = 10 * time.Second
	mostAfterRefusal = time.Minute // carriers lock an account that keeps trying a wrong password
	steadyAfter      = time.Second // a link that lasted this long starts its back-off afresh
)

// The states of a bind that has no link.
const (
	Connecting supervision.State = "connecting"
	Standby    supervision.State = "standby" // other nodes have the slots, or this one has no lease
)

var errLinkEnded = errors.New("the link ended")

// link is one open connection, with the worker's account of it.
type link struct {
	providers.Link
	window  int
	flights map[providers.Token]flight
	doubts  map[providers.Token]flight // timed out, though their answers may yet come
}

const mostDoubts = 4096

func (l *link) doubt(token providers.Token, f flight) {
	if l.doubts == nil || len(l.doubts) >= mostDoubts {
		l.doubts = map[providers.Token]flight{}
	}
	l.doubts[token] = f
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
	provider  providers.Provider
	term      context.Context // ends when another provider takes over
	index     int
	allowance *cluster.Allowance
	worker    *supervision.Context
	failures  int // in a row, whichever slots they were in
}

func newBind(b bind) *supervision.Ref {
	return supervision.NewRef(supervision.Spec{Name: "bind-" + strconv.Itoa(b.index+1), Kind: "bind", New: func() supervision.Actor {
		return new(b)
	}})
}

func (b *bind) Start(ctx *supervision.Context) {
	ctx.SetState(Standby)
	ctx.Go(func() {
		term, end := context.WithCancel(b.term)
		defer end()
		context.AfterFunc(ctx, end)
		for b.useSlot(term, ctx) {
			ctx.SetState(Standby)
		}
	})
}

// useSlot keeps the link open for as long as it is allowed, and reports whether the actor lives on.
func (b *bind) useSlot(term context.Context, ctx *supervision.Context) bool {
	allowed, release, ok := b.allowance.Bind(term, b.index)
	if !ok {
		return false
	}
	defer release()
	for ; allowed.Err() == nil; b.failures++ {
		ctx.SetState(Connecting)
		lasted, err := b.serve(allowed, ctx)
		if lasted >= steadyAfter {
			b.failures = 0
		}
		if allowed.Err() == nil {
			ctx.NoteFailure(cmp.Or(err, errLinkEnded))
			wait := reconnectAfter(b.failures, err)
			ctx.Log.Warn().Err(err).Stringer("retry_in", wait).Msg("no link to the carrier")
			supervision.Sleep(allowed, wait)
		}
	}
	return term.Err() == nil
}

func reconnectAfter(failures int, err error) time.Duration {
	if errors.Is(err, providers.ErrCredentials) {
		return supervision.Backoff(time.Second, mostAfterRefusal, failures)
	}
	return supervision.Backoff(firstReconnect, mostReconnect, failures)
}

func (b *bind) serve(allowed context.Context, ctx *supervision.Context) (lasted time.Duration, err error) {
	opened, err := b.provider.Connect(allowed, b.index)
	if err != nil {
		return 0, err
	}
	l, began := &link{Link: opened, window: opened.Window(), flights: map[providers.Token]flight{}}, time.Now()
	ctx.Log.Info().Msg("bound")
	ctx.SetState(supervision.Running)
	b.worker.Tell(linkUp{l})
	defer func() {
		ctx.SetState(Connecting)
		b.worker.Tell(linkDown{l, allowed.Err() != nil})
	}()
	err = l.Serve(allowed, func(r providers.Report) { b.worker.Tell(&reported{l, r}) })
	return time.Since(began), err
}

func (*bind) Receive(*supervision.Context, supervision.Mail) {}
