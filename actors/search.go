package actors

import (
	"context"
	"slices"

	"github.com/baton/baton/actors/search"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// mostFound is how many messages a search returns.
const mostFound = 50

func (g *Gateway) index() *search.Index {
	return &search.Index{Store: g.config.Store, Commit: func(ctx context.Context, unit persistence.Unit) (bool, error) {
		return g.commit(ctx, persistence.ByRetention, unit)
	}}
}

// query reads a national number as any account would.
func (g *Gateway) query(text string) search.Query {
	var homes []messages.Country
	for _, account := range g.accounts.All() {
		if account.Home != "" && !slices.Contains(homes, account.Home) {
			homes = append(homes, account.Home)
		}
	}
	return search.NewQuery(text, homes)
}

// Search returns the newest messages, of any account, that have a text as their id, short id, number, reference or
// carrier id, and whether there are more. The error is a *messages.Refusal.
func (g *Gateway) Search(ctx context.Context, text string) (found []*messages.Message, more bool, err error) {
	found, err = readSoon(ctx, func(ctx context.Context) (found []*messages.Message, err error) {
		found, more, err = g.index().Find(ctx, g.query(text), mostFound)
		for i, m := range found {
			if m.Stage == messages.Riding && err == nil {
				found[i], err = g.Message(ctx, m.ID)
			}
		}
		return slices.DeleteFunc(found, func(m *messages.Message) bool { return m == nil }), err
	})
	return found, more, err
}
