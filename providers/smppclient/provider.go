// Package smppclient reaches a carrier over SMPP 3.4 or 3.3.
package smppclient

import (
	"cmp"
	"crypto/tls"
	"encoding/binary"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/providers"
)

// What a zero in Config stands for.
const (
	DefaultWindow          = 10
	DefaultTransceivers    = 1 // if there are no transmitters or receivers either
	DefaultResponseTimeout = 30 * time.Second
	DefaultEnquireLink     = 30 * time.Second
	DefaultFailback        = 30 * time.Second
)

// Config describes a carrier.
type Config struct {
	Address          string   // host:port
	Alternates       []string // further primaries, which share the binds with Address
	ReceiveAddresses []string // the primaries for receivers, if they differ
	Backups          []string // for when every primary fails
	TLS              *tls.Config

	SystemID, Password, SystemType, AddressRange string
	Version33                                    bool // each transceiver becomes a transmitter and a receiver

	Window, Transceivers, Transmitters, Receivers int

	ResponseTimeout time.Duration // for any answer; also what a zero stands for in the next two
	BindTimeout     time.Duration // for dialling, the handshake and binding, on each host
	WriteTimeout    time.Duration
	EnquireLink     time.Duration
	Failback        time.Duration // between tries of the primaries while on a backup

	SourceTON, SourceNPI, DestTON, DestNPI byte // for a Bare address

	Charset     text.Charset
	Concat      smpp.Concat
	Validity    Validity
	ServiceType string // in place of a message's own
	TLVs        []byte // as on the wire; likewise

	Policy map[uint32]providers.Outcome // by command_status, over the default policy
	Log    zerolog.Logger

	Name   messages.ProviderName // by which the tracer knows it
	Tracer *smpp.Tracer          // may be nil
}

// Provider opens binds to one carrier.
type Provider struct {
	config    Config
	slots     []*slot
	version33 atomic.Bool   // by configuration, or since any host has turned out so
	tickets   atomic.Uint64 // one series for all links, so that a ticket from a lost link acknowledges nothing on the next
}

// New connects to nothing yet.
func New(c Config) *Provider {
	c.Window = cmp.Or(c.Window, DefaultWindow)
	c.ResponseTimeout = cmp.Or(c.ResponseTimeout, DefaultResponseTimeout)
	c.BindTimeout = cmp.Or(c.BindTimeout, c.ResponseTimeout)
	c.WriteTimeout = cmp.Or(c.WriteTimeout, c.ResponseTimeout)
	c.EnquireLink = cmp.Or(c.EnquireLink, DefaultEnquireLink)
	c.Failback = cmp.Or(c.Failback, DefaultFailback)
	p := &Provider{config: c, slots: c.plan()}
	p.version33.Store(c.Version33)
	return p
}

// Traceable marks a provider whose links have PDUs.
func (*Provider) Traceable() {}

// Links is the number of binds.
func (p *Provider) Links() int { return len(p.slots) }

// Split frames a message as the carrier is configured to take it.
func (p *Provider) Split(m *messages.Message) []messages.Content {
	ref := m.ConcatRef
	if m.Segments == 1 { // admission saw no need for a reference; the end of an id is random
		ref = binary.BigEndian.Uint16(m.ID[len(m.ID)-2:])
	}
	return smpp.Framing{Charset: p.config.Charset, Concat: p.config.Concat, NoTLVs: p.version33.Load()}.Split(m.Pieces(), ref)
}

func (p *Provider) noteVersion33() {
	if !p.version33.Swap(true) {
		p.config.Log.Warn().Msg("the carrier speaks SMPP 3.3, so it gets no TLVs; set version: 3.3")
	}
}
