package gate

import (
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/messages"
)

var (
	errSender    = refuse(messages.StepWriters, messages.SenderNotAllowed, "this account may not use this sender")
	errCountry   = refuse(messages.StepWriters, messages.RecipientNotAllowed, "this account may not send to this country")
	errBlocked   = refuse(messages.StepWriters, messages.RecipientNotAllowed, "this recipient is on a block list")
	errOptedOut  = refuse(messages.StepWriters, messages.OptedOut, "this recipient has opted out of this account's messages")
	errNoRoute   = refuse(messages.StepTrust, messages.NoRoute, "no route matches this message")
	errUntrusted = refuse(messages.StepTrust, messages.UntrustedRoute, "every provider for this recipient is below the lane's min_trust")
	errNoPrice   = refuse(messages.StepCommitment, messages.NoRoute, "this prepaid account has no price for this recipient")
	errNoCredit  = refuse(messages.StepCommitment, messages.NoCredit, "this account's credit does not cover this message")

	errFull        = refuse(messages.StepCommitment, messages.QueueFull, "the gateway's queue is full (limits.pending)")
	errAccountFull = refuse(messages.StepCommitment, messages.QueueFull, "this account's queue is full (limits.pending_per_account)")
)

func (g *Gate) writer(a *Application, facts *Facts) *messages.Refusal {
	listed := func(list *numbering.Destinations[bool]) bool {
		_, found := list.Find(a.Digits, a.Country)
		return found
	}
	switch c := a.client; {
	case len(a.lane.Writers) > 0 && !a.lane.writers[c.Name]:
		return refuse(messages.StepWriters, messages.NotAWriter, "this account is not a writer of the lane %s", a.Lane)
	case !c.maySendAs(a.From):
		return errSender
	case c.Countries != nil && !listed(c.Countries):
		return errCountry
	case listed(g.Blocked) || listed(c.Blocked):
		return errBlocked
	case a.optOut != "" && facts.optedOut[a.optOut]:
		return errOptedOut
	}
	return g.filter(a.Request)
}

func (g *Gate) filter(r *messages.Request) *messages.Refusal {
	for _, filter := range g.Filters {
		if refusal := filter(r); refusal != nil {
			return refusal
		}
	}
	return nil
}

// Query is what the router is asked, once Admit has counted the parts.
func (a *Application) Query(now messages.Instant) routing.Query {
	r := a.Request
	if a.client.Home != "" {
		r = readdress(r, r.From, numbering.Normalise(r.To, a.client.Home))
	}
	return routing.Query{Request: r, Digits: a.Digits, Country: a.Country, Parts: a.Parts, Now: now, MinTrust: a.lane.MinTrust, Dry: a.Dry}
}

// trust finds the route, less the providers that the lane does not trust.
func (g *Gate) trust(a *Application, pass *Pass, now messages.Instant) *messages.Refusal {
	query := a.Query(now)
	plan, verdict := g.Router.Plan(&query)
	switch verdict {
	case routing.NoRoute:
		return errNoRoute
	case routing.Untrusted:
		return errUntrusted
	}
	pass.Route, pass.Request = plan.Route, readdress(query.Request, plan.From, plan.To)
	return nil
}

// readdress leaves the client's request as it is, since that may have to pass the gate again.
func readdress(r *messages.Request, from, to messages.Address) *messages.Request {
	if r.From == from && r.To == to {
		return r
	}
	changed := *r
	if changed.From, changed.To = from, to; from != r.From {
		changed.AskedFrom = r.From.Value
	}
	return &changed
}

// lastWrite leaves a message alone that is still gathering its pieces, since only some of them would go.
func lastWrite(a *Application, facts *Facts, pass *Pass) {
	if pass.LastWrite.Key = a.lastWrite; a.lastWrite == "" {
		return
	}
	if last := facts.last[a.lastWrite]; last != nil {
		if pass.LastWrite.Replaces = last.ID[:]; last.Stage == messages.Pending && last.Untouched() {
			pass.Supersedes = last
		}
	}
}

// commitment prices the message. The passing refusal comes last, so that a client does not retry what can never work.
func (g *Gate) commitment(a *Application, facts *Facts, load Load, pass *Pass) *messages.Refusal {
	var priced bool
	pass.Price, priced = a.client.Prices.Find(a.Digits, a.Country)
	if a.client.Prepaid {
		if pass.Charge = pass.Price.Times(a.Parts); !priced {
			return errNoPrice
		} else if pass.net() > messages.Money(facts.counters[a.client.credit]) {
			return errNoCredit
		}
	}
	switch {
	case load.Total >= room(g.Limits.Pending, a.Priority):
		return errFull
	case load.Account >= room(g.Limits.PendingPerAccount, a.Priority):
		return errAccountFull
	}
	return nil
}

// net is the charge, less the refund of the message that it supersedes.
func (p *Pass) net() messages.Money {
	if p.Supersedes != nil {
		return p.Charge - p.Supersedes.Charged
	}
	return p.Charge
}

// room keeps a hundredth more, and at least ten, for the most urgent messages.
func room(limit int64, priority messages.Priority) int64 {
	if priority == messages.MaxPriority {
		return limit + max(limit/100, 10)
	}
	return limit
}
