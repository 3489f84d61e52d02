package main

import (
	"context"
	"log"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
)

const window = 8

// terminal is a carrier whose only handset is a screen. Queueing, retries and reconnection are the gateway's.
type terminal struct{ screen *log.Logger }

func (terminal) Links() int { return 1 }

func (t terminal) Connect(context.Context, int) (providers.Link, error) {
	return link{t.screen, make(chan providers.Submission, window)}, nil
}

// Split cuts nothing, since a screen takes any length.
func (terminal) Split(m *messages.Message) []messages.Content { return []messages.Content{m.Content} }

type link struct {
	screen      *log.Logger
	submissions chan providers.Submission
}

func (link) Window() int { return window }

// Submit never blocks: the gateway has at most a window of submissions without a result.
func (l link) Submit(s providers.Submission) { l.submissions <- s }

// Acknowledge has nobody to tell that a receipt is on disk.
func (link) Acknowledge([]providers.Ticket) {}

func (l link) Serve(ctx context.Context, report func(providers.Report)) error {
	for {
		select {
		case s := <-l.submissions:
			report(l.deliver(s))
		case <-ctx.Done():
			return nil
		}
	}
}

// deliver gives a submission's result and its receipt at once. The carrier's id pairs the two.
func (l link) deliver(s providers.Submission) providers.Report {
	l.screen.Printf("to %s: %q", s.Message.To.Digits(), messages.TextOf(s.Message.Pieces()))
	id := s.Message.ID.String()
	return providers.Report{
		Results:  []providers.Result{{Token: s.Token, Outcome: providers.Accepted, CarrierID: id}},
		Receipts: []messages.Receipt{{CarrierID: id, State: messages.Delivered}},
		Tickets:  []providers.Ticket{providers.Ticket(s.Token)},
	}
}
