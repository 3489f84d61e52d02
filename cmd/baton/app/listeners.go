package app

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync/atomic"
	"syscall"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/ingress/admin"
	"github.com/baton/baton/ingress/console"
	"github.com/baton/baton/ingress/httpapi"
	"github.com/baton/baton/ingress/kannel"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/openapi"
	"github.com/baton/baton/ingress/smppserver"
)

// listen binds the listeners that are on, and makes their actors.
func (a *App) listen(metrics []admin.Collector) (ingress []*supervision.Ref, _ error) {
	c, g, log := &a.config, a.Gateway, a.options.Log
	certificates, err := certificatesOf(c)
	if err != nil {
		return nil, err
	}
	a.tokens.Set(tokensOf(&c.Admin))
	a.sockets, a.certificates = webSocketsOf(g, &c.WebSocket), map[config.Key]*atomic.Pointer[tls.Config]{}
	for _, door := range []struct {
		key     config.Key
		listen  config.Listen
		proxies []netip.Prefix
		bound   *string
		actor   func(net.Listener) *supervision.Ref
	}{
		{"http", c.HTTP.Listen, c.HTTP.ProxyFrom, &a.HTTP, func(l net.Listener) *supervision.Ref {
			return httpapi.New(g, l, log, kannel.Routes(g, c.Kannel.UnifiedPrefix, kannelTLVsOf(c.Kannel.TLVs)...), kannel.StatusRoutes(g, c.Kannel.StatusPassword), a.providerRoutes, a.sockets.Routes,
				openapi.Routes(openapi.JSON, a.options.Version))
		}},
		{"smpp", c.SMPP.Listen, c.SMPP.ProxyFrom, &a.SMPP, func(l net.Listener) *supervision.Ref {
			return smppserver.New(g, l, smppserver.Options{
				Window: c.SMPP.Window, BindTimeout: c.SMPP.BindTimeout, IdleTimeout: c.SMPP.IdleTimeout, ResponseTimeout: c.SMPP.ResponseTimeout,
				Tracer: &a.tracer,
			})
		}},
		{"admin", c.Admin.Listen, nil, &a.Admin, func(l net.Listener) *supervision.Ref {
			options := admin.Options{Tokens: &a.tokens, Reload: a.Reload, Sockets: a.sockets, Tracer: &a.tracer, Metrics: metrics, Version: a.options.Version, Log: log}
			return admin.New(g, l, options, console.Routes, openapi.Routes(openapi.Admin, a.options.Version), kannel.StatusRoutes(g, c.Kannel.StatusPassword))
		}},
	} {
		if door.listen == config.Off {
			continue
		}
		l, err := a.bind(door.key+".listen", door.listen)
		if err != nil {
			return nil, err
		}
		l = listener.Transport{ProxyFrom: door.proxies, TLS: a.renewable(door.key, certificates[door.key])}.Over(l)
		*door.bound, ingress = l.Addr().String(), append(ingress, door.actor(l))
	}
	return append(ingress, a.sockets.Ref), nil
}

// renewable gives each new connection the certificates of the latest reload.
func (a *App) renewable(key config.Key, secure *tls.Config) *tls.Config {
	if secure == nil {
		return nil
	}
	current := new(atomic.Pointer[tls.Config])
	current.Store(secure)
	a.certificates[key] = current
	return &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return current.Load(), nil }}
}

func tokensOf(c *config.Admin) (tokens []listener.Token) {
	for _, t := range c.AllTokens() {
		tokens = append(tokens, listener.Token{Name: t.Name, Secret: t.Token, Scope: listener.Scope(t.Scope)})
	}
	return tokens
}

func (a *App) bind(key config.Key, listen config.Listen) (net.Listener, error) {
	l, err := net.Listen("tcp", string(listen))
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s: %w; stop the program that has the port, or choose another", key, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	a.closers = append(a.closers, func() error {
		_ = l.Close() // its actor may have done so
		return nil
	})
	return l, nil
}
