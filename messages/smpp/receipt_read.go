package smpp

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

// How much of a carrier's words is kept, in characters.
const (
	maxID          = 512
	maxRaw         = 512
	maxCode        = 32
	maxAddress     = 64
	maxReceiptText = 2048 // and how much is searched for fields
)

const messageTypeBits = 0x3C // of esm_class (section 5.2.12)

// ErrNotReceipt is returned for a deliver_sm or data_sm that carries a message from a handset.
var ErrNotReceipt = errors.New("not a receipt")

// ParseReceipt reads a deliver_sm or data_sm in any carrier's dialect. Its strings are printable ASCII.
//
// A carrier repeats a receipt that is refused, so all but a body cut short in its fixed fields is read as far
// as it goes: CarrierID may be empty, and a final receipt whose state cannot be made out is Unknown.
func ParseReceipt(p PDU) (messages.Receipt, error) {
	var l layout
	if err := l.read(p); err != nil {
		return messages.Receipt{}, err
	}
	r, payload := receiptInTLVs(l.tlvs)
	// Text alone never makes a receipt, since anybody with a handset can write it.
	if !marksReceipt(l.esmClass) && (r.CarrierID == "" || r.State == 0) {
		return messages.Receipt{}, ErrNotReceipt
	}
	r.To, r.From = token(l.from.value, maxAddress), token(l.to.value, maxAddress)
	completeFromText(&r, cmp.Or(l.receiptText(payload), l.receiptText(l.userData)))
	if r.State == 0 || r.State == messages.Unknown {
		if r.State = messages.Unknown; l.esmClass&messageTypeBits == data.SM_INTMD_DLV_NOTIFY_TYPE {
			r.State = messages.Sent
		}
	}
	return r, nil
}

func marksReceipt(esmClass byte) bool {
	return esmClass&(data.SM_SMSC_DLV_RCPT_TYPE|data.SM_INTMD_DLV_NOTIFY_TYPE) != 0 ||
		esmClass&messageTypeBits == data.SM_ESME_DLV_ACK_TYPE
}

func receiptInTLVs(raw []byte) (r messages.Receipt, payload []byte) {
	for tag, value := range TLVs(raw) {
		switch {
		case tag == data.OPT_PAR_RECP_MSG_ID:
			r.CarrierID = token(value, maxID)
		case tag == data.OPT_PAR_MSG_STATE && len(value) > 0:
			r.State = stateOfNumber(value[len(value)-1]) // some carriers send a wider integer
		case tag == data.OPT_PAR_NW_ERR_CODE && len(value) == data.OPT_PAR_NW_ERR_CODE_MAX:
			r.Code = networkError(value)
		case tag == data.OPT_PAR_MSG_PAYLOAD:
			payload = value
		}
	}
	return r, payload
}

// networkError reads a network type and a code (section 5.3.2.31), or the three digits that some carriers send instead.
func networkError(value []byte) string {
	code := int(binary.BigEndian.Uint16(value[1:]))
	if isDigits(value) {
		code, _ = strconv.Atoi(string(value))
	}
	if code == 0 {
		return ""
	}
	return string(appendErrorCode(nil, strconv.Itoa(code)))
}

// receiptText trusts neither esm_class nor data_coding, which carriers often copy from the message itself.
func (l *layout) receiptText(userData []byte) string {
	if l.esmClass&data.SM_UDH_GSM != 0 {
		_, userData = cutUDH(userData)
	}
	userData = bytes.TrimPrefix(userData[:min(len(userData), maxReceiptText)], []byte("\xFE\xFF"))
	if len(userData) > 3 && userData[0] == 0 && userData[1] != 0 && userData[2] == 0 {
		userData = []byte(text.Decode(text.UCS2, userData))
	}
	return strings.TrimSpace(printable(userData))
}

// token reads a C string that may be padded, or lack its terminator.
func token(b []byte, limit int) string {
	b, _, _ = bytes.Cut(b, []byte{0})
	return clip(strings.TrimSpace(printable(b[:min(len(b), limit)])), limit)
}

func clip(s string, limit int) string { return s[:min(len(s), limit)] }

// printable makes a carrier's octets safe to store and show, while different ids stay different.
func printable(b []byte) string {
	const gsmUnderscore, hexDigits = 0x11, "0123456789ABCDEF"
	var s strings.Builder
	s.Grow(len(b))
	from := 0
	for i, c := range b {
		if c >= ' ' && c <= '~' {
			continue
		}
		s.Write(b[from:i])
		switch from = i + 1; c {
		case 0, '\t', '\r', '\n':
			s.WriteByte(' ')
		case gsmUnderscore:
			s.WriteByte('_')
		default:
			s.Write([]byte{'%', hexDigits[c>>4], hexDigits[c&0xF]})
		}
	}
	s.Write(b[from:])
	return s.String()
}
