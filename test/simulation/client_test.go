package simulation

import (
	"context"
	"fmt"
	"time"

	"github.com/baton/baton/actors/receiptreturn"
	"github.com/baton/baton/messages"
)

const clientWindow = 1

// client is an account's connection, which takes its receipts as an SMPP bind does.
type client struct {
	life    *life
	account messages.AccountName
	stalled bool
	busy    int
	unread  []func()
}

func (l *life) attach(account messages.AccountName) *client {
	c := &client{life: l, account: account}
	l.gateway.Attach(account, c)
	return c
}

func (*client) Window() int { return clientWindow }

func (c *client) Offer(n *messages.Notice, done receiptreturn.Done) (taken bool) {
	c.life.panicAt(panicInOffer)
	c.life.locked(func() {
		if taken = c.busy < clientWindow; !taken {
			return
		}
		c.busy++
		if read := func() { c.read(n, done) }; c.stalled {
			c.unread = append(c.unread, read)
		} else {
			time.AfterFunc(time.Millisecond, read)
		}
	})
	return taken
}

// read acknowledges a notice. In a storm the client sometimes refuses it, or loses the link after reading it.
func (c *client) read(n *messages.Notice, done receiptreturn.Done) {
	l := c.life
	var result receiptreturn.Result
	l.ifAlive(func() {
		c.busy--
		if result = receiptreturn.Acknowledged; l.stormy && l.jitter.IntN(10) == 0 {
			l.tally["notice refused or its answer lost"]++
			result = oneOf(l.jitter, receiptreturn.Refused, receiptreturn.Lost)
		}
		if result != receiptreturn.Refused {
			l.told[n.Event.Message] = append(l.told[n.Event.Message], n.Event)
		}
	})
	if result != 0 {
		done(n, result)
	}
}

func (c *client) resume() {
	for _, read := range c.unread {
		time.AfterFunc(0, read)
	}
	c.stalled, c.unread = false, nil
}

// draft makes requests, each for a recipient of its own.
func (c *client) draft(n int, route string) []*messages.Request {
	requests := make([]*messages.Request, n)
	for i := range requests {
		c.life.serial++
		requests[i] = &messages.Request{
			Account: c.account, From: must(messages.ParseSender("Shop")), To: must(messages.ParseRecipient(fmt.Sprintf("%s%07d", route, c.life.serial))),
			Content: messages.TextContent("Your code is 4821"), Validity: 10 * time.Second,
			Return: messages.Return{Via: messages.ViaSMPP, On: messages.OnFinal | messages.OnDelivered | messages.OnFailed},
		}
	}
	return requests
}

// submit returns the ids that the client was given.
func (l *life) submit(requests []*messages.Request) (ids []messages.SourceID) {
	decisions, _ := l.gateway.Submit(context.Background(), requests, "") // with no answer, nothing is promised
	l.ifAlive(func() {
		for _, d := range decisions {
			if d.Refusal == nil {
				l.accepted[d.ID], ids = true, append(ids, d.ID)
			}
		}
	})
	return ids
}

func (l *life) cancel(id messages.SourceID) {
	if l.gateway.Cancel(context.Background(), id) == nil {
		l.ifAlive(func() { l.cancelled[id] = true })
	}
}
