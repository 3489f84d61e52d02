package schema

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"math"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/messages/text"
)

// Limits of one submission, beside the gate's.
const (
	MaxSubmission = 256 << 10 // bytes: room for the longest text, with every character escaped
	MaxTLVs       = 32
	MaxTLVOctets  = gate.MaxTLVs // as on the wire, where each has four before its value
)

const (
	fieldData     messages.Field = "data"
	fieldEncoding messages.Field = "encoding"
	fieldClass    messages.Field = "class"

	required = "is required"
	notHex   = "must be pairs of hexadecimal digits"
)

// Submission asks for one message, in whichever spelling it came.
type Submission struct {
	From        string `json:"from"`
	To          string `json:"to"`
	Text        string `json:"text"`
	Data        Hex    `json:"data"`
	UDH         Hex    `json:"udh"`
	Encoding    string `json:"encoding"`
	Flash       bool   `json:"flash"`
	Class       *int   `json:"class"`
	TLVs        []TLV  `json:"tlvs"`
	CallbackURL string `json:"callback_url"`
	Reference   string `json:"reference"`
	Lane        string `json:"lane"`
	ReplaceKey  string `json:"replace_key"`
	Priority    *int   `json:"priority"`
	Validity    string `json:"validity"`
	SendAt      string `json:"send_at"`
}

// TLV is an optional parameter of SMPP.
type TLV struct {
	Tag   int `json:"tag"`
	Value Hex `json:"value"`
}

// Hex is octets as JSON spells them.
type Hex string

// HexOf spells octets.
func HexOf(octets []byte) Hex { return Hex(hex.EncodeToString(octets)) }

// UnmarshalBinary is for the spellings that have octets of their own.
func (h *Hex) UnmarshalBinary(octets []byte) error {
	*h = HexOf(octets)
	return nil
}

func (h Hex) octets() ([]byte, error) { return hex.DecodeString(string(h)) }

// ParseSubmission reads the document that asks for one message. Equal documents give equal requests at any time.
func ParseSubmission(document []byte, account *accounts.Account) (*messages.Request, *messages.Refusal) {
	if len(document) > MaxSubmission {
		return nil, Invalid("", fmt.Sprintf("one message must be at most %d bytes of JSON", MaxSubmission))
	}
	var s Submission
	if refusal := Decode(document, &s); refusal != nil {
		return nil, refusal
	}
	return s.Request(account)
}

// Request checks a submission, whose texts are UTF-8.
func (s *Submission) Request(account *accounts.Account) (*messages.Request, *messages.Refusal) {
	if len(s.TLVs) > 0 && account.DenyTLVs {
		return nil, Invalid(messages.FieldTLVs, "must be left out, since this account may not send them")
	}
	if s.From = cmp.Or(s.From, account.DefaultSender); account.Transliterate && s.Encoding == "" {
		s.Text = text.Transliterate(s.Text)
	}
	r := &messages.Request{Account: account.Name, Reference: s.Reference, Lane: messages.LaneName(s.Lane), ReplaceKey: s.ReplaceKey}
	if s.CallbackURL != "" {
		r.Return = messages.Return{Via: messages.ViaCallback, On: messages.OnFinal, URL: s.CallbackURL}
	}
	if refusal := cmp.Or(s.addresses(r), s.userData(&r.Content), s.class(&r.Content), s.parameters(&r.Content), s.urgency(r)); refusal != nil {
		return nil, refusal
	}
	return r, nil
}

func (s *Submission) addresses(r *messages.Request) *messages.Refusal {
	return cmp.Or(address("from", s.From, messages.ParseSender, &r.From), address("to", s.To, messages.ParseRecipient, &r.To))
}

func address(field messages.Field, value string, parse func(string) (messages.Address, error), into *messages.Address) *messages.Refusal {
	if value == "" {
		return Invalid(field, required)
	}
	var err error
	if *into, err = parse(value); err != nil {
		return Invalid(field, err.Error())
	}
	return nil
}

