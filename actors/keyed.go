package actors

import (
	"context"

	"github.com/baton/baton/actors/coordinator"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// KeyFor is the key under which Submit would admit this request alone. It is for callers of Admit, who then Recall.
func KeyFor(r *messages.Request, idempotencyKey string) messages.IdempotencyKey {
	return keysFor([]*messages.Request{r}, idempotencyKey)[0]
}

// Recall replaces each refusal in an admission with keys by the decision that its key already has, if it has one.
func (g *Gateway) Recall(ctx context.Context, a *messages.Admission, decisions []messages.Decision) {
	defer g.counters.Decided(a.Requests, decisions)
	var refused []int
	var keys []persistence.ClaimKey
	for i, d := range decisions {
		if d.Refusal != nil {
			refused, keys = append(refused, i), append(keys, coordinator.ClaimKey(a.Requests[i].Account, a.Keys[i]))
		}
	}
	claims, err := g.claims(ctx, keys)
	for n, i := range refused {
		if err != nil {
			decisions[i].Refusal = errNoStore
		} else if claims[n] != nil {
			var same bool
			if decisions[i], same = coordinator.Recall(claims[n], a.Keys[i]); !same {
				decisions[i].Refusal = errReused
			}
		}
	}
}
