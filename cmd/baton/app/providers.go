package app

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net"
	"slices"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
	"github.com/baton/baton/providers/simulator"
)

// destinations lists the configured providers, and then those that are only supplied.
// It leaves them all in the options, for providerRoutes.
func (a *App) destinations() (list []worker.Destination, _ error) {
	configured := slices.Clone(a.config.Providers)
	for _, name := range slices.Sorted(maps.Keys(a.options.Providers)) {
		if !slices.ContainsFunc(configured, func(p config.Provider) bool { return p.Name == name }) {
			configured = append(configured, config.Provider{Name: name})
		}
	}
	all := map[messages.ProviderName]providers.Provider{}
	for _, p := range configured {
		provider, err := a.provider(p)
		if err != nil {
			return nil, fmt.Errorf("provider %s: %w", p.Name, err)
		}
		all[p.Name] = provider
		receipts := valueOr(p.Receipts, p.HTTP == nil || p.HTTP.TakesReceipts())
		terms := commitment.ProviderTerms{
			NoReceipts: !receipts, OneReceipt: p.PartReceipts == config.OnePart, GiveUp: p.InDoubt == config.GiveUp,
		}
		maxBinds := valueOr(p.SMPP, config.SMPPClient{}).MaxBinds
		list = append(list, worker.Destination{Name: p.Name, Provider: provider, TPS: p.TPS, MaxBinds: maxBinds, ProviderTerms: terms})
	}
	a.options.Providers = all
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
