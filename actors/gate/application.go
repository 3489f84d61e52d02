package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/meter"
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// client is an account, indexed.
type client struct {
	*accounts.Account
	senders  map[string]bool
	openings []string // of the senders that end in *
	meters   []*meter.Meter
	credit   persistence.CounterName
}

func newClient(a *accounts.Account) *client {
	c := &client{Account: a, senders: map[string]bool{}, meters: a.Limits.Meters("account", string(a.Name)), credit: commitment.Credit(a.Name)}
	for _, sender := range a.Senders {
		if opening, open := strings.CutSuffix(accounts.SenderKey(sender), "*"); open {
			c.openings = append(c.openings, opening)
		} else {
			c.senders[opening], c.senders[sender] = true, true
		}
	}
	return c
}

func (c *client) maySendAs(from messages.Address) bool {
	if len(c.Senders) == 0 || c.senders[from.Value] {
		return true
	}
	sender := accounts.SenderKey(from.Value)
	return c.senders[sender] || slices.ContainsFunc(c.openings, func(opening string) bool { return strings.HasPrefix(sender, opening) })
}

func (c *client) laneFor(r *messages.Request) messages.LaneName {
	name := cmp.Or(r.Lane, c.LaneByServiceType[r.Content.ServiceType])
	if name == "" && len(c.LaneBySender) > 0 {
		name = c.LaneBySender[accounts.SenderKey(r.From.Value)]
	}
	return cmp.Or(name, c.Lane, messages.DefaultLane)
}

// Application is a request, and whose rules apply to it.
type Application struct {
	*messages.Request
	Digits   string // the recipient, as lists, rates and prices spell it
	Country  messages.Country
	Segments int // submits; Admit counts them
	Parts    int // that reach the handset, which is what rates and prices count
	Dry      bool

	client    *client
	lane      *lane
	draws     []draw
	optOut    persistence.RowKey
	lastWrite persistence.ClaimKey
}

// Prepare gives the request its lane, and what follows from that. Doing so again changes nothing.
func (g *Gate) Prepare(r *messages.Request, now messages.Instant) Application {
	a := Application{Request: r, client: g.clients[r.Account]}
	if a.client == nil {
		return a
	}
	if a.lane = g.lanes[a.client.laneFor(r)]; a.lane == nil {
		return a
	}
	a.Digits = numbering.Canonical(r.To, a.client.Home)
	a.Country = numbering.CountryOf(a.Digits)
	a.inherit()
	a.findBuckets(g.Buckets, now)
	a.findKeys()
	return a
}

// inherit writes only what differs, so that a request may be submitted again while its first message is in use.
func (a *Application) inherit() {
	priority, validity := a.Priority, cmp.Or(a.Validity, a.lane.Validity)
	if priority == 0 && !a.Ranked {
		priority = a.lane.Priority
	}
	if most := a.client.MaxPriority; most != nil && priority <= messages.MaxPriority {
		priority = min(priority, *most)
	}
	if a.Lane != a.lane.Name || a.Priority != priority || a.Validity != validity {
		a.Lane, a.Priority, a.Validity = a.lane.Name, priority, validity
	}
}
