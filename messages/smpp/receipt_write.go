package smpp

import (
	"strconv"
	"strings"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
)

// DeliveryReceipt is the body of a deliver_sm that tells a client how its message stands.
type DeliveryReceipt struct {
	ID              string           // exactly as it was issued
	From, To        messages.Address // the message's; the receipt travels the other way
	Submitted, Done messages.Instant
	State           messages.State
	Code            string
	Intermediate    bool
	Raw             string // a carrier's own text up to "text:", to be written in place of ours
	NoTLVs          bool   // for SMPP 3.3
}

// ReceiptFor words a notice. Sent is intermediate, unless the notice is for the final state.
func ReceiptFor(n *messages.Notice) DeliveryReceipt {
	e := &n.Event
	if e.Type == messages.ForeignEvent {
		return foreignReceipt(&n.Receipt, e.At)
	}
	id := e.ShortID
	if id == "" {
		id = e.Message.String()
	}
	return DeliveryReceipt{
		ID: id, From: e.From, To: e.To, Submitted: e.AcceptedAt, Done: e.At, State: e.State, Code: e.Code,
		Intermediate: e.State == messages.Sent && n.Occasion&messages.OnFinal == 0,
	}
}

// foreignReceipt keeps the carrier's id and words, by which the gateway that sent the message will know it.
func foreignReceipt(r *messages.Receipt, at messages.Instant) DeliveryReceipt {
	address := func(value string) messages.Address { return messages.Address{Value: clip(value, data.SM_ADDR_LEN-1)} }
	return DeliveryReceipt{
		ID: r.CarrierID, From: address(r.From), To: address(r.To), Submitted: at, Done: at, State: r.State, Code: r.Code,
		Intermediate: r.State == messages.Sent, Raw: r.Raw,
	}
}

// Append writes the text of appendix B, in UTC and quoting nothing, with receipted_message_id and message_state.
func (r *DeliveryReceipt) Append(b []byte) []byte {
	var room [192]byte
	state := numberOfState(r.State, r.Intermediate)
	m := ShortMessage{From: r.To, To: r.From}
	m.Content.Data, m.Content.ESMClass = r.appendText(room[:0], state), data.SM_SMSC_DLV_RCPT_TYPE
	if r.Intermediate {
		m.Content.ESMClass = data.SM_INTMD_DLV_NOTIFY_TYPE
	}
	if r.NoTLVs {
		m.Content.Data = m.Content.Data[:min(len(m.Content.Data), data.SM_MSG_LEN)]
		return m.Append(b)
	}
	b = appendTLVHeader(m.Append(b), data.OPT_PAR_RECP_MSG_ID, len(r.ID)+1)
	return AppendTLV(append(append(b, r.ID...), 0), data.OPT_PAR_MSG_STATE, []byte{state})
}

// keepsRaw is false for a text that would leave a client with no TLVs without the id or the state.
func (r *DeliveryReceipt) keepsRaw() bool {
	fits := r.Raw != "" && len(r.Raw)+len(" text:") <= data.SM_MSG_LEN
	return fits && (!r.NoTLVs || strings.Contains(r.Raw, "id:") && strings.Contains(r.Raw, "stat:"))
}

func (r *DeliveryReceipt) appendText(b []byte, state byte) []byte {
	if r.keepsRaw() {
		return append(append(b, strings.TrimSpace(r.Raw)...), " text:"...)
	}
	b = append(append(append(b, "id:"...), r.ID...), " sub:001 dlvrd:000"...)
	if state == data.SM_STATE_DELIVERED {
		b[len(b)-1] = '1'
	}
	submitted, done := calendar(r.Submitted.Time()), calendar(r.Done.Time())
	b = appendPairs(append(b, " submit date:"...), submitted[:5]...)
	b = appendPairs(append(b, " done date:"...), done[:5]...)
	b = append(append(b, " stat:"...), messageStates[state].word...)
	return append(appendErrorCode(append(b, " err:"...), r.Code), " text:"...)
}

// appendErrorCode writes the three or more letters and digits that clients expect. A command_status becomes decimal.
func appendErrorCode(b []byte, code string) []byte {
	if digits, isHex := strings.CutPrefix(code, "0x"); isHex {
		if n, err := strconv.ParseUint(digits, 16, 32); err == nil {
			code = strconv.FormatUint(n, 10)
		}
	}
	kept := make([]byte, 0, maxCode)
	for _, c := range []byte(clip(code, maxCode)) {
		if isLetter(c) || c >= '0' && c <= '9' {
			kept = append(kept, c)
		}
	}
	return append(append(b, "000"[min(len(kept), 3):]...), kept...)
}
