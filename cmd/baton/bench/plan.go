// Package bench is a load generator that accounts for every message.
//
// It plays both of a gateway's neighbours, the client and the carrier, so it sees each message
// go in, come out and be reported, on one clock.
package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/baton/baton/cmd/baton/config"
)

// Ingress is a way into the gateway.
type Ingress string

// The ways in. Receipts come back by dlr-url, by callback, by callback, by deliver_sm and as events.
const (
	SendSMS Ingress = "sendsms"
	JSON    Ingress = "json"
	Batch   Ingress = "batch"
	SMPP    Ingress = "smpp"

	WebSocket Ingress = "websocket"
	Inbound   Ingress = "inbound" // the other way: from the carrier to a callback
)

// carriesLogin reports whether each request names its account, where otherwise a connection does.
func (i Ingress) carriesLogin() bool { return i == SendSMS || i == JSON || i == Batch }

func (i Ingress) logsIn() bool { return i == SMPP || i == WebSocket }

// What a zero in a Plan stands for.
const (
	DefaultCount     = 100_000
	DefaultBatchSize = 100
	DefaultWindow    = 100
	DefaultPatience  = 30 * time.Second

	DefaultCarrierWindow = 100

	DefaultHTTPConnections = 64
	DefaultConnections     = 4 // for the others, which keep many messages open on each
)

// MaxCount bounds a run, whose tally takes 32 bytes a message.
const MaxCount = 100_000_000

const (
	maxConnections = 10_000
	maxIdle        = 12_000 // a node takes 12,288 WebSocket connections
	maxOpen        = 1000   // messages in one batch, or in one connection's window
	maxProviders   = 1000   // each needs one of the prefixes that follow a run's own
	maxParties     = 5000   // accounts, and callback hosts; each takes descriptors
	maxSamples     = 2000
	anyLoopback    = "127.0.0.1:0"
)

// Plan describes a run.
type Plan struct {
	Ingress  Ingress
	Protocol config.Protocol // of a WebSocket
	Count    int
	Rate     float64       // messages a second; 0 is as fast as the gateway takes them
	Duration time.Duration // with Rate, in place of Count
	Mixed    bool          // texts of several alphabets and lengths, in place of one short one

	NoReceipts bool          // none is asked for, and a cycle ends at the carrier
	Backlog    bool          // the carrier is down until all are accepted, and the Child is then killed and restarted
	Lookups    int           // of random accepted messages, after the run
	Every      time.Duration // between samples; 0 takes none
	Rest       time.Duration // for how long the Child's CPU is measured after the run, with no load

	Providers, Accounts, CallbackHosts int

	HTTPProvider  bool          // the carrier is an HTTP API with a webhook
	CarrierWindow int           // of each provider
	RoundTrip     time.Duration // before the carrier answers a submit
	ReceiptDelay  time.Duration // from its answer to its receipt
	RandomIDs     bool          // its ids are in no order

	Connections int
	BatchSize   int
	Window      int           // submits awaiting an answer, on each bind or WebSocket connection
	Idle        int           // WebSocket connections of Target.IdleAccount that stay subscribed throughout
	Patience    time.Duration // the run ends when nothing has happened for this long, beyond the carrier's delays

	CarrierListen  string // host:port of the simulator; empty is any port on loopback
	CallbackListen string // likewise; the gateway is given this address, so it must be one that it can reach
}

func (p Plan) withDefaults() (Plan, error) {
	if p.Duration != 0 {
		if p.Duration < 0 || p.Rate == 0 || p.Count != 0 {
			return p, errors.New("a duration must be positive, needs a rate, and takes the place of a count")
		}
		p.Count = int(min(max(p.Rate*p.Duration.Seconds(), 1), MaxCount+1))
	}
	if p.Protocol != "" {
		p.Ingress = cmp.Or(p.Ingress, WebSocket)
	}
	if p.Protocol = cmp.Or(p.Protocol, config.JSON); p.Backlog {
		p.Ingress, p.BatchSize = cmp.Or(p.Ingress, Batch), cmp.Or(p.BatchSize, maxOpen)
	}
	p.Providers, p.Accounts, p.CallbackHosts = cmp.Or(p.Providers, 1), cmp.Or(p.Accounts, 1), cmp.Or(p.CallbackHosts, 1)
	p.CarrierWindow, p.NoReceipts = cmp.Or(p.CarrierWindow, DefaultCarrierWindow), p.NoReceipts || p.Ingress == Inbound
	if p.Ingress.logsIn() {
		p.Connections = cmp.Or(p.Connections, max(p.Accounts, DefaultConnections))
	}
	p.Ingress, p.Count = cmp.Or(p.Ingress, SendSMS), cmp.Or(p.Count, DefaultCount)
	if p.Ingress == SendSMS || p.Ingress == JSON {
		p.Connections = cmp.Or(p.Connections, DefaultHTTPConnections)
	}
	p.Connections, p.BatchSize = cmp.Or(p.Connections, DefaultConnections), cmp.Or(p.BatchSize, DefaultBatchSize)
	p.Window, p.Patience = cmp.Or(p.Window, DefaultWindow), cmp.Or(p.Patience, DefaultPatience)
	p.CarrierListen, p.CallbackListen = cmp.Or(p.CarrierListen, anyLoopback), cmp.Or(p.CallbackListen, anyLoopback)
	return p, cmp.Or(p.check(), p.checkScene())
}

