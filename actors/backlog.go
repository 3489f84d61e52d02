package actors

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Backlog names the waiting messages of an account, of a lane, or of an account in a lane. An empty field is any.
type Backlog struct {
	Account messages.AccountName
	Lane    messages.LaneName
}

func (b Backlog) String() string {
	return fmt.Sprintf("%s/%s", cmp.Or(b.Account, "*"), cmp.Or(b.Lane, "*"))
}

// Cancellation counts messages. Each of a client's pieces is one.
type Cancellation struct {
	Cancelled int64 `json:"cancelled"`
	TooLate   int64 `json:"too_late"` // still on their way at the end: with a provider's worker, partly sent, or in doubt
}

// CancelBacklog withdraws, on every node, what was accepted before the call and cannot have reached a carrier.
// After an error, which is a *messages.Refusal, what was cancelled stays so, and the call may be repeated.
func (g *Gateway) CancelBacklog(ctx context.Context, by Operator, b Backlog) (Cancellation, error) {
	c := canceller{g: g, Backlog: b, before: messages.At(time.Now())}
	_, err := g.act(ctx, by, persistence.Action{Verb: persistence.CancelBacklog, Subject: b.String()}, persistence.Unit{})
	if err == nil {
		err = c.sweep(ctx)
	}
	if err != nil {
		err = &messages.Refusal{Code: messages.Unavailable, Detail: fmt.Sprintf("stopped after cancelling at least %d, and may be repeated: %v", c.Cancelled, err)}
	}
	return c.Cancellation, err
}

// CancelAs is Cancel for an operator, whom the ledger names.
func (g *Gateway) CancelAs(ctx context.Context, by Operator, id messages.SourceID) error {
	c := canceller{g: g, actions: []persistence.Action{{Verb: persistence.CancelMessage, Subject: id.String(), Operator: string(by)}}}
	found, err := c.load(ctx, []messages.SourceID{id})
	if err != nil {
		return err
	} else if len(found) == 0 {
		return errNotFound
	}
	if err := c.cancel(ctx, found); err != nil || c.Cancelled > 0 {
		return err
	}
	return errTooLate
}

// canceller races dispatch for each message, and the version precondition lets only one of them win.
type canceller struct {
	g *Gateway
	Backlog
	Cancellation
	before  messages.Instant
	actions []persistence.Action // committed with each message
}

// sweep takes the queues in the order that messages pass through them, so that none slips behind it.
// Only between the last two do they go back and forth, as when a carrier throttles, so those are swept again.
func (c *canceller) sweep(ctx context.Context) error {
	if err := c.walkAll(ctx, messages.GatheringQueue, messages.PendingQueue); err != nil {
		return err
	}
	for round := range mostRaces {
		cancelled := c.Cancelled
		c.TooLate = 0
		if err := c.walkAll(ctx, messages.DeferredQueue, messages.RoutedQueue); err != nil {
			return err
		}
		if c.Cancelled == cancelled && (c.TooLate == 0 || round > 0) {
			break
		}
	}
	return nil
}

func (c *canceller) walkAll(ctx context.Context, kinds ...messages.QueueKind) error {
	return c.g.walkQueues(ctx, c.Account, kinds, func(page []*messages.Message) error {
		return c.cancel(ctx, slices.DeleteFunc(page, c.spares))
	})
}

// spares takes a long message whole if any of its pieces is in the backlog.
func (c *canceller) spares(m *messages.Message) bool {
	within := func(m *messages.Message) bool {
		return m.History[0].At <= c.before && (c.Lane == "" || m.Lane == c.Lane)
	}
	return !within(m) && !slices.ContainsFunc(m.Riders, within)
}

// cancel looks again at the messages that changed under it, since they may still be Untouched.
func (c *canceller) cancel(ctx context.Context, page []*messages.Message) error {
	for range mostRaces {
		changed, err := c.commit(ctx, c.decide(page))
		if len(changed) == 0 || err != nil {
			return err
		}
		if page, err = c.load(ctx, changed); err != nil {
			return err
		}
	}
	return nil
}

func (c *canceller) decide(page []*messages.Message) (units []persistence.Unit) {
	now := messages.At(time.Now())
	for _, m := range page {
		if d := c.g.terms.Edit(m, now); d.Untouched() {
			d.Cancel()
			unit := d.Unit()
			unit.Actions = append(unit.Actions, c.actions...)
			units = append(units, unit)
		} else if m.Place.Queue != "" {
			c.TooLate += int64(1 + len(m.Riders))
		}
	}
	return units
}

// commit returns the messages whose units dropped out.
func (c *canceller) commit(ctx context.Context, units []persistence.Unit) (changed []messages.SourceID, _ error) {
	dropped, err := c.g.commitAll(ctx, persistence.ByOperator, units)
	if err != nil {
		return nil, err
	}
	for i, unit := range units {
		if _, lost := slices.BinarySearch(dropped, i); lost {
			changed = append(changed, unit.Changes[0].New.ID)
		} else {
			c.Cancelled += int64(len(unit.Changes))
		}
	}
	return changed, nil
}

// load reads messages as they stand. For a piece that is Riding it reads the leader, which decides for it.
func (c *canceller) load(ctx context.Context, ids []messages.SourceID) ([]*messages.Message, error) {
	found, err := readSoon(ctx, func(ctx context.Context) ([]*messages.Message, error) { return c.g.config.Store.Messages(ctx, ids) })
	for i, m := range found {
		if m != nil && m.Stage == messages.Riding {
			if found[i], err = c.g.stored(ctx, m.Leader); err != nil {
				return nil, errNoStore
			}
		}
	}
	return slices.DeleteFunc(found, func(m *messages.Message) bool { return m == nil }), err
}
