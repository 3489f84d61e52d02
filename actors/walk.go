package actors

import (
	"context"
	"time"

	"github.com/baton/baton/actors/journal"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// walkPage is all that a walk holds in memory, and all that it adds to a commit that others wait for.
const walkPage = 512

// walkQueues visits, kind by kind, the pages of every node's queues: one account's, or with no name all.
func (g *Gateway) walkQueues(ctx context.Context, account messages.AccountName, kinds []messages.QueueKind, visit func([]*messages.Message) error) error {
	for _, kind := range kinds {
		depths, err := readSoon(ctx, g.config.Store.Depths)
		if err != nil {
			return err
		}
		for name := range depths {
			if name.Kind() != kind || account != "" && name.Parse().Account != account {
				continue
			}
			if err := g.walkQueue(ctx, name, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// walkQueue reads beside the journal, so that passing over messages holds up no commit.
// It stops at what came after it began, or a client that keeps submitting could keep it going.
func (g *Gateway) walkQueue(ctx context.Context, queue messages.QueueName, visit func([]*messages.Message) error) error {
	began, byArrival := messages.At(time.Now()), queue.Kind() != messages.DeferredQueue
	for after := (messages.Position{}); !byArrival || after.Due <= began; {
		page, err := readSoon(ctx, func(ctx context.Context) ([]*messages.Message, error) {
			return g.config.Store.Queued(ctx, queue, after, walkPage)
		})
		if len(page) == 0 || err != nil {
			return err
		}
		after = page[len(page)-1].Position()
		if err := visit(page); err != nil {
			return err
		}
	}
	return nil
}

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
