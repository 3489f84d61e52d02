// Package campaign sends a list through the batch API, so that nobody gets a message twice however often it is run.
package campaign

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/baton/baton/cmd/baton/recipients"
	"github.com/baton/baton/ingress/listener"
)

// A batch is well within the API's limits, and so is the number of messages that a lost answer leaves in doubt.
const (
	batchRows  = 500
	batchBytes = 4 << 20
)

// Fate is what became of a row.
type Fate string

// The fates.
const (
	Accepted Fate = "accepted"
	Repeated Fate = "already_sent" // by an earlier run, or an earlier row
	Refused  Fate = "refused"
	Bad      Fate = "bad"
	InDoubt  Fate = "in_doubt" // perhaps accepted in an earlier run, and so not sent again
)

// Outcome is the fate of one row.
type Outcome struct {
	Line   int           `json:"line"`
	Fate   Fate          `json:"result"`
	ID     string        `json:"id,omitempty"`
	Code   listener.Code `json:"code,omitempty"`
	Detail string        `json:"detail,omitempty"`
}

// Campaign is one run over a list.
type Campaign struct {
	List     *recipients.List
	Record   *Record
	Compose  func(recipients.Row) ([]byte, error)                                 // a row's JSON
	Post     func(ctx context.Context, key string, body []byte) ([]Result, error) // to the batch API
	Patience time.Duration                                                        // with a gateway that accepts nothing
	Report   func(Outcome)
	Waiting  func(reason error)
}

var errReworded = errors.New("this number has had another text in this campaign; if this is a new message, name a new --campaign")

// Check reports the rows that cannot be sent as they are, and counts all rows. It sends nothing, and comes before Send.
func (c *Campaign) Check(ctx context.Context, bad func(Outcome)) (rows int, _ error) {
	c.Record.newRun()
	err := c.each(ctx, func(row recipients.Row) error {
		rows++
		return c.Record.notice(keyOf(row))
	})
	if err != nil {
		return 0, err
	}
	return rows, c.each(ctx, func(row recipients.Row) error {
		o, err := c.judge(row)
		if o.Fate == Bad {
			bad(o)
		}
		return err
	})
}

func (c *Campaign) each(ctx context.Context, visit func(recipients.Row) error) error {
	for row, err := range c.List.Rows() {
		if err = errors.Join(err, ctx.Err()); err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// judge gives no fate to a row that is to be sent.
func (c *Campaign) judge(row recipients.Row) (Outcome, error) {
	if row.Fault != nil {
		return Outcome{Line: row.Line, Fate: Bad, Detail: row.Fault.Error()}, nil
	}
	key := keyOf(row)
	if sent, err := c.Record.has(key); sent || err != nil {
		return Outcome{Line: row.Line, Fate: Repeated}, err
	}
	if reworded, err := c.Record.reworded(key); reworded || err != nil {
		return Outcome{Line: row.Line, Fate: Bad, Detail: errReworded.Error()}, err
	}
	return Outcome{}, nil
}

// Send offers every row that has not been sent, and reports each row once.
func (c *Campaign) Send(ctx context.Context) error {
	var items []item
	size, held := 0, map[string]bool{}
	flush := func() error {
		full := items
		items, size = nil, 0
		clear(held)
		return c.deliver(ctx, full)
	}
	err := c.each(ctx, func(row recipients.Row) error {
		key := keyOf(row)
		o, err := c.judge(row)
		if o.Fate == "" && held[string(key)] {
			o = Outcome{Line: row.Line, Fate: Repeated}
		}
		if err != nil {
			return err
		} else if o.Fate != "" {
			c.Report(o)
			return nil
		}
		message, err := c.Compose(row)
		items, held[string(key)] = append(items, item{row.Line, key, message}), true
		if size += len(message); err == nil && (len(items) == batchRows || size > batchBytes) {
			return flush()
		}
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}

// deliver offers items until each is accepted or refused for good. Those that must wait go again as a new batch.
func (c *Campaign) deliver(ctx context.Context, items []item) error {
	for deadline := time.Now().Add(c.Patience); len(items) > 0; {
		b := &batch{rand.Text(), time.Now(), items}
		if err := c.Record.begin(b); err != nil {
			return err
		}
		results, err := c.exchange(ctx, b, false)
		if err != nil {
			return err
		}
		var soonest *listener.Problem
		if items, soonest = c.sort(b, results); len(items) < len(b.Items) {
			deadline = time.Now().Add(c.Patience)
		}
		if soonest != nil {
			if err = c.wait(ctx, soonest, deadline); err != nil {
				return err
			}
		}
	}
	return nil
}

// sort reports what is decided, and returns the rest with the refusal that passes first.
func (c *Campaign) sort(b *batch, results []Result) (waiting []item, soonest *listener.Problem) {
	for i, r := range results {
		switch line := b.Items[i].Line; {
		case r.ID != "":
			c.Report(Outcome{Line: line, Fate: Accepted, ID: r.ID})
		case !passes(&r.Problem) || delay(&r.Problem) > c.Patience:
			c.Report(Outcome{Line: line, Fate: Refused, Code: r.Code, Detail: r.Detail})
		default:
			if waiting = append(waiting, b.Items[i]); soonest == nil || r.RetryAfter < soonest.RetryAfter {
				soonest = &r.Problem
			}
		}
	}
	return waiting, soonest
}
