package smppclient

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/providers"
)

const version33 = 0x33

// Connect binds to the first primary that will have it, or else to a backup.
func (p *Provider) Connect(ctx context.Context, index int) (providers.Link, error) {
	l := &link{provider: p, slot: p.slots[index]}
	var primaries, backups error
	if l.first, primaries = p.bindAny(ctx, l.slot, l.slot.hosts); primaries == nil {
		return l, nil
	}
	if l.first, backups = p.bindAny(ctx, l.slot, p.config.Backups); l.first == nil {
		return nil, errors.Join(primaries, backups)
	}
	p.config.Log.Warn().Err(primaries).Msg("bound to a backup host")
	l.onBackup = true
	return l, nil
}

func (p *Provider) bindAny(ctx context.Context, s *slot, hosts []string) (_ binding, failures error) {
	for n := range hosts {
		address := s.host(hosts, n)
		b, err := p.bindHost(ctx, s.role, address)
		if err == nil {
			return b, nil
		}
		failures = errors.Join(failures, fmt.Errorf("%s: %w", address, explainBind(err)))
	}
	return nil, failures
}

// bindHost gives a carrier that knows no transceivers a transmitter and a receiver instead.
func (p *Provider) bindHost(ctx context.Context, role smpp.Command, address string) (binding, error) {
	ctx, cancel := context.WithTimeout(ctx, p.config.BindTimeout)
	defer cancel()
	s, err := p.bind(ctx, role, address, false)
	if err == nil {
		return binding{s}, nil
	}
	if role != transceiver || !notUnderstood(err) {
		return nil, err
	}
	sending, err := p.bind(ctx, transmitter, address, true)
	if err != nil {
		return nil, err
	}
	receiving, err := p.bind(ctx, receiver, address, true)
	if err != nil {
		sending.conn.Close()
		return nil, err
	}
	sending.log.Warn().Msg("the carrier takes no transceiver, so it has two binds; set transmitters and receivers")
	return binding{sending, receiving}, nil
}

// bind offers 3.4, and then 3.3 to a peer that does not understand it. A peer that seems old is taken
// at the word of section 5.3.2.25: without an sc_interface_version it reads no TLVs.
func (p *Provider) bind(ctx context.Context, role smpp.Command, address string, seemsOld bool) (*session, error) {
	version := data.SMPP_V34
	if p.config.Version33 {
		version = version33
	}
	conn, err := p.config.login(ctx, role, address, version)
	if role != transceiver && version != version33 && (notUnderstood(err) || seemsOld && smpp.StatusOf(err) == data.ESME_RBINDFAIL) {
		version = version33
		conn, err = p.config.login(ctx, role, address, version)
	}
	if err != nil {
		return nil, err
	}
	tlvs := tlvsTaken
	switch theirs := conn.PeerVersion(); {
	case version == version33 || theirs == version33 || theirs == 0 && seemsOld:
		tlvs = tlvsRefused
		p.noteVersion33()
	case theirs == 0:
		tlvs = tlvsUnsure
	}
	return newSession(p, conn, address, tlvs), nil
}

func (c *Config) login(ctx context.Context, role smpp.Command, address string, version byte) (*smpp.Conn, error) {
	socket, err := c.dial(ctx, address)
	if err != nil {
		return nil, err
	}
	conn := smpp.NewConn(socket, smpp.Limits{
		Unwritten:    c.Window*smpp.MaxPDUSize + roomForAnswers,
		WriteTimeout: c.WriteTimeout,
		PDUTimeout:   c.ResponseTimeout,
	})
	conn.Identify(c.Tracer, smpp.Party{Provider: c.Name})
	login := smpp.Bind{SystemID: c.SystemID, Password: c.Password, SystemType: c.SystemType, Version: version}
	if role != transmitter {
		login.AddressRange = c.AddressRange
	}
	if err := conn.Bind(ctx, role, login); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (c *Config) dial(ctx context.Context, address string) (net.Conn, error) {
	if c.TLS != nil {
		return (&tls.Dialer{Config: c.TLS}).DialContext(ctx, "tcp", address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// notUnderstood reports a refusal of the command itself. One with no status is a generic_nack.
func notUnderstood(err error) bool {
	status := smpp.StatusOf(err)
	return status == data.ESME_RINVCMDID || status == data.ESME_ROK
}

func explainBind(err error) error {
	switch smpp.StatusOf(err) {
	case data.ESME_RINVPASWD, data.ESME_RINVSYSID, data.ESME_RINVSYSTYP,
		data.ESME_RBINDFAIL: // from carriers that will not say which of those it was
		return fmt.Errorf("%w: %w", providers.ErrCredentials, err)
	}
	return err
}
