package routing

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
)

const (
	exploreEvery = 50   // Best gives one message in this many to a provider that does not lead
	leadMargin   = 0.05 // of merit, by which the leader must be beaten, so that noise moves no traffic
	mostOrders   = 1024 // remembered for one rule
)

// order lists a rule's providers by their positions in it.
type order []byte

// promote moves a provider to the front.
func (o order) promote(provider byte) {
	copy(o[1:], o[:slices.Index(o, provider)])
	o[0] = provider
}

// ranking puts one rule's providers in order. Each distinct order is a queue, so the strategies vary
// only the places that matter, and leave the rest as configured.
type ranking struct {
	messages.Route
	trust   *Trust
	costs   []*numbering.Destinations[messages.Money]
	weights []int

	mu       sync.Mutex
	orders   map[string][]messages.ProviderName
	firsts   rota
	seconds  []rota // for each first
	contests map[messages.Country]contest
}

func newRanking(rule *Rule, c *Config) *ranking {
	r := &ranking{Route: rule.Route, trust: c.Trust}
	for _, name := range r.Providers {
		r.costs = append(r.costs, c.Costs[name])
	}
	switch n := len(r.Providers); r.Strategy {
	case messages.Weighted:
		r.firsts = make(rota, n)
		for _, name := range r.Providers {
			weight := 1
			if len(rule.Weights) > 0 {
				weight = rule.Weights[name]
			}
			r.weights, r.seconds = append(r.weights, weight), append(r.seconds, make(rota, n))
		}
	case messages.Best:
		r.contests = map[messages.Country]contest{}
	default:
	}
	return r
}

func (r *ranking) route(q *Query) messages.Route {
	o := make(order, 0, MaxProviders)
	for i := range r.Providers {
		o = append(o, byte(i))
	}
	// A client's long message follows its first piece, so the others must take no turn.
	counts := !q.Dry && (!q.Content.Piece.Valid() || q.Content.Piece.Index == 1)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch r.Strategy {
	case messages.Weighted:
		r.byWeight(o, counts)
	case messages.Cheapest:
		r.byCost(o, q)
	case messages.Best:
		r.byMerit(o, q, counts)
	default:
	}
	if q.MinTrust > 0 {
		o = r.trust.sift(o, r.Providers, q)
	}
	return messages.Route{Providers: r.spell(o), Strategy: r.Strategy}
}

// spell gives the messages with one order one slice.
func (r *ranking) spell(o order) []messages.ProviderName {
	names, ok := r.orders[string(o)]
	if ok {
		return names
	}
	if r.orders == nil || len(r.orders) == mostOrders {
		r.orders = map[string][]messages.ProviderName{}
	}
	names = make([]messages.ProviderName, len(o))
	for i, provider := range o {
		names[i] = r.Providers[provider]
	}
	r.orders[string(o)] = names
	return names
}

// rota is smooth weighted round robin: what each provider is owed. Shares are exact over each round, and interleaved.
type rota []int

// next returns the provider whose turn it is, other than except, or -1 if none has weight.
func (owed rota) next(weights []int, except int, advance bool) int {
	next, total := -1, 0
	for i, weight := range weights {
		if i != except && weight > 0 {
			if total += weight; next < 0 || owed[i]+weight > owed[next]+weights[next] {
				next = i
			}
		}
	}
	if advance && next >= 0 {
		for i, weight := range weights {
			if i != except {
				owed[i] += weight
			}
		}
		owed[next] -= total
	}
	return next
}

// byWeight deals the second place by weight too, so that the share of a provider that is down spreads over the others.
func (r *ranking) byWeight(o order, counts bool) {
	slices.SortStableFunc(o, func(a, b byte) int { return cmp.Compare(r.weights[b], r.weights[a]) })
	first := r.firsts.next(r.weights, -1, counts)
	if first < 0 {
		return
	}
	if second := r.seconds[first].next(r.weights, first, counts); second >= 0 {
		o.promote(byte(second))
	}
	o.promote(byte(first))
}

func (r *ranking) byCost(o order, q *Query) {
	costs := make([]messages.Money, 0, MaxProviders)
	for _, table := range r.costs {
		cost, known := table.Find(q.Digits, q.Country)
		if !known {
			cost = math.MaxInt64
		}
		costs = append(costs, cost)
	}
	slices.SortStableFunc(o, func(a, b byte) int { return cmp.Compare(costs[a], costs[b]) })
}

// contest is the state of Best for one country.
type contest struct {
	leader byte
	turns  int
}

func (r *ranking) byMerit(o order, q *Query, counts bool) {
	c := r.contests[q.Country]
	merits := r.trust.merits(make([]float64, 0, MaxProviders), r.Providers, q)
	if best := slices.Max(merits); best > merits[c.leader]+leadMargin {
		c.leader = byte(slices.Index(merits, best))
	}
	o.promote(c.leader)
	if c.turns++; c.turns%exploreEvery == 0 && len(o) > 1 {
		o.promote(o[1+c.turns/exploreEvery%(len(o)-1)])
	}
	if counts {
		r.contests[q.Country] = c
	}
}
