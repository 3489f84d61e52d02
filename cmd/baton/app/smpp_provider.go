package app

import (
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
	"github.com/baton/baton/providers/smppclient"
)

func (a *App) smppProvider(name messages.ProviderName, c *config.SMPPClient) (providers.Provider, error) {
	return smppclient.New(smppclient.Config{
		Address: c.Address, SystemID: c.SystemID, Password: c.Password, SystemType: c.SystemType,
		Window: c.Window, Transceivers: c.Transceivers, ResponseTimeout: c.ResponseTimeout, EnquireLink: c.EnquireLink,
		SourceTON: c.SourceTON, SourceNPI: valueOr(c.SourceNPI, messages.NPIISDN),
		DestTON: c.DestTON, DestNPI: valueOr(c.DestNPI, messages.NPIISDN),
		Policy: c.OnStatus, Log: a.options.Log.With().Str("provider", string(name)).Logger(),
	}), nil
}
