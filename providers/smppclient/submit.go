package smppclient

import (
	"cmp"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/providers"
)

// Validity is the form of validity_period that a carrier takes.
type Validity string

// The forms.
const (
	Relative   Validity = "relative" // the default, since the carrier's clock then does not matter
	Absolute   Validity = "absolute"
	Requested  Validity = "requested" // as Kannel does: absolute, and only if the request or its lane gives one
	NoValidity Validity = "none"
)

// shortMessage has no schedule_delivery_time, since the gateway holds a message until it is due.
func (c *Config) shortMessage(s *providers.Submission) smpp.ShortMessage {
	m := smpp.ShortMessage{
		From:     dressed(s.Message.From, c.SourceTON, c.SourceNPI),
		To:       dressed(s.Message.To, c.DestTON, c.DestNPI),
		Content:  *s.Content,
		Validity: c.Validity.until(s.Message, s.Now),
	}
	m.Content.ServiceType = cmp.Or(c.ServiceType, m.Content.ServiceType)
	m.Content.TLVs = c.withConstants(m.Content.TLVs)
	if s.WantReceipt {
		m.RegisteredDelivery = data.SM_SMSC_RECEIPT_REQUESTED
	}
	return m
}

func (v Validity) until(m *messages.Message, now messages.Instant) smpp.Time {
	switch {
	case m.ExpiresAt == 0 || v == NoValidity || v == Requested && m.Validity == 0:
		return smpp.Time{}
	case v == Absolute || v == Requested:
		return smpp.Time{At: m.ExpiresAt}
	}
	return smpp.Time{After: max(m.ExpiresAt.Sub(now), time.Second)} // never nothing, which would mean the carrier's default
}

// withConstants puts the provider's parameters in place of a message's own with the same tags.
func (c *Config) withConstants(own []byte) []byte {
	switch {
	case len(c.TLVs) == 0:
		return own
	case len(own) == 0:
		return c.TLVs
	}
	var tags []smpp.Tag
	for tag := range smpp.TLVs(c.TLVs) {
		tags = append(tags, tag)
	}
	return append(smpp.WithoutTLVs(own, tags...), c.TLVs...)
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
