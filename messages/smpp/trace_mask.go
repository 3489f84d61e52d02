package smpp

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages/text"
)

// Field is one field of a traced PDU. Its value is printable ASCII.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

const (
	mostFields = 64
	mostShown  = 256 // characters of a receipt
)

// Mask lists a PDU's fields for a trace. It shows only what it knows to be neither password nor text.
// In a body that is not well formed any octet may be either, so none of that is shown.
func Mask(p PDU) []Field {
	if len(p.Body) == 0 {
		return nil
	}
	m := masker{cursor: cursor{rest: p.Body}, command: p.Command}
	steps, known := bodies[p.Command]
	if !known || p.IsResponse() && p.Status != data.ESME_ROK { // a refusal has no fields, but some echo the request
		return []Field{{"body", masked(p.Body)}}
	}
	for _, step := range steps {
		step(&m)
	}
	if m.tlvs(); m.cut != "" {
		return []Field{{"body", masked(p.Body)}, {"malformed_at", m.cut}}
	}
	if m.more > 0 {
		m.fields = append(m.fields, Field{"more_fields", strconv.Itoa(m.more)})
	}
	return m.fields
}

func masked(b []byte) string { return fmt.Sprintf("[%d octets masked]", len(b)) }

type masker struct {
	cursor
	command  Command
	esmClass byte
	fields   []Field
	more     int
}

func (m *masker) show(name, value string) {
	if len(m.fields) < mostFields {
		m.fields = append(m.fields, Field{name, value})
	} else {
		m.more++
	}
}

func escaped(b []byte) string {
	quoted := strconv.QuoteToASCII(string(b))
	return quoted[1 : len(quoted)-1]
}

// step reads one field, or a few that go together.
type step func(*masker)

func octets(names ...string) step {
	return func(m *masker) {
		for _, name := range names {
			m.show(name, strconv.Itoa(int(m.octet(name))))
		}
	}
}

// word takes a C string that is longer than its field to be something else.
func word(name string, most int) step {
	return func(m *masker) {
		if value := m.cString(name); len(value) > most {
			m.end(name)
		} else {
			m.show(name, escaped(value))
		}
	}
}

func addressOf(prefix, name string) step {
	return func(m *masker) {
		octets(prefix+"_ton", prefix+"_npi")(m)
		word(name, data.SM_ADDR_LEN-1)(m)
	}
}

// password hides the length too.
func password(m *masker) {
	m.cString("password")
	m.show("password", "[masked]")
}

func esmClass(m *masker) {
	m.esmClass = m.octet("esm_class")
	m.show("esm_class", fmt.Sprintf("0x%02x", m.esmClass))
}

// lastWord is for responses, in which some peers leave the terminator out.
func lastWord(name string) step {
	return func(m *masker) {
		if !bytes.Contains(m.rest, []byte{0}) {
			m.rest = append(slices.Clip(m.rest), 0)
		}
		word(name, maxBindField)(m)
	}
}

func (m *masker) take(name string, n int) (value []byte) {
	if n > len(m.rest) {
		m.end(name)
		return nil
	}
	value, m.rest = m.rest[:n], m.rest[n:]
	return value
}

func shortMessage(m *masker) {
	m.userData("short_message", m.take("sm_length", int(m.octet("sm_length"))))
}

// destinations follows section 4.5.1.
func destinations(m *masker) {
	for range m.octet("number_of_dests") {
		if m.octet("dest_flag") == destinationList {
			word("dl_name", data.SM_ADDR_LEN-1)(m)
		} else {
			destination(m)
		}
	}
}

// unsuccessful follows section 4.5.2.
func unsuccessful(m *masker) {
	for range m.octet("no_unsuccess") {
		destination(m)
		m.show("error_status_code", "0x"+hex.EncodeToString(m.take("error_status_code", 4)))
	}
}

var (
	serviceType, messageID = word("service_type", data.SM_SRVTYPE_LEN-1), word("message_id", data.SM_MSGID_LEN)
	source, destination    = addressOf("source_addr", "source_addr"), addressOf("dest_addr", "destination_addr")
	schedule, validity     = word("schedule_delivery_time", 16), word("validity_period", 16)

	bindBody = []step{
		word("system_id", maxBindField), password, word("system_type", maxBindField),
		octets("interface_version", "addr_ton", "addr_npi"), word("address_range", maxBindField),
	}
	afterAddresses = []step{
		esmClass, octets("protocol_id", "priority_flag"), schedule, validity,
		octets("registered_delivery", "replace_if_present_flag", "data_coding", "sm_default_msg_id"), shortMessage,
	}
	submitBody     = append([]step{serviceType, source, destination}, afterAddresses...)
	bindAnswer, id = []step{lastWord("system_id")}, []step{lastWord("message_id")}
)

