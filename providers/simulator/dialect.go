package simulator

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

// Quirk is one way in which a receipt departs from appendix B of SMPP 3.4.
type Quirk string

// Dialect is a carrier's quirks. With none, a receipt has appendix B's text and the TLVs. With any,
// it has no TLVs unless one of them asks, since a reader would then have no need of the text.
type Dialect []Quirk

// The quirks.
const (
	TextOnly      Quirk = "text-only"
	WithTLVs      Quirk = "with-tlvs"
	TLVsOnly      Quirk = "tlvs-only"
	Sparse        Quirk = "sparse"    // id and stat alone
	Reordered     Quirk = "reordered" // backwards, but for text
	UpperCase     Quirk = "upper-case"
	SecondsDates  Quirk = "seconds-dates"
	ISODates      Quirk = "iso-dates" // with spaces and colons in them
	LongStates    Quirk = "long-states"
	OddStates     Quirk = "odd-states"
	NumericStates Quirk = "numeric-states"
	DecoyText     Quirk = "decoy-text" // the quoted text looks like other fields
	InPayload     Quirk = "payload"
	InDataSM      Quirk = "data-sm"
	Padded        Quirk = "padded"       // stray spaces, line ends and NULs
	NoAddresses   Quirk = "no-addresses" // so that only the id is left to match by
)

// Quirks lists them all.
var Quirks = []Quirk{
	TextOnly, WithTLVs, TLVsOnly, Sparse, Reordered, UpperCase, SecondsDates, ISODates,
	LongStates, OddStates, NumericStates, DecoyText, InPayload, InDataSM, Padded, NoAddresses,
}

type spelling struct {
	number           byte
	usual, long, odd string
}

var spellings = map[messages.State]spelling{
	messages.Sent:      {data.SM_STATE_EN_ROUTE, "ENROUTE", "EN_ROUTE", "Buffered"},
	messages.Delivered: {data.SM_STATE_DELIVERED, "DELIVRD", "DELIVERED", "Success"},
	messages.Expired:   {data.SM_STATE_EXPIRED, "EXPIRED", "EXPIRED", "Expired"},
	messages.Failed:    {data.SM_STATE_UNDELIVERABLE, "UNDELIV", "UNDELIVERABLE", "Not_Delivered"},
	messages.Rejected:  {data.SM_STATE_REJECTED, "REJECTD", "REJECTED", "Blocked"},
}

func spell(state messages.State) spelling {
	return cmp.Or(spellings[state], spelling{data.SM_STATE_INVALID, "UNKNOWN", "UNKNOWN", "Indeterminate"})
}

func (d Dialect) has(q Quirk) bool { return slices.Contains(d, q) }

func (d Dialect) message(r *smpp.DeliveryReceipt) *smpp.ShortMessage {
	m := &smpp.ShortMessage{DataSM: d.has(InDataSM)}
	if !d.has(NoAddresses) {
		m.From, m.To = r.To, r.From
	}
	if m.Content.ESMClass = data.SM_SMSC_DLV_RCPT_TYPE; r.Intermediate {
		m.Content.ESMClass = data.SM_INTMD_DLV_NOTIFY_TYPE
	}
	if !d.has(TLVsOnly) {
		m.Content.Data, m.Content.Payload = []byte(d.text(r)), d.has(InPayload)
	}
	if d.has(TLVsOnly) || d.has(WithTLVs) {
		m.Content.TLVs = d.tlvs(r)
	}
	return m
}

func (d Dialect) tlvs(r *smpp.DeliveryReceipt) []byte {
	const gsmNetwork = 3 // section 5.3.2.31
	id := r.ID
	if d.has(Padded) {
		id += "  \x00\x00"
	}
	b := smpp.AppendTLV(nil, data.OPT_PAR_RECP_MSG_ID, cString(id))
	b = smpp.AppendTLV(b, data.OPT_PAR_MSG_STATE, []byte{spell(r.State).number})
	if code, err := strconv.ParseUint(r.Code, 10, 16); err == nil {
		b = smpp.AppendTLV(b, data.OPT_PAR_NW_ERR_CODE, binary.BigEndian.AppendUint16([]byte{gsmNetwork}, uint16(code)))
	}
	return b
}

type field struct{ name, value string }

func (d Dialect) text(r *smpp.DeliveryReceipt) string {
	var words []string
	for _, f := range d.fields(r) {
		if d.has(UpperCase) {
			f.name = strings.ToUpper(f.name)
		}
		if d.has(Padded) {
			f.value = " " + f.value + " "
		}
		words = append(words, f.name+":"+f.value)
	}
	if d.has(Padded) {
		return "  " + strings.Join(words, " ") + "\r\n\x00\x00"
	}
	return strings.Join(words, " ")
}

func (d Dialect) fields(r *smpp.DeliveryReceipt) []field {
	delivered, opposite := "000", messages.Delivered
	if r.State == messages.Delivered {
		delivered, opposite = "001", messages.Failed
	}
	id, stat := field{"id", r.ID}, field{"stat", d.state(r.State)}
	fields := []field{
		id, {"sub", "001"}, {"dlvrd", delivered}, {"submit date", d.date(r.Submitted)}, {"done date", d.date(r.Done)},
		stat, {"err", cmp.Or(r.Code, "000")},
	}
	if d.has(Sparse) {
		fields = []field{id, stat}
	}
	if d.has(Reordered) {
		slices.Reverse(fields)
	}
	switch {
	case d.has(DecoyText):
		return append(fields, field{"text", "id:1 stat:" + d.state(opposite) + " err:999"})
	case d.has(Sparse):
		return fields
	}
	return append(fields, field{"text", "Your code is 4821"})
}

func (d Dialect) state(state messages.State) string {
	switch s := spell(state); {
	case d.has(LongStates):
		return s.long
	case d.has(OddStates):
		return s.odd
	case d.has(NumericStates):
		return strconv.Itoa(int(s.number))
	default:
		return s.usual
	}
}

func (d Dialect) date(at messages.Instant) string {
	layout := "0601021504"
	switch {
	case d.has(SecondsDates):
		layout = "20060102150405"
	case d.has(ISODates):
		layout = "2006-01-02 15:04:05 -07:00"
	}
	return at.Time().UTC().Format(layout)
}
