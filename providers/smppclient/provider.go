// Package smppclient reaches a carrier over SMPP 3.4.
package smppclient

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/linxGnu/gosmpp/data"
	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/providers"
)

// What a zero in Config stands for.
const (
	DefaultWindow          = 10
	DefaultTransceivers    = 1
	DefaultResponseTimeout = 30 * time.Second
	DefaultEnquireLink     = 30 * time.Second
)

// Config describes a carrier.
type Config struct {
	Address                        string // host:port
	SystemID, Password, SystemType string
	Window, Transceivers           int
	ResponseTimeout                time.Duration // for any answer; also for one write, and for dialling and binding together
	EnquireLink                    time.Duration

	SourceTON, SourceNPI, DestTON, DestNPI byte // for a Bare address

	Policy map[uint32]providers.Outcome // by command_status, over the default policy
	Log    zerolog.Logger
}

// Provider opens transceiver binds to one carrier.
type Provider struct {
	config  Config
	tickets atomic.Uint64 // one series for all links, so that a ticket from a lost link acknowledges nothing on the next
}

// New connects to nothing yet.
func New(c Config) *Provider {
	c.Window = cmp.Or(c.Window, DefaultWindow)
	c.Transceivers = cmp.Or(c.Transceivers, DefaultTransceivers)
	c.ResponseTimeout = cmp.Or(c.ResponseTimeout, DefaultResponseTimeout)
	c.EnquireLink = cmp.Or(c.EnquireLink, DefaultEnquireLink)
	return &Provider{config: c}
}

// Links is the number of transceivers.
func (p *Provider) Links() int { return p.config.Transceivers }

// Split leaves what an SMPP client sent as it is, and gives other long content concatenation headers.
func (p *Provider) Split(m *messages.Message) (parts []messages.Content) {
	c := m.Content
	if c.Verbatim {
		for _, piece := range m.Pieces() {
			parts = append(parts, *piece)
		}
		return parts
	}
	for _, segment := range text.Split(c.Alphabet, c.UDH, c.Data, m.ConcatRef) {
		c.UDH, c.Data = segment.UDH, segment.Data
		parts = append(parts, c)
	}
	return parts
}

// Connect dials and binds.
func (p *Provider) Connect(ctx context.Context, index int) (providers.Link, error) {
	c := &p.config
	ctx, cancel := context.WithTimeout(ctx, c.ResponseTimeout)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", c.Address)
	if err != nil {
		return nil, err
	}
	conn := smpp.NewConn(socket, smpp.Limits{
		Unwritten:    c.Window*smpp.MaxPDUSize + roomForAnswers,
		WriteTimeout: c.ResponseTimeout,
		PDUTimeout:   c.ResponseTimeout,
	})
	login := smpp.Bind{SystemID: c.SystemID, Password: c.Password, SystemType: c.SystemType, Version: data.SMPP_V34}
	if err := conn.Bind(ctx, data.BIND_TRANSCEIVER, login); err != nil {
		conn.Close()
		return nil, explainBind(err)
	}
	return newLink(p, conn, index), nil
}

func explainBind(err error) error {
	switch smpp.StatusOf(err) {
	case data.ESME_RINVPASWD, data.ESME_RINVSYSID, data.ESME_RINVSYSTYP,
		data.ESME_RBINDFAIL: // from carriers that will not say which of those it was
		return fmt.Errorf("%w: %w", providers.ErrCredentials, err)
	}
	return err
}
