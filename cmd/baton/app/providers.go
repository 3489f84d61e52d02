package app

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net"
	"os"
	"reflect"
	"slices"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
	"github.com/baton/baton/providers/simulator"
)

// links is a provider, and all that it was made from.
type links struct {
	providers.Provider
	revision int
	recipe   recipe
}

type recipe struct {
	smpp      config.SMPPClient
	http      *config.HTTPProvider
	simulated bool
	files     [3][]byte // of its TLS
}

func recipeOf(p *config.Provider) recipe {
	r := recipe{smpp: valueOr(p.SMPP, config.SMPPClient{}), http: p.HTTP, simulated: p.Simulator != nil}
	if t := r.smpp.TLS; t != nil {
		for i, path := range [...]string{t.CAFile, t.CertFile, t.KeyFile} {
			r.files[i], _ = os.ReadFile(path) // the configuration's check has reported one that is set and cannot be read
		}
	}
	return r
}

// linksFor keeps the provider that is in use, unless its links would differ.
func (a *App) linksFor(p config.Provider) (l links, err error) {
	r := recipeOf(&p)
	if l, known := a.links[p.Name]; known && reflect.DeepEqual(l.recipe, r) {
		return l, nil
	}
	a.revision++
	l = links{revision: a.revision, recipe: r}
	l.Provider, err = a.provider(p)
	return l, err
}

// destinations lists the configured providers, and then those that are only supplied.
func (a *App) destinations(c *config.Config) (list []worker.Destination, _ error) {
	configured := slices.Clone(c.Providers)
	for _, name := range slices.Sorted(maps.Keys(a.options.Providers)) {
		if !slices.ContainsFunc(configured, func(p config.Provider) bool { return p.Name == name }) {
			configured = append(configured, config.Provider{Name: name})
		}
	}
	all := map[messages.ProviderName]links{}
	for _, p := range configured {
		l, err := a.linksFor(p)
		if err != nil {
			return nil, fmt.Errorf("provider %s: %w", p.Name, err)
		}
		all[p.Name] = l
		receipts := valueOr(p.Receipts, p.HTTP == nil || p.HTTP.TakesReceipts())
		terms := commitment.ProviderTerms{
			NoReceipts: !receipts, OneReceipt: p.PartReceipts == config.OnePart, GiveUp: p.InDoubt == config.GiveUp,
		}
		list = append(list, worker.Destination{Name: p.Name, Provider: l.Provider, Revision: l.revision, TPS: p.TPS, MaxBinds: l.recipe.smpp.MaxBinds, ProviderTerms: terms})
	}
	a.links = all
	return list, nil
}

func (a *App) provider(p config.Provider) (_ providers.Provider, err error) {
	if supplied, ok := a.options.Providers[p.Name]; ok {
		return supplied, nil
	}
	if p.HTTP != nil {
		return a.httpProvider(p.Name, p.HTTP)
	}
	c := p.SMPP
	if p.Simulator != nil {
		if c, err = a.simulate(); err != nil {
			return nil, err
		}
	}
	return a.smppProvider(p.Name, c)
}

// simulate starts a carrier on loopback, with a password so that nobody else can bind and take its receipts.
func (a *App) simulate() (*config.SMPPClient, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	login := simulator.Options{SystemID: "baton", Password: rand.Text()}
	carrier := simulator.Start(l, login)
	a.closers = append(a.closers, func() error {
		carrier.Close()
		return nil
	})
	return &config.SMPPClient{Address: []string{carrier.Addr()}, SystemID: login.SystemID, Password: login.Password}, nil
}

func valueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}
