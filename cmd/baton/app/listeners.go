package app

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/ingress/admin"
	"github.com/baton/baton/ingress/httpapi"
	"github.com/baton/baton/ingress/kannel"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/smppserver"
	"github.com/baton/baton/ingress/websocket"
)

// listen binds the listeners that are on, and makes their actors.
func (a *App) listen() (ingress []*supervision.Ref, _ error) {
	c, g, log := &a.config, a.Gateway, a.options.Log
	sockets := websocket.New(g, webSocketOptionsOf(&c.WebSocket))
	for _, door := range []struct {
		key     config.Key
		listen  config.Listen
		tls     *config.ListenerTLS
		proxies []netip.Prefix
		bound   *string
		actor   func(net.Listener) *supervision.Ref
	}{
		{"http.listen", c.HTTP.Listen, c.HTTP.TLS, c.HTTP.ProxyFrom, &a.HTTP, func(l net.Listener) *supervision.Ref {
			return httpapi.New(g, l, log, kannel.Routes(g, kannelTLVsOf(c.Kannel.TLVs)...), kannel.StatusRoutes(g, c.Kannel.StatusPassword), a.providerRoutes, sockets.Routes)
		}},
		{"smpp.listen", c.SMPP.Listen, c.SMPP.TLS, c.SMPP.ProxyFrom, &a.SMPP, func(l net.Listener) *supervision.Ref {
			return smppserver.New(g, l, smppserver.Options{
				Window: c.SMPP.Window, BindTimeout: c.SMPP.BindTimeout, IdleTimeout: c.SMPP.IdleTimeout, ResponseTimeout: c.SMPP.ResponseTimeout,
			})
		}},
		{"admin.listen", c.Admin.Listen, c.Admin.TLS, nil, &a.Admin, func(l net.Listener) *supervision.Ref {
			return admin.New(g, l, c.Admin.Token, log, kannel.StatusRoutes(g, c.Kannel.StatusPassword), admin.WebSocketRoutes(sockets, c.Admin.Token))
		}},
	} {
		if door.listen == config.Off {
			continue
		}
		secure, err := door.tls.Load()
		if err != nil {
			return nil, fmt.Errorf("the TLS of %s: %w", door.key, err)
		}
		l, err := a.bind(door.key, door.listen)
		if err != nil {
			return nil, err
		}
		l = listener.Transport{ProxyFrom: door.proxies, TLS: secure}.Over(l)
		*door.bound, ingress = l.Addr().String(), append(ingress, door.actor(l))
	}
	return append(ingress, sockets.Ref), nil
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
