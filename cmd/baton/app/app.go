// Package app wires a gateway together from its configuration. It is how another Go program embeds one.
package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/billing"
	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/observer"
	"github.com/baton/baton/actors/retention"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/websocket"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/providers"
)

const readyPoll = 5 * time.Millisecond

// Options are the parts that an embedding program may bring. The zero value brings none, and logs nothing.
type Options struct {
	// Store is used in place of the configured one. It stays the caller's to close, after Shutdown.
	// If it is also a persistence.Membership, other nodes may share it.
	Store persistence.Store

	// Providers may be named by routes. One that the configuration lists too takes its tps, receipts and in_doubt from there.
	Providers map[messages.ProviderName]providers.Provider

	// Observers are shown what has committed. Each has an actor, at /observers/NAME.
	Observers map[string]observer.Observer

	// Load reads the configuration again, for Reload.
	Load func() (config.Config, error)

	Version string // for the admin API to show
	Filters []gate.Filter
	Log     zerolog.Logger
}

// Addresses say where the listeners are bound, as host:port. One that is off is empty.
type Addresses struct{ HTTP, SMPP, Admin string }

// App is a running gateway.
type App struct {
	Gateway *actors.Gateway
	Addresses

	config  config.Config
	options Options
	closers []func() error // in the order of opening
	stop    func() error
	tracer  smpp.Tracer

	changing     sync.Mutex // one reload at a time, and none once closed
	closed       bool
	links        map[messages.ProviderName]links
	revision     int
	certificates map[config.Key]*atomic.Pointer[tls.Config]
	tokens       listener.Tokens
	sockets      *websocket.Server
}

// Start opens the store and the listeners, and starts the actors. After an error nothing is left open.
func Start(c config.Config, options Options) (*App, error) {
	a := &App{options: options}
	var err error
	if a.config, err = a.prepare(c); err != nil {
		return nil, err
	}
	if err := a.start(); err != nil {
		return nil, errors.Join(err, a.close())
	}
	a.stop = sync.OnceValue(func() error {
		a.changing.Lock()
		a.closed = true
		a.changing.Unlock()
		a.Gateway.Shutdown(a.config.Shutdown.Delay, a.config.Shutdown.Timeout)
		return a.close()
	})
	a.warn(&a.config)
	return a, nil
}

func (a *App) start() error {
	store, err := a.openStore()
	if err != nil {
		return err
	}
	var node messages.NodeName
	membership, shared := store.(persistence.Membership)
	if shared {
		if node, err = a.claimIdentity(); err != nil {
			return fmt.Errorf("data_dir: %w", err)
		}
	}
	c := &a.config
	settings, err := a.settings(c)
	if err != nil {
		return err
	}
	a.Gateway = actors.New(actors.Config{
		Node: node, Store: store, Membership: membership, Backup: backupOf(store), Settings: settings, GatherFor: c.Parts.Wait,
		Retention:  retention.Periods{Messages: c.Retention.Messages, Events: c.Retention.Events, Ledger: c.Retention.Ledger, Billing: c.Retention.Billing},
		BillingKey: billing.Key(c.Retention.BillingKey),
		KeepText:   c.Retention.KeepText, ReceiptGrace: c.Receipts.Grace, OutboxExpiry: c.Callbacks.Expiry,
		Filters: a.options.Filters, Observers: a.options.Observers, Log: a.options.Log,
	})
	ingress, err := a.listen(a.relay(c.RabbitMQ))
	if err == nil {
		a.Gateway.Start(ingress...)
	}
	return err
}

// AwaitReady returns once the gateway is ready, or says why it was not when ctx ended.
func (a *App) AwaitReady(ctx context.Context) error {
	for {
		problems := a.Gateway.Problems()
		if len(problems) == 0 {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("not ready: %s: %w", strings.Join(problems, "; "), ctx.Err())
		case <-time.After(readyPoll):
		}
	}
}

// Shutdown stops the gateway gracefully, and closes what Start opened. It may be repeated.
func (a *App) Shutdown() error { return a.stop() }

func (a *App) close() (err error) {
	for _, closeOne := range slices.Backward(a.closers) {
		err = errors.Join(err, closeOne())
	}
	return err
}