func (p Plan) check() error {
	paced := p.Rate*p.Patience.Seconds() >= 2
	switch {
	case !slices.Contains([]Ingress{SendSMS, JSON, Batch, SMPP, WebSocket, Inbound}, p.Ingress):
		return fmt.Errorf("the ingress must be sendsms, json, batch, smpp, websocket or inbound, not %q", p.Ingress)
	case dialects[p.Protocol].name == "" || p.Protocol != config.JSON && p.Ingress != WebSocket:
		return errors.New("the protocol must be json, cbor, proto or stomp, and the ingress websocket")
	case p.Count < 0 || p.Count > MaxCount:
		return fmt.Errorf("a run must be of 1 to %d messages", MaxCount)
	case p.Patience < 0:
		return errors.New("the patience must be positive")
	case p.Rate != 0 && !paced:
		return fmt.Errorf("the rate must be at least %.3g, or else the patience longer", 2/p.Patience.Seconds())
	case p.Connections < 0 || p.Connections > maxConnections:
		return fmt.Errorf("there must be 1 to %d connections", maxConnections)
	case p.Idle < 0 || p.Idle > maxIdle:
		return fmt.Errorf("there must be 0 to %d idle connections", maxIdle)
	case min(p.BatchSize, p.Window) < 0 || max(p.BatchSize, p.Window) > maxOpen:
		return fmt.Errorf("the batch size and the window must be from 1 to %d", maxOpen)
	}
	return nil
}

func (p Plan) checkScene() error {
	switch {
	case p.Providers < 0 || p.Providers > maxProviders:
		return fmt.Errorf("there must be 1 to %d providers", maxProviders)
	case min(p.Accounts, p.CallbackHosts) < 0 || max(p.Accounts, p.CallbackHosts) > maxParties:
		return fmt.Errorf("there must be 1 to %d accounts, and callback hosts", maxParties)
	case p.Ingress.logsIn() && p.Connections < p.Accounts:
		return fmt.Errorf("over %s each account needs a connection", p.Ingress)
	case min(p.RoundTrip, p.ReceiptDelay, p.Every, p.Rest) < 0 || min(p.Lookups, p.CarrierWindow) < 0:
		return errors.New("no time, window or number of look-ups may be negative")
	case p.Every > 0 && (p.Every < time.Millisecond || p.Duration/p.Every > maxSamples):
		return fmt.Errorf("there may be %d samples, at least 1ms apart", maxSamples)
	case p.Backlog && (!p.Ingress.carriesLogin() || p.HTTPProvider):
		return errors.New("a backlog needs the ingress sendsms, json or batch, and an SMPP carrier")
	case p.Lookups > 0 && p.Ingress != JSON && p.Ingress != Batch:
		return errors.New("look-ups need the ingress json or batch")
	case p.Ingress == Inbound && p.HTTPProvider:
		return errors.New("inbound messages need an SMPP carrier")
	}
	return nil
}

// Target is the gateways under test. Connections are spread over the addresses of the plan's ingress.
type Target struct {
	HTTP, SMPP        []string // host:port
	Account, Password string
	IdleAccount       string // with the same password; it gets no events

	child *Child // if that is what the target is
}

// account names the ith of a plan's accounts. They share the password.
func (t Target) account(i int) string { return numbered(t.Account, i) }

func numbered(name string, i int) string {
	if i == 0 {
		return name
	}
	return name + strconv.Itoa(i)
}

func (t Target) addresses(ingress Ingress) []string {
	if ingress == SMPP {
		return t.SMPP
	}
	return t.HTTP
}
