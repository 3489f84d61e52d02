package websocket

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	ws "github.com/coder/websocket"
	"github.com/labstack/echo/v4"
	"golang.org/x/net/http/httpguts"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/ingress/dialogue"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages"
)

// AnyOrigin among the origins lets every page connect with a ticket.
const AnyOrigin = "*"

var (
	errNoUpgrade    = listener.NewProblem(listener.UpgradeRequired, "this path takes only a WebSocket handshake, of version 13")
	errOrigin       = listener.NewProblem(listener.OriginNotAllowed, "this page's origin is not in websocket.origins")
	errForeignBasic = listener.NewProblem(listener.OriginNotAllowed, "a page of another origin must connect with a ticket, which its own server fetches")
	errBadTicket    = listener.NewProblem(listener.Unauthorized, "the ticket is wrong, used or expired, or the account may not log in from this address")
	errAccountFull  = listener.NewProblem(listener.TooManyConnections, "the account has all the connections that it may")
	errNodeFull     = &messages.Refusal{Code: messages.Unavailable, Detail: "this node has all the WebSocket connections that it may"}
	errDraining     = &messages.Refusal{Code: messages.Unavailable, Detail: errShutdown.Reason}
)

// Routes adds the handshake and the tickets to the HTTP listener.
func (s *Server) Routes(e *echo.Echo) {
	e.GET("/v1/ws", s.handshake)
	e.POST("/v1/ws/tickets", s.issueTicket)
}

type issuedTicket struct {
	Ticket    string `json:"ticket"`
	ExpiresIn int    `json:"expires_in"` // seconds
}

func (s *Server) issueTicket(c echo.Context) error {
	account, err := s.login(c)
	if err != nil {
		return err
	}
	ticket, err := s.gateway.Ticket(c.Request().Context(), account)
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
	return listener.WriteJSON(c, http.StatusOK, &issuedTicket{ticket, int(actors.TicketLifetime / time.Second)})
}

// handshake authenticates after every check that can do without, so that those do not use up a ticket.
func (s *Server) handshake(c echo.Context) error {
	protocol, err := s.negotiate(c)
	if err != nil {
		return err
	}
	if err := s.vacancy(); err != nil {
		return err
	}
	conn := &connection{server: s, protocol: protocol, peer: c.Request().RemoteAddr}
	if protocol.Login != nil && !hasCredentials(c) {
		s.awaitLogin(c, conn)
		return nil
	}
	account, err := s.authenticate(c)
	if err == nil {
		err = conn.seat(account)
	}
	if err == nil && (!conn.upgrade(c) || !conn.begin()) {
		conn.presence.Leave()
	}
	return err
}

func (c *connection) seat(account *accounts.Account) error {
	seat, ok := c.server.gateway.Connect(account.Name, cluster.WebSocket, c.server.budgets.Connections)
	if !ok {
		return errAccountFull
	}
	c.account, c.presence = account, seat
	return nil
}

// negotiate takes the first of the client's subprotocols that is spoken here.
func (s *Server) negotiate(c echo.Context) (*dialogue.Protocol, error) {
	r := c.Request()
	if !isUpgrade(r.Header) {
		c.Response().Header().Set(echo.HeaderUpgrade, "websocket")
		c.Response().Header().Set("Sec-WebSocket-Version", "13")
		return nil, errNoUpgrade
	}
	if foreign(r) && !s.allows(r.Header.Get(echo.HeaderOrigin)) {
		return nil, errOrigin
	}
	names, offers := make([]string, len(s.protocols)), strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ",")
	for i, p := range s.protocols {
		if names[i] = p.Name; p.Unasked && offers == "" {
			return &s.protocols[i], nil
		}
	}
	for offer := range strings.SplitSeq(offers, ",") {
		if i := slices.Index(names, strings.TrimSpace(offer)); i >= 0 {
			return &s.protocols[i], nil
		}
	}
	return nil, listener.NewProblem(listener.UnknownProtocol, "Sec-WebSocket-Protocol must offer "+strings.Join(names, " or "))
}

func isUpgrade(h http.Header) bool {
	return httpguts.HeaderValuesContainsToken(h[echo.HeaderConnection], "upgrade") &&
		httpguts.HeaderValuesContainsToken(h[echo.HeaderUpgrade], "websocket") && h.Get("Sec-WebSocket-Version") == "13"
}

// foreign reports whether a request is from a page that this listener did not serve. A proxy may have taken TLS off.
func foreign(r *http.Request) bool {
	origin := r.Header.Get(echo.HeaderOrigin)
	own := strings.EqualFold(origin, "https://"+r.Host) || r.TLS == nil && strings.EqualFold(origin, "http://"+r.Host)
	return origin != "" && !own
}

func (s *Server) allows(origin string) bool {
	return slices.ContainsFunc(s.origins, func(allowed string) bool { return allowed == AnyOrigin || strings.EqualFold(allowed, origin) })
}

func (s *Server) vacancy() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.draining:
		return errDraining
	case len(s.connections) >= mostConnections:
		return errNodeFull
	}
	return nil
}

func (s *Server) authenticate(c echo.Context) (*accounts.Account, error) {
	if !c.QueryParams().Has("ticket") {
		return s.login(c)
	}
	account, err := s.gateway.Redeem(c.Request().Context(), c.QueryParam("ticket"))
	if errors.Is(err, actors.ErrTicket) || err == nil && !account.Allows(listener.Peer(c.Request())) {
		return nil, errBadTicket
	}
	return account, err
}

// login takes no password from a foreign page: the browser adds the one that it remembers, whichever page asks.
func (s *Server) login(c echo.Context) (*accounts.Account, error) {
	if foreign(c.Request()) {
		return nil, errForeignBasic
	}
	return listener.Login(c, s.gateway.Accounts())
}

// upgrade answers the request, and reports whether there is a WebSocket now.
func (c *connection) upgrade(request echo.Context) bool {
	c.wire.pool, c.wire.beforeWait = &c.server.pool, func() {}
	var err error
	c.socket, err = ws.Accept(hijacker{request.Response(), &c.wire}, request.Request(), &ws.AcceptOptions{
		Subprotocols: []string{c.protocol.Name}, InsecureSkipVerify: true, // the origin has been checked
	})
	if err == nil {
		c.socket.SetReadLimit(-1) // the reader has its own limit, and answers what is in flight before it closes
	}
	return err == nil
}

// begin reports whether the connection now has an actor.
func (c *connection) begin() bool {
	adopted := c.server.adopt(c)
	if !adopted {
		c.turnAway(nil, errShutdown)
	}
	return adopted
}

// turnAway ends a connection that has no actor.
func (c *connection) turnAway(last []byte, why *frames.Closure) {
	defer time.AfterFunc(closeWithin, c.wire.cut).Stop()
	c.sayLast(last)
	_ = c.socket.Close(ws.StatusCode(why.Code), why.Reason)
	c.wire.cut()
	c.wire.releaseInput()
}
