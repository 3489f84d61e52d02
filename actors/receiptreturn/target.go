package receiptreturn

import (
	"encoding/hex"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

// appendTarget makes a request line's target from the part of a notice's URL after the host.
// In a dlr-url or a get-url it fills in Kannel's escapes.
func appendTarget(b []byte, rest string, n *messages.Notice) []byte {
	rest, _, _ = strings.Cut(rest, "#")
	if !strings.HasPrefix(rest, "/") {
		b = append(b, '/')
	}
	x := expander{Notice: n}
	for i := 0; i < len(rest); i++ {
		switch c := rest[i]; {
		case c <= ' ' || c >= 0x7F:
			b = append(append(b, '%'), strings.ToUpper(hex.EncodeToString([]byte{c}))...)
		case c != '%' || n.Via == messages.ViaCallback || i+1 == len(rest):
			b = append(b, c)
		case encodedRune(rest[i:]) > 0:
			size := encodedRune(rest[i:])
			b = append(b, rest[i:i+size]...)
			i += size - 1
		case rest[i+1] == '%':
			b = append(b, '%')
			i++
		default:
			if value, known := x.escape(rest[i+1]); known {
				b = append(b, escapeValue(value, strings.Contains(rest[:i], "?"))...)
				i++
			} else {
				b = append(b, c)
			}
		}
	}
	return b
}

// escapeValue keeps a handset's words in their place. In a path, a word of dots would lead to another
// resource even if it were percent-encoded, so it gets a tilde before it.
func escapeValue(value string, inQuery bool) string {
	escaped := url.QueryEscape(value)
	switch {
	case inQuery:
		return escaped
	case value == "." || value == "..":
		return "~" + value
	}
	return strings.ReplaceAll(escaped, "+", "%20")
}

// encodedRune is the length of the percent-encoded character of several bytes that s begins with, or 0.
// Kannel reads "%C3%A9" as two of its escapes; here it stays an é.
func encodedRune(s string) int {
	var raw [utf8.UTFMax]byte
	n := 0
	for ; n < len(raw) && len(s) >= 3*n+3 && s[3*n] == '%'; n++ {
		if _, err := hex.Decode(raw[n:], []byte(s[3*n+1:3*n+3])); err != nil {
			break
		}
	}
	if _, size := utf8.DecodeRune(raw[:n]); size > 1 {
		return 3 * size
	}
	return 0
}

// expander gives the values of Kannel's escapes for one notice.
type expander struct {
	*messages.Notice
	wordsUsed int
}

func (x *expander) escape(code byte) (value string, known bool) {
	e := &x.Event
	// The handset is the recipient of a message that is reported on, and the sender of an inbound one.
	handset, service := e.To, e.From
	if e.Type == messages.InboundEvent {
		if value, known = x.inboundEscape(code); known {
			return value, true
		}
		handset, service = service, handset
	}
	switch code {
	case 'd':
		return strconv.Itoa(int(x.status())), true
	case 'I':
		return e.Message.String(), true
	case 'p':
		return handset.String(), true
	case 'P':
		return service.String(), true
	case 'q':
		return international(handset.String()), true
	case 'Q':
		return international(service.String()), true
	case 'F':
		return x.Receipt.CarrierID, true
	case 'i':
		return string(x.Receipt.Provider), true
	case 'n':
		return string(e.Account), true
	case 't':
		return e.At.Time().Format("2006-01-02 15:04:05"), true
	case 'T':
		return strconv.FormatInt(e.At.Time().Unix(), 10), true
	case 'R':
		return x.URL, true
	case 'c', 'm', 'M':
		return "-1", true
	case 'C':
		return "UTF-8", true
	case 'O':
		return "00", true
	case 'D':
		return x.metaData(), true
	case 'u', 'B', 'o', 'f', 'v', 'V':
		return "", true
	}
	return x.textEscape(code)
}

// inboundEscape describes text as UTF-8 whatever it came in, as Kannel does with mo-recode.
func (x *expander) inboundEscape(code byte) (value string, known bool) {
	c := x.Content
	coding, charset := "0", "UTF-8"
	if c.Alphabet == text.Binary {
		coding, charset = "1", "8-BIT"
	}
	switch code {
	case 'd':
		return "-1", true
	case 'R', 'D':
		return "", true
	case 'c':
		return coding, true
	case 'C':
		return charset, true
	case 'O':
		return fmt.Sprintf("%02d", c.DataCoding), true
	case 'm':
		return strconv.Itoa(messageClass(c.DataCoding)), true
	case 'B':
		return c.ServiceType, true
	case 'u':
		if x.Event.Segments == 1 {
			return string(c.UDH), true
		}
	}
	return "", false
}

// messageClass is -1 when the coding group has none (3GPP TS 23.038 section 4).
func messageClass(dataCoding byte) int {
	if dataCoding&0xF0 == 0xF0 || dataCoding&0x90 == 0x10 {
		return int(dataCoding & 3)
	}
	return -1
}

// metaData has the receipt's error as Kannel gives it: a network type of 3 for GSM, then the code in two octets.
func (x *expander) metaData() string {
	code, err := strconv.ParseUint(x.Receipt.Code, 10, 16)
	if err != nil {
		return ""
	}
	return "?smpp?dlr_err=" + url.QueryEscape(string([]byte{3, byte(code >> 8), byte(code)})) + "&"
}

func (x *expander) textEscape(code byte) (value string, known bool) {
	if !strings.ContainsRune("AbeaksSr", rune(code)) {
		return "", false
	}
	whole := x.text()
	words := strings.Fields(whole)
	unused := words[min(x.wordsUsed+1, len(words)):]
	switch code {
	case 'e':
		return hex.EncodeToString([]byte(whole)), true
	case 'a':
		return strings.Join(words, " "), true
	case 'k':
		return strings.Join(words[:min(1, len(words))], ""), true
	case 's', 'S':
		x.wordsUsed++
		return strings.Join(unused[:min(1, len(unused))], ""), true
	case 'r':
		return strings.Join(unused, " "), true
	}
	return whole, true
}

// status is Kannel's %d, where 34 stands for expired.
func (x *expander) status() messages.Occasion {
	if x.Occasion == messages.OnExpired {
		return messages.OnExpired | messages.OnFailed
	}
	return x.Occasion
}

// text is the inbound message, the carrier's receipt, or what Kannel says in place of one.
func (x *expander) text() string {
	switch {
	case x.Event.Alphabet == text.Binary:
		octets, _ := hex.DecodeString(x.Event.Text)
		return string(octets)
	case x.Event.Type == messages.InboundEvent:
		return x.Event.Text
	case x.Occasion == messages.OnSent:
		return "ACK/"
	case x.Event.Reason == messages.Refused:
		return "NACK/" + x.Event.Code + "/" + describe(x.Event.Code)
	case x.Event.Reason != 0 && x.Occasion != messages.OnBuffered:
		return "NACK/" + x.Event.Reason.String()
	}
	return x.Receipt.Raw
}

// describe names an SMPP status that is spelled like 0x0000000b.
func describe(code string) string {
	status, err := strconv.ParseInt(code, 0, 32)
	if err != nil {
		return ""
	}
	return data.CommandStatusType(status).Desc()
}

func international(number string) string {
	if digits, ok := strings.CutPrefix(number, "00"); ok {
		return "+" + digits
	}
	return number
}