// bodies are the mandatory fields of every command in section 4.
var bodies = map[Command][]step{
	data.BIND_RECEIVER: bindBody, data.BIND_TRANSMITTER: bindBody, data.BIND_TRANSCEIVER: bindBody, data.OUTBIND: bindBody[:2],
	data.BIND_RECEIVER_RESP: bindAnswer, data.BIND_TRANSMITTER_RESP: bindAnswer, data.BIND_TRANSCEIVER_RESP: bindAnswer,
	data.SUBMIT_SM: submitBody, data.DELIVER_SM: submitBody,
	data.SUBMIT_SM_RESP: id, data.DELIVER_SM_RESP: id, data.DATA_SM_RESP: id,
	data.SUBMIT_MULTI:       append([]step{serviceType, source, destinations}, afterAddresses...),
	data.SUBMIT_MULTI_RESP:  {messageID, unsuccessful},
	data.DATA_SM:            {serviceType, source, destination, esmClass, octets("registered_delivery", "data_coding")},
	data.QUERY_SM:           {messageID, source},
	data.QUERY_SM_RESP:      {messageID, word("final_date", 16), octets("message_state", "error_code")},
	data.CANCEL_SM:          {serviceType, messageID, source, destination},
	data.REPLACE_SM:         {messageID, source, schedule, validity, octets("registered_delivery", "sm_default_msg_id"), shortMessage},
	data.ALERT_NOTIFICATION: {source, addressOf("esme_addr", "esme_addr")},

	data.CANCEL_SM_RESP: nil, data.REPLACE_SM_RESP: nil, data.UNBIND: nil, data.UNBIND_RESP: nil,
	data.ENQUIRE_LINK: nil, data.ENQUIRE_LINK_RESP: nil, data.GENERIC_NACK: nil,
}

// receiptHead matches the fields of appendix B that begin a receipt. It stops at anything else, whatever that is called.
var receiptHead = regexp.MustCompile(`^(?i)(?: *(?:id|sub|dlvrd|submit[ _]date|done[ _]date|stat|err):[0-9a-z_-]*)+`)

func (m *masker) userData(name string, b []byte) {
	if m.esmClass&data.SM_UDH_GSM != 0 {
		if udh, rest := cutUDH(b); onlyFraming(udh) {
			m.show("udh", hex.EncodeToString(udh))
			b = rest
		}
	}
	var head []byte
	if marksReceipt(m.esmClass) && (m.command == data.DELIVER_SM || m.command == data.DATA_SM) {
		head = receiptHead.Find(b[:min(len(b), mostShown)])
	}
	if len(head) > 0 {
		m.show(name, string(head)+" "+masked(b[len(head):]))
	} else {
		m.show(name, masked(b))
	}
}

// onlyFraming reports a header that is a concatenation element alone. Other elements may be content, such as a picture.
func onlyFraming(udh []byte) bool {
	_, total, _ := text.Concat(udh)
	return total > 0 && len(udh) <= 7
}

// numericTLVs are shown, if they have no more octets than these (section 5.3.2).
var numericTLVs = map[Tag]struct {
	name string
	size int
}{
	data.OPT_PAR_SAR_MSG_REF_NUM: {"sar_msg_ref_num", 2}, data.OPT_PAR_SAR_TOT_SEG: {"sar_total_segments", 1}, data.OPT_PAR_SAR_SEG_SNUM: {"sar_segment_seqnum", 1},
	data.OPT_PAR_MSG_STATE: {"message_state", 4}, data.OPT_PAR_NW_ERR_CODE: {"network_error_code", 3}, data.OPT_PAR_DEL_FAIL_RSN: {"delivery_failure_reason", 1},
	data.OPT_PAR_SC_IF_VER: {"sc_interface_version", 1}, data.OPT_PAR_USER_MSG_REF: {"user_message_reference", 2}, data.OPT_PAR_PAYLOAD_TYPE: {"payload_type", 1},
	data.OPT_PAR_SRC_PORT: {"source_port", 2}, data.OPT_PAR_DST_PORT: {"destination_port", 2}, data.OPT_PAR_MORE_MSGS: {"more_messages_to_send", 1},
	data.OPT_PAR_QOS_TIME_TO_LIVE: {"qos_time_to_live", 4}, data.OPT_PAR_MS_AVAIL_STAT: {"ms_availability_status", 1}, data.OPT_PAR_USSD_SER_OP: {"ussd_service_op", 1},
}

func (m *masker) tlvs() {
	for zeros := len(m.rest) - len(bytes.TrimRight(m.rest, "\x00")); len(m.rest) > zeros; { // some peers pad with them
		tag, value, rest, whole := cutTLV(m.rest)
		if m.rest = rest; !whole {
			m.end("tlvs")
			return
		}
		switch known, numeric := numericTLVs[tag]; {
		case tag == data.OPT_PAR_MSG_PAYLOAD:
			m.userData("message_payload", value)
		case tag == data.OPT_PAR_RECP_MSG_ID && len(value) <= maxBindField:
			m.show("receipted_message_id", token(value, maxBindField))
		case numeric && len(value) <= known.size:
			m.show(known.name, "0x"+hex.EncodeToString(value))
		default:
			m.show(fmt.Sprintf("tlv_0x%04x", tag), masked(value))
		}
	}
}
