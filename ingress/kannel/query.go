package kannel

import (
	"encoding/hex"
	"strings"
)

// parameters are a request's values, unescaped and not yet judged. An empty one counts as left out.
type parameters struct {
	username, password, from, to, text, charset, udh, binfo, dlrURL, smsc, account, metaData string

	coding, mclass, mwi, altDCS, compress, pid, rpi, priority, validity, deferred, dlrMask string

	hasTo       bool // Kannel has one reply for a missing recipient and another for an empty one
	usualCoding int  // for when coding is not given, which depends on how the request came
}

// parseQuery keeps the first of a repeated parameter, and ignores those that it does not know.
func (p *parameters) parseQuery(query string) {
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if field := p.field(unescape(name)); field != nil && *field == "" {
			p.set(field, unescape(value))
		}
	}
}

func (p *parameters) set(field *string, value string) {
	*field, p.hasTo = value, p.hasTo || field == &p.to
}

func (p *parameters) field(name string) *string {
	switch name {
	case "username", "user":
		return &p.username
	case "password", "pass":
		return &p.password
	case "from":
		return &p.from
	case "to":
		return &p.to
	case "text":
		return &p.text
	case "charset":
		return &p.charset
	case "udh":
		return &p.udh
	case "binfo":
		return &p.binfo
	case "smsc":
		return &p.smsc
	case "account":
		return &p.account
	case "meta-data":
		return &p.metaData
	case "dlr-url":
		return &p.dlrURL
	case "dlr-mask":
		return &p.dlrMask
	case "coding":
		return &p.coding
	case "mclass":
		return &p.mclass
	case "mwi":
		return &p.mwi
	case "alt-dcs":
		return &p.altDCS
	case "compress":
		return &p.compress
	case "pid":
		return &p.pid
	case "rpi":
		return &p.rpi
	case "priority":
		return &p.priority
	case "validity":
		return &p.validity
	case "deferred":
		return &p.deferred
	}
	return nil
}

// unescape, unlike net/url's, keeps a percent sign that begins no escape: clients send "100%" and "?d=%d" as they are.
func unescape(s string) string {
	if strings.IndexByte(s, '%') < 0 {
		return strings.ReplaceAll(s, "+", " ")
	}
	var out strings.Builder
	out.Grow(len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '+' {
			c = ' '
		} else if c == '%' && i+2 < len(s) {
			var octet [1]byte
			if _, err := hex.Decode(octet[:], []byte{s[i+1], s[i+2]}); err == nil {
				c, i = octet[0], i+2
			}
		}
		out.WriteByte(c)
	}
	return out.String()
}
