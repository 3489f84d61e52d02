package simulation

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
)

var errLink = errors.New("the link is down")

// part is one submit_sm of a message.
type part struct {
	message messages.SourceID
	index   int
}

// carrier keeps its receipts and inbound messages until they are acknowledged, whatever becomes of links and lives.
type carrier struct {
	name     messages.ProviderName
	refusing bool // connections
	silent   bool // it binds, and ignores every submit
	open     []*link

	lastID, lastTicket int
	owed               []*delivery
	acknowledged       []*delivery
}

// delivery is a receipt or an inbound message.
type delivery struct {
	providers.Report
	via *link // nil while there is none
}

func (c *carrier) owe(r providers.Report, after time.Duration) {
	c.lastTicket++
	r.Tickets = []providers.Ticket{providers.Ticket(c.lastTicket)}
	d := &delivery{Report: r}
	c.owed = append(c.owed, d)
	c.deliver(d, after)
}

func (c *carrier) deliver(d *delivery, after time.Duration) {
	if d.via = nil; len(c.open) > 0 {
		d.via = c.open[int(d.Tickets[0])%len(c.open)]
		d.via.say(providers.Report{Receipts: slices.Clone(d.Receipts), Inbound: d.Inbound, Tickets: d.Tickets}, after)
	}
}

// redeliver sends again what was on its way through a link, or through none.
func (c *carrier) redeliver(via *link) {
	for _, d := range c.owed {
		if d.via == via {
			c.deliver(d, time.Duration(d.Tickets[0]%5)*time.Millisecond)
		}
	}
}

func (c *carrier) dropLinks() {
	for _, k := range c.open {
		k.drop()
	}
}

// provider is a life's way to a carrier.
type provider struct {
	life    *life
	carrier *carrier
}

func (p provider) Links() int { return p.life.links }

// Split numbers the parts in a field that is otherwise unused.
func (p provider) Split(m *messages.Message) []messages.Content {
	p.life.panicAt(panicInSplit)
	parts := make([]messages.Content, m.Segments)
	for i := range parts {
		parts[i].ProtocolID = byte(i)
	}
	return parts
}

func (p provider) Connect(context.Context, int) (opened providers.Link, err error) {
	err = errLink
	p.life.ifAlive(func() {
		if c := p.carrier; !c.refusing {
			k := &link{provider: p, reports: make(chan providers.Report)}
			k.up, k.drop = context.WithCancel(context.Background())
			c.open = append(c.open, k)
			c.redeliver(nil)
			opened, err = k, nil
		}
	})
	return opened, err
}

type link struct {
	provider
	reports chan providers.Report
	up      context.Context
	drop    context.CancelFunc
}

func (k *link) Window() int { return k.life.window }

func (k *link) say(r providers.Report, after time.Duration) {
	time.AfterFunc(after, func() {
		select {
		case k.reports <- r:
		case <-k.up.Done():
		}
	})
}

func (k *link) Serve(ctx context.Context, report func(providers.Report)) error {
	defer k.life.locked(k.close)
	for {
		select {
		case r := <-k.reports:
			k.life.panicAt(panicInServe)
			report(r)
		case <-k.up.Done():
			return errLink
		case <-ctx.Done():
			return nil
		}
	}
}

func (k *link) close() {
	k.drop()
	k.life.mayRepeat += 2 * k.Window()
	k.carrier.open = slices.DeleteFunc(k.carrier.open, func(other *link) bool { return other == k })
	k.carrier.redeliver(k)
}

func (k *link) Acknowledge(tickets []providers.Ticket) {
	k.life.ifAlive(func() {
		c := k.carrier
		if i := slices.IndexFunc(c.owed, func(d *delivery) bool { return slices.Contains(tickets, d.Tickets[0]) }); i >= 0 && k.up.Err() == nil {
			c.acknowledged = append(c.acknowledged, c.owed[i])
			c.owed = slices.Delete(c.owed, i, i+1)
		}
	})
}

func (k *link) Submit(s providers.Submission) {
	l := k.life
	l.ifAlive(func() {
		if k.up.Err() != nil || k.carrier.silent {
			return
		}
		// The dice go by the part and its try, so that the order of submits does not change their fates.
		p, recipient := part{s.Message.ID, int(s.Content.ProtocolID)}, must(strconv.ParseUint(s.Message.To.Digits(), 10, 64))
		l.submits[p]++
		k.answer(s, p, l.dice(recipient<<16|uint64(p.index<<12|l.submits[p])))
	})
	l.panicAt(panicInSubmit)
}

func (k *link) answer(s providers.Submission, p part, dice *rand.Rand) {
	l, after := k.life, time.Duration(1+dice.IntN(4))*time.Millisecond
	result := func(outcome providers.Outcome, id string, after time.Duration) {
		k.say(providers.Report{Results: []providers.Result{{Token: s.Token, Outcome: outcome, CarrierID: id}}}, after)
	}
	switch draw := dice.IntN(100); {
	case !l.stormy || draw >= 16:
		result(providers.Accepted, k.take(s, p, dice), after)
	case draw < 10:
		l.tally["submit refused"]++
		result(oneOf(dice, providers.Throttled, providers.Retry, providers.Retry, providers.Delegate, providers.Reject), "", after)
	case draw < 14:
		l.tally["answer late or lost"]++
		l.mayRepeat++
		id := k.take(s, p, dice)
		if result(providers.InDoubt, "", 20*after); draw < 12 {
			result(providers.Accepted, id, 20*after+oneOf(dice, time.Millisecond, 5*time.Millisecond, time.Second))
		}
	default:
		l.tally["link dropped at a submit"]++
		k.take(s, p, dice)
		k.drop()
	}
}

// take sends a part on to its handset. In a storm its receipts overtake the answer and each other, repeat, or never come.
func (k *link) take(s providers.Submission, p part, dice *rand.Rand) (id string) {
	c := k.carrier
	c.lastID++
	k.life.taken[p]++
	id = fmt.Sprintf("%s-%d", c.name, c.lastID)
	fate := fateOf(s.Message)
	states, delays := []messages.State{fate}, []time.Duration{5 * time.Millisecond}
	if k.life.stormy {
		states = oneOf(dice, states, states, states, states, states, nil, []messages.State{fate, fate}, []messages.State{messages.Sent, fate})
		delays = append(delays, 0, time.Millisecond, 3*time.Millisecond, 50*time.Millisecond, time.Second)
	}
	for _, state := range states {
		c.owe(providers.Report{Receipts: []messages.Receipt{{CarrierID: id, To: s.Message.To.Digits(), State: state}}}, oneOf(dice, delays...))
	}
	return id
}

// fateOf goes by the recipient, so that a receipt that reaches the wrong message shows.
func fateOf(m *messages.Message) messages.State {
	if digits := m.To.Digits(); digits[len(digits)-1] == '7' {
		return messages.Failed
	}
	return messages.Delivered
}
