package smppserver

import (
	"cmp"
	"strings"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

// maxSenderName is what fits in an address on the air: 3GPP TS 23.040 section 9.1.2.5.
const maxSenderName = 11

// parseSubmit gives a request, or the status that refuses the PDU.
func (b *bind) parseSubmit(p smpp.PDU, now messages.Instant) (*messages.Request, smpp.Status) {
	m, err := smpp.ParseShortMessage(p)
	if err != nil {
		return nil, smpp.StatusOf(err)
	}
	if status := cmp.Or(checkSender(m.From), checkRecipient(m.To)); status != data.ESME_ROK {
		return nil, status
	}
	r, status := b.request(&m, now)
	if status == data.ESME_ROK && m.ReplaceIfPresent == 1 {
		r.ReplaceKey = "\x00" + r.Content.ServiceType + "\x00" + r.From.Digits() // section 5.2.18; the gate adds the recipient
	}
	return r, status
}

func (b *bind) request(m *smpp.ShortMessage, now messages.Instant) (*messages.Request, smpp.Status) {
	if m.DefaultMessageID != 0 && len(m.Content.Data) == 0 {
		return nil, data.ESME_RINVDFTMSGID // the gateway has no canned messages
	}
	r := &messages.Request{
		Account: b.Name, From: m.From, To: m.To, Content: m.Content, Return: returnFor(m.RegisteredDelivery), IDFormat: b.idFormat,
		Priority: messages.Priority(m.Content.PriorityFlag), SendAt: m.Schedule.Resolve(now),
	}
	if r.From.Value == "" && b.sender.Value != "" {
		r.From = b.sender
	}
	b.read(&r.Content, m.DataSM)
	return r, expireAt(r, m.Validity.Resolve(now), now)
}

// expireAt converts: SMPP's validity runs from now (section 7.1.1.2), and a request's from the time of sending.
func expireAt(r *messages.Request, expiry, now messages.Instant) smpp.Status {
	if expiry != 0 {
		if r.Validity = expiry.Sub(max(now, r.SendAt)); r.Validity <= 0 {
			return data.ESME_RINVEXPIRY
		}
	}
	return data.ESME_ROK
}

// checkSender lets a sender be empty, or in any character set, and does not hold it to its type of number:
// many clients send one type for every sender.
func checkSender(from messages.Address) smpp.Status {
	switch {
	case from.TON > data.GSM_TON_ABBREVIATED:
		return data.ESME_RINVSRCTON
	case !isNumberingPlan(from.NPI):
		return data.ESME_RINVSRCNPI
	case len(from.Value) > maxSenderName && !isNumber(from):
		return data.ESME_RINVSRCADR
	}
	return data.ESME_ROK
}

func checkRecipient(to messages.Address) smpp.Status {
	switch {
	case to.TON > data.GSM_TON_ABBREVIATED:
		return data.ESME_RINVDSTTON
	case !isNumberingPlan(to.NPI):
		return data.ESME_RINVDSTNPI
	case !isNumber(to):
		return data.ESME_RINVDSTADR
	}
	return data.ESME_ROK
}

// isNumberingPlan follows section 5.2.6.
func isNumberingPlan(npi byte) bool {
	switch npi {
	case data.GSM_NPI_UNKNOWN, data.GSM_NPI_ISDN, data.GSM_NPI_X121, data.GSM_NPI_TELEX, data.GSM_NPI_LAND_MOBILE,
		data.GSM_NPI_NATIONAL, data.GSM_NPI_PRIVATE, data.GSM_NPI_ERMES, data.GSM_NPI_INTERNET, data.GSM_NPI_WAP_CLIENT_ID:
		return true
	}
	return false
}

func isNumber(a messages.Address) bool {
	digits := a.Digits()
	return digits != "" && !strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' })
}

// receiptOccasions reads the low bits of registered_delivery (section 5.2.17). SMPP 5.0 gave 3 its meaning.
var receiptOccasions = [...]messages.Occasion{1: messages.OnFinal, 2: messages.OnFailed, 3: messages.OnDelivered}

func returnFor(registeredDelivery byte) messages.Return {
	on := receiptOccasions[registeredDelivery&data.SM_SMSC_RECEIPT_MASK]
	if registeredDelivery&data.SM_NOTIF_REQUESTED != 0 {
		on |= messages.OnBuffered
	}
	if on == 0 {
		return messages.Return{}
	}
	return messages.Return{Via: messages.ViaSMPP, On: on}
}
