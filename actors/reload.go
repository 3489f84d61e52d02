package actors

import (
	"cmp"
	"maps"
	"slices"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/batcher"
	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/coordinator"
	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/inbound"
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/providers"
)

// Settings are the part of a Config that a running gateway can change.
type Settings struct {
	Accounts     []accounts.Account
	Destinations []worker.Destination
	Matching     map[messages.ProviderName]batcher.Matching
	Routes       []routing.Rule
	Costs        map[messages.ProviderName]*numbering.Destinations[messages.Money]
	Lanes        []gate.Lane
	Blocked      *numbering.Destinations[bool] // for every account
	Inbound      []inbound.Rule
	Limits       gate.Limits

	// RoutesVersion stands for all that decides a route. When it changes, even between two runs, what is queued is routed again.
	RoutesVersion string
}

// Reload changes the settings. A destination whose Revision is as before keeps its links.
func (g *Gateway) Reload(by Operator, s Settings) {
	g.reloading.Lock()
	defer g.reloading.Unlock()
	g.apply(s)
	g.record(by, persistence.Action{Verb: persistence.Reload})
}

// apply goes in an order that leaves no route without its workers at any moment.
func (g *Gateway) apply(s Settings) {
	g.accounts.Update(s.Accounts)

	// A removed provider keeps its terms and its matching, for the messages that it has sent.
	terms, removed := map[messages.ProviderName]commitment.ProviderTerms{}, maps.Clone(g.roster.Posts())
	for name := range removed {
		terms[name] = g.terms.Provider(name)
	}
	for _, d := range s.Destinations {
		d.Costs = s.Costs[d.Name]
		terms[d.Name] = d.ProviderTerms
		delete(removed, d.Name)
	}
	g.terms.SetProviders(terms)
	replies, matching := inbound.NewTable(s.Inbound), map[messages.ProviderName]batcher.Matching{}
	for name := range removed {
		matching[name] = g.returns.Load().Providers[name]
	}
	maps.Copy(matching, s.Matching)
	g.returns.Store(&batcher.Settings{Providers: matching, Inbound: replies, Listeners: replies.Listeners()})
	var posts []*worker.Post
	for _, d := range s.Destinations {
		post, fresh := g.roster.Assign(d)
		if posts = append(posts, post); fresh {
			g.providers.Send(supervision.Muster{})
			g.subscribers.Coordinator.Send(coordinator.Staffed{})
		}
	}
	g.posts.Store(&posts)

	g.gate.Store(gate.New(gate.Config{
		Accounts: g.accounts.All(), Lanes: s.Lanes, Blocked: s.Blocked, Filters: g.config.Filters, Pauses: &g.pauses, Buckets: g.buckets,
		Limits: gate.Limits{Pending: cmp.Or(s.Limits.Pending, DefaultPending), PendingPerAccount: cmp.Or(s.Limits.PendingPerAccount, DefaultPendingPerAccount)},
		Router: routing.NewRouter(routing.Config{Rules: s.Routes, Costs: s.Costs, Trust: g.trust}),
	}))
	for name := range removed {
		g.roster.Assign(worker.Destination{Name: name})
	}
	if was := g.routesVersion.Swap(&s.RoutesVersion); was != nil && *was != s.RoutesVersion {
		g.rerouter.Send(routesChanged{})
	}
}

// workers lists every post's, the retired included.
func (g *Gateway) workers() (refs []*supervision.Ref) {
	posts := g.roster.Posts()
	for _, name := range slices.Sorted(maps.Keys(posts)) {
		refs = append(refs, posts[name].Ref)
	}
	return refs
}

// Providers lists those that are configured, in their order.
func (g *Gateway) Providers() []*worker.Post { return *g.posts.Load() }

// Provider is the configured one with this name, or nil.
func (g *Gateway) Provider(name messages.ProviderName) providers.Provider {
	if post := g.roster.Posts()[name]; post != nil {
		return post.Destination().Provider
	}
	return nil
}
