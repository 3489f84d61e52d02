package journal

import (
	"context"
	"errors"
	"time"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	readsFor     = 20 * time.Millisecond // in one step, however many wait
	unreadableIn = 5 * time.Second       // until a read that met a damaged row is tried again
)

// read runs some of the reads that are ready. One that meets a damaged row stalls only its own queue.
func (a *actor) read(ctx *supervision.Context) {
	reads := a.reads
	a.step(ctx, func(limited context.Context) (func(), error) {
		ran, began := 0, time.Now()
		var err error
		for ran < len(reads) && err == nil && time.Since(began) < readsFor {
			if err = run(limited, ctx, reads[ran], a.store); err == nil {
				ran++
			}
		}
		if ran == 0 && err != nil && !errors.Is(err, messages.ErrCorrupt) {
			return nil, err
		}
		return func() { a.finishReads(ctx, ran, err) }, nil
	})
}

func run(ctx context.Context, life *supervision.Context, r *Read, store persistence.Reader) (err error) {
	defer func() {
		if reason := recover(); reason != nil {
			life.LogPanic(reason, "the store failed on a read")
			err = messages.ErrCorrupt
		}
	}()
	return r.Run(ctx, store)
}

func (a *actor) finishReads(ctx *supervision.Context, ran int, next error) {
	for range ran {
		r := a.reads[0]
		a.reads = a.reads[1:]
		r.Done()
	}
	if errors.Is(next, messages.ErrCorrupt) {
		ctx.Log.Error().Err(next).Msg("a stored row cannot be read; the work that needs it waits")
		a.unreadable, a.reads = append(a.unreadable, a.reads[0]), a.reads[1:]
		a.rereadAt = time.Now().Add(unreadableIn)
	}
}

func (d *desk) retryUnreadable(now time.Time) {
	if now.After(d.rereadAt) {
		for _, r := range d.unreadable {
			d.waiting = append(d.waiting, job{read: r})
		}
		d.unreadable = nil
	}
}
