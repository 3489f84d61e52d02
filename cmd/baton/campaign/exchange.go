package campaign

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/baton/baton/actors/coordinator"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages"
)

const (
	keyTrusted   = coordinator.KeyLifetime - time.Hour // the margin is for clocks that differ
	answerWithin = time.Minute
	unavailable  = listener.Code(messages.Unavailable)
)

// Result is the batch API's answer for one message: an id, or a problem.
type Result struct {
	ID string `json:"id"`
	listener.Problem
}

// Resume settles the batch that an earlier run left without an answer. It comes before Check.
func (c *Campaign) Resume(ctx context.Context) error {
	b, err := c.Record.unsettled()
	if b == nil || err != nil {
		return err
	}
	_, err = c.exchange(ctx, b, true)
	if p, ok := errors.AsType[*listener.Problem](err); !errors.Is(err, errForgotten) && (!ok || p.Code != listener.Code(messages.KeyReused)) {
		return err
	}
	for _, i := range b.Items {
		c.Report(Outcome{Line: i.Line, Fate: InDoubt, Detail: "an earlier run got no answer for this line, and the gateway can no longer tell; it is not sent again"})
	}
	return c.Record.settle(b.Items)
}

var errForgotten = errors.New("the gateway has forgotten the batch")

// exchange repeats a request until the fate of every message is certain, and records it. While any is in doubt, the batch stays open.
func (c *Campaign) exchange(ctx context.Context, b *batch, doubt bool) ([]Result, error) {
	for deadline := time.Now().Add(c.Patience); time.Now().Round(0).Sub(b.Since) < keyTrusted; {
		results, err := c.post(ctx, b)
		if err == nil {
			return results, c.Record.settle(accepted(b, results))
		}
		p, answered := errors.AsType[*listener.Problem](err)
		dial, _ := errors.AsType[*net.OpError](err)
		untouched := answered && p.Code != unavailable && p.Code != listener.Internal || dial != nil && dial.Op == "dial"
		if doubt = doubt || !untouched; answered && passes(p) || !answered && doubt {
			err = c.wait(ctx, err, deadline)
		}
		if err != nil && doubt {
			return nil, err
		} else if err != nil {
			return nil, errors.Join(err, c.Record.settle(nil))
		}
	}
	return nil, errForgotten
}

// post waits for its answer even when the run is interrupted, so that nothing is left in doubt.
func (c *Campaign) post(ctx context.Context, b *batch) ([]Result, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerWithin)
	defer cancel()
	documents := make([][]byte, len(b.Items))
	for n, i := range b.Items {
		documents[n] = i.Message
	}
	results, err := c.Post(ctx, b.Key, fmt.Appendf(nil, `{"messages":[%s]}`, bytes.Join(documents, []byte(","))))
	if err == nil && len(results) != len(b.Items) {
		return nil, errors.New("the answer is not a gateway's; check the address")
	}
	for _, r := range results {
		if r.Code == unavailable {
			return nil, &r.Problem
		}
	}
	return results, err
}

func accepted(b *batch, results []Result) (sent []item) {
	for i, r := range results {
		if r.ID != "" {
			sent = append(sent, b.Items[i])
		}
	}
	return sent
}

func passes(p *listener.Problem) bool {
	return p.Status == http.StatusTooManyRequests || p.Status == http.StatusServiceUnavailable
}

func delay(reason error) time.Duration {
	if p, ok := errors.AsType[*listener.Problem](reason); ok && p.RetryAfter > 0 {
		return time.Duration(p.RetryAfter) * time.Second
	}
	return time.Second
}

// wait returns the reason itself once the deadline has passed.
func (c *Campaign) wait(ctx context.Context, reason error, deadline time.Time) error {
	if !time.Now().Before(deadline) {
		return reason
	}
	c.Waiting(reason)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(delay(reason)):
		return nil
	}
}
