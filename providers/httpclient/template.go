package httpclient

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type placeholder uint8

const (
	phTo placeholder = iota
	phToDigits
	phFrom
	phFromDigits
	phText
	phID
	phEncoding
	phData
	phUDH
	phClass
	phProtocolID
	phReceiptURL
	phDataCoding // from here on, each is always a number
	phValidity
	phValidityMS
	placeholders
)

var placeholderNames = [placeholders]string{
	"to", "to_digits", "from", "from_digits", "text", "id", "encoding", "data", "udh", "class", "protocol_id", "receipt_url",
	"data_coding", "validity", "validity_ms",
}

// values fill a template.
type values [placeholders]string

// probe tries a template out. A z is valid only where text is: not bare in JSON, nor after \, \u or %.
var probe = func() (v values) {
	for p := range placeholders {
		if v[p] = "z"; p >= phDataCoding {
			v[p] = "1"
		}
	}
	return v
}()

// template has one more literal than it has holes. Values are never parsed, so they cannot bring placeholders.
type template struct {
	literals []string
	holes    []placeholder
}

var plainName = regexp.MustCompile(`^[a-z_]{1,20}$`)

func parseTemplate(source Template) (t template, _ error) {
	for rest := string(source); ; {
		literal, after, opened := strings.Cut(rest, "{{")
		if t.literals = append(t.literals, literal); !opened {
			return t, nil
		}
		name, after, closed := strings.Cut(after, "}}")
		name = strings.TrimSpace(name)
		if !closed || !plainName.MatchString(name) {
			return template{}, errors.New("has a {{ that does not start a placeholder, such as {{text}}")
		}
		p := slices.Index(placeholderNames[:], name)
		if p < 0 {
			return template{}, fmt.Errorf("there is no placeholder {{%s}}; there are %s", name, strings.Join(placeholderNames[:], ", "))
		}
		t.holes, rest = append(t.holes, placeholder(p)), after
	}
}

func (t template) render(v *values, escape func(string) string) string {
	var s strings.Builder
	for i, literal := range t.literals {
		if s.WriteString(literal); i < len(t.holes) {
			s.WriteString(escape(v[t.holes[i]]))
		}
	}
	return s.String()
}

// verbatim is for a field that is escaped as a whole.
func verbatim(s string) string { return s }

// escapeURL suits a path and a query alike.
func escapeURL(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }

// escapeHeader percent-encodes what a header cannot carry, and what would end a value inside one.
func escapeHeader(s string) string {
	const hexDigits = "0123456789ABCDEF"
	escaped := make([]byte, 0, len(s))
	for _, c := range []byte(s) {
		if c <= ' ' || c > '~' || strings.IndexByte(`%"\,;`, c) >= 0 {
			escaped = append(escaped, '%', hexDigits[c>>4], hexDigits[c&0xF])
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// escapeJSON gives the inside of a string.
func escapeJSON(s string) string {
	quoted, _ := jsontext.AppendQuote(nil, s) // its error says that bytes which are not UTF-8 were replaced
	return string(quoted[1 : len(quoted)-1])
}
