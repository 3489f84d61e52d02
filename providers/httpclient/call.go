package httpclient

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/providers"
)

const mostRecords = 1000 // in one call

// record is one receipt or inbound message, as the provider wrote it.
type record struct {
	json        jsontext.Value
	form, query url.Values
}

func (r record) get(p Path) string {
	if p == "" {
		return ""
	}
	if texts := p.texts(r.json); len(texts) > 0 {
		return texts[0]
	}
	return cmp.Or(r.form.Get(string(p)), r.query.Get(string(p)))
}

// readAll's errors name fields, and quote none.
func (k callKind) readAll(query string, body []byte) (report providers.Report, _ error) {
	whole, err := recordOf(query, body)
	if err != nil {
		return report, err
	}
	items := []jsontext.Value{whole.json}
	if k.each != "" {
		if items = k.each.find(whole.json); len(items) == 0 || len(items) > mostRecords {
			return report, fmt.Errorf("the body must be JSON with 1 to %d items at %s", mostRecords, k.each)
		}
	}
	for _, whole.json = range items {
		if err := k.read(whole, &report); err != nil {
			return report, err
		}
	}
	return report, nil
}

// recordOf knows JSON by its first character, since providers label it in many ways.
func recordOf(query string, body []byte) (whole record, err error) {
	// A semicolon is text here. net/url would drop the field that holds one.
	parse := func(s string) (url.Values, error) { return url.ParseQuery(strings.ReplaceAll(s, ";", "%3B")) }
	if whole.query, err = parse(query); err != nil {
		return whole, errors.New("the query is not percent-encoded")
	}
	if kind := jsontext.Value(body).Kind(); kind == '{' || kind == '[' {
		if whole.json = body; !whole.json.IsValid(lenient) {
			return whole, errors.New("the body is not valid JSON")
		}
	} else if whole.form, err = parse(string(body)); err != nil {
		return whole, errors.New("the body is neither JSON nor a percent-encoded form")
	}
	return whole, nil
}

// ourStates are the words that a configuration may give. Sent makes a receipt intermediate.
var ourStates = map[string]messages.State{
	"sent": messages.Sent, "delivered": messages.Delivered, "failed": messages.Failed, "expired": messages.Expired, "unknown": messages.Unknown,
}

func (f *ReceiptFields) compile(found *problems) func(record, *providers.Report) error {
	found.require(f.ID != "", "webhook.receipt.id", "is required: the name of the field that holds the message's id")
	found.require(f.State != "", "webhook.receipt.state", "is required: the name of the field that holds the state")
	states := maps.Clone(ourStates)
	states["undelivered"], states["undeliverable"], states["rejected"] = messages.Failed, messages.Failed, messages.Failed
	for theirs, ours := range f.States {
		found.require(ourStates[ours] != 0, "webhook.receipt.states."+theirs, "must be sent, delivered, failed, expired or unknown")
		states[strings.ToLower(theirs)] = ourStates[ours]
	}
	return func(r record, into *providers.Report) error {
		receipt, err := f.read(r, states)
		into.Receipts = append(into.Receipts, receipt)
		return err
	}
}

// read lets no word that it does not know end a message. Raw is made of the named fields, since others may hold the text.
func (f *ReceiptFields) read(r record, states map[string]messages.State) (messages.Receipt, error) {
	id, state, code := word(r.get(f.ID), maxID), word(r.get(f.State), maxCode), word(r.get(f.Code), maxCode)
	if state == "" {
		return messages.Receipt{}, missing(f.State)
	}
	raw := "id:" + id + " stat:" + state
	if code != "" {
		raw += " err:" + code
	}
	if strings.Trim(code, "0") == "" {
		code = ""
	}
	return messages.Receipt{
		CarrierID: id, State: cmp.Or(states[strings.ToLower(state)], messages.Sent), Code: code, Raw: raw,
		To: word(r.get(f.To), maxAddress), From: word(r.get(f.From), maxAddress),
	}, nil
}

func missing(p Path) error { return fmt.Errorf("the field %s is missing", p) }

func (f *InboundFields) compile(found *problems) func(record, *providers.Report) error {
	found.require(f.From != "", "webhook.inbound.from", "is required: the name of the field that holds the handset's number")
	found.require(f.To != "", "webhook.inbound.to", "is required: the name of the field that holds your number")
	found.require(f.Text != "" || f.Data != "", "webhook.inbound.text", "is required: the name of the field that holds the text")
	found.require(f.Ref+f.Part+f.Total == "" || f.Ref != "" && f.Part != "" && f.Total != "", "webhook.inbound", "needs all of ref, part and total, or none")
	return func(r record, into *providers.Report) error {
		in, err := f.read(r)
		into.Inbound = append(into.Inbound, in)
		return err
	}
}

func (f *InboundFields) read(r record) (in messages.Inbound, err error) {
	in.From, in.To = addressOf(r.get(f.From)), addressOf(r.get(f.To))
	switch in.Content, err = f.content(r); {
	case err != nil:
		return in, err
	case in.From.Value == "":
		return in, missing(f.From)
	case in.To.Value == "":
		return in, missing(f.To)
	case len(in.Content.Data) > maxInbound:
		return in, errors.New("the message is longer than 255 parts")
	}
	in.Content.Piece = f.piece(r)
	return in, nil
}

const maxInbound = text.MaxSegments * 160

// addressOf keeps what is neither a number nor a short name, as the message would otherwise be lost.
func addressOf(s string) messages.Address {
	if a, err := messages.ParseSender(s); err == nil {
		return a
	}
	return messages.Address{Value: word(s, maxAddress), TON: messages.TONAlphanumeric}
}

func (f *InboundFields) content(r record) (messages.Content, error) {
	words, digits := r.get(f.Text), r.get(f.Data)
	if words != "" || digits == "" {
		return messages.TextContent(strings.ToValidUTF8(words, "\uFFFD")), nil
	}
	data, err := hex.DecodeString(digits)
	if err != nil {
		return messages.Content{}, fmt.Errorf("the field %s is not hexadecimal", f.Data)
	}
	udh, err := hex.DecodeString(r.get(f.UDH))
	if err != nil || len(udh) > 0 && !text.ValidUDH(udh) {
		return messages.Content{}, fmt.Errorf("the field %s is not a user data header in hexadecimal", f.UDH)
	}
	return messages.Content{Alphabet: text.Binary, DataCoding: text.Binary.DataCoding(), Data: data, UDH: udh}, nil
}

// piece takes a message whose numbering makes no sense as whole, as a handset would.
func (f *InboundFields) piece(r record) messages.Piece {
	index, badIndex := strconv.ParseUint(r.get(f.Part), 10, 8)
	of, badTotal := strconv.ParseUint(r.get(f.Total), 10, 8)
	p := messages.Piece{Ref: referenceOf(r.get(f.Ref)), Index: byte(index), Of: byte(of)}
	if badIndex != nil || badTotal != nil || !p.Valid() {
		return messages.Piece{}
	}
	return p
}

// referenceOf folds a reference that is not the header's own number into 16 bits.
func referenceOf(s string) uint16 {
	if n, err := strconv.ParseUint(s, 10, 16); err == nil {
		return uint16(n)
	}
	return uint16(crc32.ChecksumIEEE([]byte(s)))
}
