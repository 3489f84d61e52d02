// Package admin serves the operator's API.
package admin

import (
	"cmp"
	"net"

	"github.com/labstack/echo/v4"
	"github.com/rs/zerolog"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/websocket"
	"github.com/baton/baton/messages/smpp"
)

const (
	maxConnections = 1024
	maxBody        = 4 << 10
)

// Options are what the API serves beside the gateway.
type Options struct {
	Tokens  *listener.Tokens
	Reload  func(actors.Operator) (needRestart []string, err error) // nil if there is nothing to reload
	Sockets *websocket.Server
	Tracer  *smpp.Tracer // that the SMPP links share
	Metrics []Collector  // beside the gateway's own
	Version string
	Log     zerolog.Logger
}

// New makes the actor that serves the admin API on l, which must be a listener.Socket, and is the caller's to close.
// With no token it refuses everything but the health probes and any more routes.
func New(g *actors.Gateway, l net.Listener, o Options, more ...func(*echo.Echo)) *supervision.Ref {
	o.Tracer = cmp.Or(o.Tracer, new(smpp.Tracer))
	a, e, guard := api{o, g}, listener.NewRouter(g.Problems, o.Log), listener.Bearer(o.Tokens, scopeFor)
	e.GET("/admin/whoami", whoami, guard)
	e.GET("/metrics", a.metrics(), guard)
	e.GET("/debug/pprof/*", profile, guard)
	e.GET("/admin/trace", a.trace, guard)
	e.POST("/admin/trace", a.startTrace, guard)
	e.DELETE("/admin/trace", a.stopTrace, guard)
	e.GET("/admin/stats", a.stats, guard)
	e.GET("/admin/providers", a.providers, guard)
	e.GET("/admin/actors", a.tree, guard)
	e.POST("/admin/actors/restart", a.restart, guard)
	e.POST("/admin/reload", a.reload, guard)
	e.POST("/admin/messages", a.send, guard)
	e.GET("/admin/websockets", a.websockets, guard)
	e.GET("/admin/messages/:id", a.message, guard)
	e.DELETE("/admin/messages/:id", a.cancelMessage, guard)
	e.POST("/admin/backlog/cancel", a.cancelBacklog, guard)
	e.POST("/admin/search", a.search, guard)
	e.GET("/admin/callbacks", a.callbacks, guard)
	e.POST("/admin/callbacks/replay", a.replayCallbacks, guard)
	e.GET("/admin/observers", a.observers, guard)
	e.POST("/admin/erase", a.erase, guard)
	e.POST("/admin/backup", a.backups(), guard)
	e.GET("/admin/cluster", a.cluster, guard)
	e.GET("/admin/presence", a.presence, guard)
	e.GET("/admin/receipts/unmatched", a.unmatched, guard)
	e.GET("/admin/inbound/unclaimed", a.unclaimed, guard)
	e.POST("/admin/route", a.route, guard)
	e.GET("/admin/trust", a.trust, guard)
	e.GET("/admin/lanes", a.lanes, guard)
	e.POST("/admin/lanes/:name/pause", pausing(g.PauseLane, true), guard)
	e.POST("/admin/lanes/:name/resume", pausing(g.PauseLane, false), guard)
	e.POST("/admin/providers/:name/pause", pausing(g.PauseProvider, true), guard)
	e.POST("/admin/providers/:name/resume", pausing(g.PauseProvider, false), guard)
	e.GET("/admin/accounts", a.accounts, guard)
	e.GET("/admin/accounts/:name/credit", a.balance, guard)
	e.POST("/admin/accounts/:name/credit", a.topUp, guard)
	e.GET("/admin/accounts/:name/opt-outs", a.optOuts, guard)
	e.POST("/admin/accounts/:name/opt-outs", a.setOptOut(true), guard)
	e.POST("/admin/accounts/:name/opt-ins", a.setOptOut(false), guard)
	e.GET("/admin/ledger", a.exportLedger, guard)
	e.GET("/admin/ledger/checkpoint", a.checkpoint, guard)
	e.GET("/admin/ledger/verify", a.verify, guard)
	e.POST("/admin/ledger/verify", a.verify, guard)
	e.GET("/admin/billing", a.exportBilling, guard)
	e.GET("/admin/usage", a.usage, guard)
	for _, add := range more {
		add(e)
	}
	limits := listener.DefaultLimits()
	limits.Connections = maxConnections
	return listener.HTTP("admin", l, limits, e)
}

type api struct {
	Options
	gateway *actors.Gateway
}