func (s *Submission) userData(c *messages.Content) *messages.Refusal {
	octets, dataErr := s.Data.octets()
	udh, udhErr := s.UDH.octets()
	switch {
	case dataErr != nil:
		return Invalid(fieldData, notHex)
	case udhErr != nil:
		return Invalid(messages.FieldUDH, notHex)
	case s.Text != "" && s.Data != "":
		return Invalid(fieldData, "must not come with text")
	case s.Encoding != "" && (s.Encoding != text.UCS2.String() || s.Text == ""):
		return Invalid(fieldEncoding, "must be ucs2, with text, or be left out")
	case s.Encoding != "":
		*c = messages.Content{Alphabet: text.UCS2, DataCoding: text.UCS2.DataCoding(), Data: text.EncodeUCS2(s.Text)}
	case s.Text != "":
		*c = messages.TextContent(s.Text)
	case s.Data != "" || s.UDH != "":
		*c = messages.Content{Alphabet: text.Binary, DataCoding: text.Binary.DataCoding(), Data: octets}
	default:
		return Invalid(messages.FieldText, required+", unless there is data")
	}
	c.UDH = udh
	return nil
}

// The coding groups of 3GPP TS 23.038 section 4 that have a class. SMPP 3.4 knows only the second, which has no UCS-2.
const (
	dcsHasClass   = 0x10
	dcsClassGroup = 0xF0
)

func (s *Submission) class(c *messages.Content) *messages.Refusal {
	if s.Flash && s.Class == nil {
		s.Class = new(0)
	}
	switch {
	case s.Class == nil:
	case *s.Class < 0 || *s.Class > 3:
		return Invalid(fieldClass, "must be from 0 to 3")
	case s.Flash && *s.Class != 0:
		return Invalid(fieldClass, "must be 0 for a flash message")
	case c.Alphabet == text.UCS2:
		c.DataCoding |= dcsHasClass | byte(*s.Class)
	default:
		c.DataCoding |= dcsClassGroup | byte(*s.Class)
	}
	return nil
}

func (s *Submission) parameters(c *messages.Content) *messages.Refusal {
	size := 0
	for i, t := range s.TLVs {
		value, err := t.Value.octets()
		switch size += 4 + len(value); {
		case i >= MaxTLVs || size > MaxTLVOctets:
			return Invalid("tlvs", fmt.Sprintf("must be at most %d, of %d octets together", MaxTLVs, MaxTLVOctets))
		case t.Tag < 1 || t.Tag > math.MaxUint16:
			return Invalid(tlvField(i, "tag"), "must be from 1 to 65535")
		case t.Tag == data.OPT_PAR_MSG_PAYLOAD:
			return Invalid(tlvField(i, "tag"), "must not be message_payload; use text or data")
		case err != nil:
			return Invalid(tlvField(i, "value"), notHex)
		}
		c.TLVs = smpp.AppendTLV(c.TLVs, smpp.Tag(t.Tag), value)
	}
	return nil
}

func tlvField(i int, name string) messages.Field {
	return messages.Field(fmt.Sprintf("tlvs.%d.%s", i, name))
}

func (s *Submission) urgency(r *messages.Request) *messages.Refusal {
	if s.Priority != nil {
		if *s.Priority < 0 || *s.Priority > int(messages.MaxPriority) {
			return Invalid(messages.FieldPriority, fmt.Sprintf("must be from 0 to %d", messages.MaxPriority))
		}
		r.Priority, r.Ranked = messages.Priority(*s.Priority), true
	}
	if s.Validity != "" {
		var err error
		if r.Validity, err = time.ParseDuration(s.Validity); err != nil || r.Validity < time.Second {
			return Invalid(messages.FieldValidity, "must be a duration of at least 1s, such as 10m or 48h")
		}
	}
	if s.SendAt != "" {
		at, err := time.Parse(time.RFC3339, s.SendAt)
		if err != nil {
			return Invalid(messages.FieldSendAt, "must be an RFC 3339 time, such as 2030-01-02T15:04:05Z")
		}
		r.SendAt = max(messages.At(at), 0)
	}
	return nil
}

// Accepted answers a submission that is on disk.
type Accepted struct {
	ID       string `json:"id"`
	State    string `json:"state"`
	Parts    int    `json:"parts"`
	Encoding string `json:"encoding"`
}

// Answer words the gateway's decision on a request from ParseSubmission.
func Answer(r *messages.Request, d messages.Decision) (*Accepted, *messages.Refusal) {
	switch {
	case d.Refusal == nil:
		return &Accepted{d.ID.String(), messages.Queued.String(), d.Segments, r.Content.Alphabet.String()}, nil
	case d.Refusal.Field == messages.FieldText && r.Content.Alphabet == text.Binary:
		return nil, Invalid(fieldData, d.Refusal.Detail)
	}
	return nil, d.Refusal
}
