package kannel

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

// TLV gives an optional parameter a name for meta-data, as Kannel's smpp-tlv group does.
type TLV struct {
	Name   string
	Tag    smpp.Tag
	Type   TLVType
	Length int // of an integer, 1, 2 or 4 octets; of the others, the most without the NUL, where zero sets no limit
}

// TLVType says how a value is written (SMPP 3.4 section 3.1).
type TLVType string

// The types, by Kannel's names.
const (
	Integer       TLVType = "integer"
	NULTerminated TLVType = "nulterminated"
	OctetString   TLVType = "octetstring"
)

type declarations map[string]TLV

func declare(tlvs []TLV) declarations {
	d := declarations{}
	for _, t := range tlvs {
		d[t.Name] = t
	}
	return d
}

func (t TLV) encode(value string) ([]byte, error) {
	switch most := cmp.Or(t.Length, gate.MaxTLVs); {
	case t.Type == Integer:
		n, err := unsigned(value, t.Length)
		return binary.BigEndian.AppendUint32(nil, n)[4-t.Length:], err
	case len(value) > most:
		return nil, fmt.Errorf("must be at most %d octets", most)
	case t.Type == OctetString:
		return []byte(value), nil
	case strings.Contains(value, "\x00"):
		return nil, errors.New("must hold no NUL")
	}
	return append([]byte(value), 0), nil
}

func unsigned(value string, size int) (uint32, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(value), 10, 8*size)
	if err != nil {
		return 0, fmt.Errorf("must be a number from 0 to %d", uint64(1)<<(8*size)-1)
	}
	return uint32(n), nil
}

// smppValues yields the values of the smpp group, from meta-data such as "?smpp?a=1&b=2?other?c=3".
func smppValues(metaData string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		var group, pairs string
		for _, rest, more := strings.Cut(metaData, "?"); more; {
			group, rest, _ = strings.Cut(rest, "?")
			if pairs, rest, more = strings.Cut(rest, "?"); group != "smpp" {
				continue
			}
			for pair := range strings.SplitSeq(pairs, "&") {
				if name, value, _ := strings.Cut(pair, "="); !yield(unescape(name), unescape(value)) {
					return
				}
			}
		}
	}
}

// metaData is what that parameter asks of a submit_sm.
type metaData struct {
	tlvs       []byte
	dataCoding override
	from, to   numbering
}

type override struct {
	given bool
	value byte
}

func (o override) or(otherwise byte) byte {
	if o.given {
		return o.value
	}
	return otherwise
}

type numbering struct{ ton, npi override }

// tonNational is what Kannel gives a number with no plus.
const tonNational = 2

// apply keeps Kannel's value for the half that is not given, since the provider's settings come only as a pair.
func (n numbering) apply(a messages.Address) messages.Address {
	if n == (numbering{}) {
		return a
	}
	if a.Bare {
		a.TON, a.NPI = tonNational, messages.NPIISDN
	}
	return messages.Address{Value: a.Value, TON: n.ton.or(a.TON), NPI: n.npi.or(a.NPI)}
}

// parseMetaData ignores a name that is not declared, as Kannel does: clients pass on what a report's %D held.
func parseMetaData(raw string, declared declarations) (m metaData, _ error) {
	for name, value := range smppValues(raw) {
		if err := m.set(name, value, declared); err != nil {
			return m, fmt.Errorf("%s %w", name, err)
		}
	}
	return m, nil
}

func (m *metaData) set(name, value string, declared declarations) error {
	if t, ok := declared[name]; ok {
		encoded, err := t.encode(value)
		m.tlvs = smpp.AppendTLV(m.tlvs, t.Tag, encoded)
		return err
	}
	field := m.override(name)
	if field == nil {
		return nil
	}
	n, err := unsigned(value, 1)
	*field = override{true, byte(n)}
	return err
}

// apply leaves the recipients to the caller.
func (m *metaData) apply(r *messages.Request, account *accounts.Account) error {
	if len(m.tlvs) > 0 && account.DenyTLVs {
		return errors.New("this account may not send TLVs")
	}
	if r.From, r.Content.TLVs = m.from.apply(r.From), m.tlvs; m.dataCoding.given {
		return recode(&r.Content, m.dataCoding.value)
	}
	return nil
}

func (m *metaData) override(name string) *override {
	switch name {
	case "data_coding":
		return &m.dataCoding
	case "source_addr_ton":
		return &m.from.ton
	case "source_addr_npi":
		return &m.from.npi
	case "dest_addr_ton":
		return &m.to.ton
	case "dest_addr_npi":
		return &m.to.npi
	}
	return nil
}
