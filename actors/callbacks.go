package actors

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/actors/callbackurl"
	"github.com/baton/baton/actors/receiptreturn"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	mostFailingHosts = 200
	replayPage       = 512
)

var errNoCallbacks = &messages.Refusal{Code: messages.NotFound, Detail: "no callback of this account is waiting for this origin"}

// CallbackHost is an origin at which an account is called back.
type CallbackHost struct {
	Account messages.AccountName
	Origin  string
}

// FailingHost is a host with notices that have failed.
type FailingHost struct {
	CallbackHost
	receiptreturn.Failures
	Waiting int64 // tried or not

	queues []messages.QueueName // one for each node
}

// callbackHosts lists those for which anything waits, longest queue first.
func callbackHosts(depths persistence.Depths) []*FailingHost {
	hosts := map[CallbackHost]*FailingHost{}
	for name, depth := range depths {
		if name.Kind() == messages.CallbackQueue {
			q := name.Parse()
			at := CallbackHost{q.Account, q.Origin}
			h := cmp.Or(hosts[at], &FailingHost{CallbackHost: at})
			hosts[at], h.Waiting, h.queues = h, h.Waiting+depth, append(h.queues, name)
		}
	}
	return slices.SortedFunc(maps.Values(hosts), func(a, b *FailingHost) int {
		return cmp.Or(cmp.Compare(b.Waiting, a.Waiting), cmp.Compare(a.Account, b.Account), cmp.Compare(a.Origin, b.Origin))
	})
}

// FailingCallbacks lists the failing hosts over all nodes, longest queue first. The error is a *messages.Refusal.
func (g *Gateway) FailingCallbacks(ctx context.Context) ([]*FailingHost, error) {
	return readSoon(ctx, func(ctx context.Context) ([]*FailingHost, error) {
		depths, err := g.config.Store.Depths(ctx)
		if err != nil {
			return nil, err
		}
		return g.failing(ctx, callbackHosts(depths))
	})
}

func (g *Gateway) failing(ctx context.Context, hosts []*FailingHost) (failing []*FailingHost, _ error) {
	var names []persistence.CounterName
	for _, h := range hosts {
		for _, queue := range h.queues {
			names = append(names, receiptreturn.LastRetry(queue))
		}
	}
	retries, err := g.config.Store.Counters(ctx, names)
	for i := 0; i < len(hosts) && len(failing) < mostFailingHosts && err == nil; i++ {
		h := hosts[i]
		for j, queue := range h.queues {
			if retries[j] != 0 && err == nil {
				err = h.Sample(ctx, g.config.Store, queue, messages.Instant(retries[j]), messages.At(time.Now()))
			}
		}
		if retries = retries[len(h.queues):]; h.Tries > 0 {
			failing = append(failing, h)
		}
	}
	return failing, err
}

// ReplayCallbacks makes a host's notices due, on every node, and returns how many were waiting.
// After an error, which is a *messages.Refusal, the call may be repeated.
func (g *Gateway) ReplayCallbacks(ctx context.Context, by Operator, at CallbackHost) (waiting int64, _ error) {
	at.Origin = callbackurl.Origin(at.Origin)
	depths, err := readSoon(ctx, g.config.Store.Depths)
	if err != nil {
		return 0, err
	}
	hosts := callbackHosts(depths)
	i := slices.IndexFunc(hosts, func(h *FailingHost) bool { return h.CallbackHost == at })
	if i < 0 {
		return 0, errNoCallbacks
	}
	_, err = g.act(ctx, by, persistence.Action{Verb: persistence.ReplayCallbacks, Subject: string(at.Account) + "@" + at.Origin}, persistence.Unit{})
	for _, queue := range hosts[i].queues {
		if err == nil {
			err = g.replay(ctx, queue, depths[queue])
		}
	}
	return hosts[i].Waiting, err
}

// replay moves no more notices than the queue had, or those that fail again would keep it going.
func (g *Gateway) replay(ctx context.Context, queue messages.QueueName, depth int64) error {
	for after := (messages.Position{}); depth > 0; depth -= replayPage {
		now := messages.At(time.Now())
		if soon := now.Add(receiptreturn.ReplayMargin); after.Due < soon {
			after = messages.Position{Due: soon}
		}
		page, err := readSoon(ctx, func(ctx context.Context) ([]*messages.Notice, error) {
			return g.config.Store.Notices(ctx, queue, after, int(min(depth, replayPage)))
		})
		if len(page) == 0 || err != nil {
			return err
		}
		after = page[len(page)-1].Position()
		if _, err := g.commitAll(ctx, persistence.ByOperator, receiptreturn.Replay(page, now)); err != nil {
			return err
		}
	}
	return nil
}
