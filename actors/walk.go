package actors

import (
	"context"
	"time"

	"github.com/baton/baton/messages"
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
