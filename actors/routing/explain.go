package routing

import (
	"cmp"
	"slices"

	"github.com/baton/baton/messages"
)

const mostMisses = 20

// Explanation is a Plan with its reasons.
type Explanation struct {
	Verdict    Verdict           `json:"verdict"`
	Rule       *int              `json:"rule,omitempty"` // counts from 0; nil if none matches
	Name       string            `json:"name,omitempty"`
	Strategy   messages.Strategy `json:"strategy,omitempty"`
	From       string            `json:"from,omitempty"`
	To         string            `json:"to,omitempty"`
	Providers  []Candidate       `json:"providers,omitempty"`   // in the order that they would be tried, then those skipped
	Misses     []Miss            `json:"misses,omitempty"`      // earlier rules
	MoreMisses int               `json:"more_misses,omitempty"` // left out of Misses
}

// Candidate is one provider of the rule that matched.
type Candidate struct {
	Score
	Weight  *int            `json:"weight,omitempty"`
	Cost    *messages.Money `json:"cost,omitempty"` // of one part
	Skipped bool            `json:"skipped"`        // for being under the lane's min_trust
}

// Miss is a rule that did not match, and the first of its conditions to fail.
type Miss struct {
	Rule      int       `json:"rule"`
	Name      string    `json:"name,omitempty"`
	Condition Condition `json:"condition"`
	Error     string    `json:"error,omitempty"` // of an expression that could not be evaluated
}

// Explain says what Plan would do, probes aside. It changes nothing.
func (r *Router) Explain(query *Query) Explanation {
	q := *query
	q.Dry = true
	plan, verdict := r.Plan(&q)
	e, before := Explanation{Verdict: verdict}, len(r.rules)
	if verdict != NoRoute {
		before = plan.Rule
		e.Rule, e.Name, e.Strategy = &plan.Rule, plan.Name, cmp.Or(plan.Route.Strategy, messages.Failover)
		e.From, e.To = plan.From.String(), plan.To.String()
		e.Providers = r.rules[plan.Rule].ranking.candidates(plan.Route.Providers, &q)
	}
	e.Misses = r.misses(before, &q)
	e.MoreMisses = before - len(e.Misses)
	return e
}

// misses prefers the rules that the recipient's prefix does not rule out, since those are the ones that surprise.
func (r *Router) misses(before int, q *Query) []Miss {
	prefixed := map[int]bool{}
	for _, s := range r.index.byPrefix.Of(q.Digits) {
		for _, i := range r.index.list(s) {
			prefixed[i] = true
		}
	}
	var near, far []Miss
	for i := 0; i < before && len(near) < mostMisses; i++ {
		if rule := &r.rules[i]; !rule.prefixed || prefixed[i] {
			near = append(near, rule.miss(i, q))
		} else if len(far) < mostMisses {
			far = append(far, Miss{Rule: i, Name: rule.name, Condition: "to_prefix"})
		}
	}
	misses := slices.Concat(near, far[:min(len(far), mostMisses-len(near))])
	slices.SortFunc(misses, func(a, b Miss) int { return cmp.Compare(a.Rule, b.Rule) })
	return misses
}

func (r *rule) miss(i int, q *Query) Miss {
	m := Miss{Rule: i, Name: r.name, Condition: r.unmet(q)}
	if m.Condition == "expr" {
		if _, err := r.expr.run(q); err != nil {
			m.Error = plainly(err).Error()
		}
	}
	return m
}

func (r *ranking) candidates(planned []messages.ProviderName, q *Query) (candidates []Candidate) {
	skipped := slices.DeleteFunc(slices.Clone(r.Providers), func(name messages.ProviderName) bool { return slices.Contains(planned, name) })
	r.trust.mu.Lock()
	defer r.trust.mu.Unlock()
	for place, name := range slices.Concat(planned, skipped) {
		i := slices.Index(r.Providers, name)
		c := Candidate{Score: r.trust.scoreOf(destination{name, q.Country}, q.Now), Skipped: place >= len(planned)}
		if r.weights != nil {
			c.Weight = new(r.weights[i])
		}
		if cost, known := r.costs[i].Find(q.Digits, q.Country); known {
			c.Cost = &cost
		}
		candidates = append(candidates, c)
	}
	return candidates
}
