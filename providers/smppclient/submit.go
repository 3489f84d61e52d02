package smppclient

import (
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/providers"
)

func (c *Config) appendSubmit(b []byte, s *providers.Submission) []byte {
	m := smpp.ShortMessage{
		From:    dressed(s.Message.From, c.SourceTON, c.SourceNPI),
		To:      dressed(s.Message.To, c.DestTON, c.DestNPI),
		Content: *s.Content,
	}
	if s.WantReceipt {
		m.RegisteredDelivery = data.SM_SMSC_RECEIPT_REQUESTED
	}
	if s.Message.ExpiresAt != 0 {
		// Relative, so that the carrier's clock does not matter; never nothing, which would mean its default.
		m.Validity.After = max(s.Message.ExpiresAt.Sub(s.Now), time.Second)
	}
	return m.Append(b)
}

func dressed(a messages.Address, ton, npi byte) messages.Address {
	if a.Bare {
		a.TON, a.NPI = ton, npi
	}
	return a
}

// result reads a submit_sm_resp or a generic_nack. The header decides, whatever the body holds.
func (c *Config) result(token providers.Token, p smpp.PDU) providers.Result {
	outcome := c.outcome(p.Status)
	if outcome == providers.Accepted {
		if p.Command != data.GENERIC_NACK {
			return providers.Result{Token: token, Outcome: outcome, CarrierID: p.MessageID()}
		}
		outcome = providers.Delegate
	}
	return providers.Result{Token: token, Outcome: outcome, Code: smpp.StatusCode(p.Status)}
}

func (c *Config) outcome(status smpp.Status) providers.Outcome {
	if outcome, set := c.Policy[uint32(status)]; set {
		return outcome
	}
	switch status {
	case data.ESME_ROK:
		return providers.Accepted
	case data.ESME_RTHROTTLED, data.ESME_RMSGQFUL:
		return providers.Throttled
	case data.ESME_RSYSERR, data.ESME_RX_T_APPN:
		return providers.Retry
	case data.ESME_RINVMSGLEN, data.ESME_RINVDSTADR:
		return providers.Reject
	}
	return providers.Delegate
}
