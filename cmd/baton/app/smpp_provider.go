package app

import (
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/providers"
	"github.com/baton/baton/providers/smppclient"
)

func (a *App) smppProvider(name messages.ProviderName, c *config.SMPPClient) (providers.Provider, error) {
	secure, err := c.TLS.Load()
	if err != nil {
		return nil, err
	}
	var constants []byte
	for _, t := range c.TLVs {
		value, err := t.Octets()
		if err != nil {
			return nil, err
		}
		constants = smpp.AppendTLV(constants, smpp.Tag(t.Tag), value)
	}
	charset, _ := text.ParseCharset(c.Charset) // checked already; none is GSM
	return smppclient.New(smppclient.Config{
		Address: c.Address[0], Alternates: c.Address[1:], ReceiveAddresses: c.ReceiveAddress, Backups: c.Backup, TLS: secure,
		SystemID: c.SystemID, Password: c.Password, SystemType: c.SystemType, AddressRange: c.AddressRange,
		Version33: c.Version == config.Version33,
		Window:    c.Window, Transceivers: c.Transceivers, Transmitters: c.Transmitters, Receivers: c.Receivers,
		ResponseTimeout: c.ResponseTimeout, BindTimeout: c.BindTimeout, WriteTimeout: c.WriteTimeout,
		EnquireLink: c.EnquireLink, Failback: c.Failback,
		SourceTON: c.SourceTON, SourceNPI: valueOr(c.SourceNPI, messages.NPIISDN),
		DestTON: c.DestTON, DestNPI: valueOr(c.DestNPI, messages.NPIISDN),
		Charset: charset, Concat: c.Concat, Validity: c.Validity, ServiceType: c.ServiceType, TLVs: constants,
		Name: name, Tracer: &a.tracer, Policy: c.OnStatus, Log: a.options.Log.With().Str("provider", string(name)).Logger(),
	}), nil
}
