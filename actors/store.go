package actors

import (
	"context"

	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/persistence"
)

// commitAll returns the units that dropped out, rising.
func (g *Gateway) commitAll(ctx context.Context, by persistence.Author, units []persistence.Unit) (dropped []int, _ error) {
	if len(units) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	done := make(chan journal.Result, 1)
	g.journal.Write(&journal.Write{Author: by, Units: units, Admission: true, Done: func(r journal.Result) { done <- r }})
	select {
	case r := <-done:
		if !r.Refused {
			return r.Dropped, nil
		}
	case <-ctx.Done():
	}
	return nil, errNoStore
}

func (g *Gateway) commit(ctx context.Context, by persistence.Author, unit persistence.Unit) (applied bool, _ error) {
	dropped, err := g.commitAll(ctx, by, []persistence.Unit{unit})
	return err == nil && len(dropped) == 0, err
}

func readSoon[T any](ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	result, err := read(ctx)
	if err != nil {
		return result, errNoStore
	}
	return result, nil
}
