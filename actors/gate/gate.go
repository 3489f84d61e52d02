// Package gate decides whether a request becomes a message. Every ingress goes through it.
//
// Prepare finds whose rules apply, Needs says what to read from the store, Admit decides, and Spend uses up what it took.
package gate

import (
	"slices"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/meter"
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/actors/pause"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Limits bound the messages that have been accepted and not yet taken by a carrier.
type Limits struct {
	Pending           int64
	PendingPerAccount int64
}

// Load is how much of each limit is in use.
type Load struct{ Total, Account int64 }

// Filter is an embedding program's own step. It returns nil to let a request pass, must not block,
// and may be called from several goroutines, and more than once for a request.
type Filter func(*messages.Request) *messages.Refusal

// Config is the settings that admission depends on.
type Config struct {
	Accounts []*accounts.Account
	Lanes    []Lane
	Blocked  *numbering.Destinations[bool] // for every account
	Router   *routing.Router
	Limits   Limits
	Filters  []Filter
	Pauses   *pause.Board
	Buckets  *meter.Memory // nil when nodes share the store, which then keeps them
}

// Gate is a Config made ready for use. It is safe for concurrent use.
type Gate struct {
	Config
	clients map[messages.AccountName]*client
	lanes   map[messages.LaneName]*lane
	learns  bool
	longest int // the most parts that any account may send
}

// New indexes the settings.
func New(c Config) *Gate {
	g := &Gate{Config: c, clients: map[messages.AccountName]*client{}, lanes: map[messages.LaneName]*lane{}, learns: c.Router.Learns()}
	for _, account := range c.Accounts {
		g.clients[account.Name], g.longest = newClient(account), max(g.longest, account.MaxParts)
	}
	for _, l := range append([]Lane{{Name: messages.DefaultLane}}, c.Lanes...) {
		g.lanes[l.Name], g.learns = newLane(l, c.Accounts), g.learns || l.MinTrust > 0
	}
	return g
}

// Learns reports whether anything depends on the providers' trust.
func (g *Gate) Learns() bool { return g.learns }

// Pass is what the gate worked out about a request that it lets through.
type Pass struct {
	Request    *messages.Request // with the addresses that go to the carrier
	Route      messages.Route
	Price      messages.Money // of one part
	Charge     messages.Money
	Supersedes *messages.Message
	LastWrite  persistence.Claim // has a key if the request has a replace key; its value and expiry are the message's
}

// Admit takes the steps in their order. It changes nothing, so a refusal uses nothing up.
// The last step, the ledger's entry, is the journal's.
func (g *Gate) Admit(a *Application, facts *Facts, load Load, now messages.Instant) (pass Pass, refusal *messages.Refusal) {
	if refusal = valid(a, now); refusal != nil {
		return pass, refusal
	}
	if g.Pauses.Paused(a.lane.pause, a.lane.Paused) {
		return pass, a.lane.paused
	}
	if refusal = g.writer(a, facts); refusal != nil {
		return pass, refusal
	}
	if refusal = g.rate(a, facts, now); refusal != nil {
		return pass, refusal
	}
	if refusal = g.trust(a, &pass, now); refusal != nil {
		return pass, refusal
	}
	if refusal = a.lane.checkType(a); refusal != nil {
		return pass, refusal
	}
	lastWrite(a, facts, &pass)
	return pass, g.commitment(a, facts, load, &pass)
}

// Amend checks a request that replaces a waiting message's own, and counts its parts. The rest was settled at
// admission, so it may not need more parts than were counted against rates and credit there.
func (g *Gate) Amend(r *messages.Request, counted int, now messages.Instant) (Application, *messages.Refusal) {
	a := g.Prepare(r, now)
	refusal := valid(&a, now)
	if refusal == nil {
		refusal = g.filter(r)
	}
	if refusal == nil {
		refusal = a.lane.checkType(&a)
	}
	if refusal == nil && a.Parts > counted && (len(a.draws) > 0 || a.client.Prepaid) {
		refusal = invalid(messages.FieldText, "needs more parts than the message that it replaces")
	}
	return a, refusal
}

// Reroute takes a waiting message through the router again, less the providers that have handed it on. The route may be empty.
func (g *Gate) Reroute(m *messages.Message, now messages.Instant, dry bool) (*messages.Request, messages.Route) {
	asked := m.Request
	if m.AskedFrom != "" {
		asked = new(*asked)
		asked.AskedFrom, asked.From = "", messages.Address{Value: m.AskedFrom}
		if from, err := messages.ParseSender(m.AskedFrom); err == nil {
			asked.From = from
		}
	}
	query := routing.Query{Request: asked, Digits: numbering.Canonical(m.To, ""), Country: m.Country, Parts: m.Segments, Now: now, Dry: dry}
	if l := g.lanes[m.Lane]; l != nil {
		query.MinTrust = l.MinTrust
	}
	plan, verdict := g.Router.Plan(&query)
	if query.MinTrust = 0; verdict == routing.Untrusted { // it has been accepted, and must go somewhere
		plan, _ = g.Router.Plan(&query)
	}
	untried := slices.DeleteFunc(slices.Clone(plan.Route.Providers), func(p messages.ProviderName) bool {
		return slices.ContainsFunc(m.Attempts, func(a messages.Attempt) bool { return a.Provider == p && a.Code != "" })
	})
	if len(untried) > 0 {
		plan.Route.Providers = untried
	}
	return readdress(asked, plan.From, plan.To), plan.Route
}
