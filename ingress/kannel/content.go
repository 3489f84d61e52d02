package kannel

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/linxGnu/gosmpp/data"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

// The values of coding. Zero is text.
const (
	codingBinary = 1
	codingUCS2   = 2
)

const (
	maxUDH         = 140
	maxServiceType = data.SM_SRVTYPE_LEN - 1
	utf16BE        = "UTF-16BE"
)

func (p *parameters) content(o *options, transliterate bool) (c messages.Content, _ *reply) {
	if len(p.udh) > maxUDH {
		return c, longUDH
	}
	coding := o.coding
	if coding == unset {
		coding = p.usualCoding
	}
	var err error
	if c.Alphabet, c.Data, err = encode(p.text, p.charset, coding, transliterate); err != nil {
		return c, badBody.because(err.Error())
	}
	if o.mwi != unset && c.Alphabet == text.Binary && len(c.Data) > 0 {
		return c, misformed("MWI", "cannot come with binary data")
	}
	c.UDH, c.DataCoding, c.ESMClass = append(c.UDH, p.udh...), o.dataCoding(c.Alphabet, len(c.Data) == 0), data.SM_STORE_FORWARD_MODE
	if o.rpi == 1 {
		c.ESMClass |= data.SM_REPLY_PATH_GSM
	}
	c.ProtocolID, c.PriorityFlag = byte(max(o.pid, 0)), byte(max(o.priority, 0))
	c.ServiceType = strings.Clone(p.binfo[:min(len(p.binfo), maxServiceType)])
	return c, nil
}

func encode(body, charset string, coding int, transliterate bool) (text.Alphabet, []byte, error) {
	if coding == codingBinary {
		return text.Binary, []byte(body), nil
	}
	if charset = standardName(charset); coding == codingUCS2 && cmp.Or(charset, utf16BE) == utf16BE {
		if len(body)%2 != 0 {
			return 0, nil, errors.New("text has an odd number of octets, so it is not UTF-16BE; give its charset")
		}
		return text.UCS2, []byte(body), nil
	}
	decoded, err := decode(body, charset)
	if coding == codingUCS2 {
		return text.UCS2, text.EncodeUCS2(decoded), err
	}
	if transliterate {
		decoded = text.Transliterate(decoded)
	}
	alphabet, encoded := text.Encode(decoded)
	return alphabet, encoded, err
}

// recode sets a data_coding that the client chose, and puts text into the alphabet that it names.
// Binary data goes as it is, and so does GSM text under a coding that names no alphabet.
func recode(c *messages.Content, dataCoding byte) error {
	alphabet := text.AlphabetOf(dataCoding)
	if c.Alphabet != text.Binary && c.Alphabet != alphabet {
		var fits bool
		if c.Data, fits = encodeIn(alphabet, text.Decode(c.Alphabet, c.Data)); !fits {
			return fmt.Errorf("data_coding %d cannot hold the text", dataCoding)
		}
	}
	if alphabet == text.UCS2 && len(c.Data)%2 != 0 {
		return fmt.Errorf("data_coding %d needs an even number of octets", dataCoding)
	}
	c.Alphabet, c.DataCoding = alphabet, dataCoding
	return nil
}

func encodeIn(alphabet text.Alphabet, s string) (encoded []byte, fits bool) {
	switch alphabet {
	case text.UCS2:
		return text.EncodeUCS2(s), true
	case text.ASCII:
		return []byte(s), utf8.RuneCountInString(s) == len(s)
	case text.Latin1:
		encoded, err := charmap.ISO8859_1.NewEncoder().Bytes([]byte(s))
		return encoded, err == nil
	}
	chosen, encoded := text.Encode(s)
	return encoded, chosen == text.GSM
}

// standardName turns the names that Kannel's clients know from iconv into IANA's.
func standardName(charset string) string {
	switch charset = strings.ToUpper(charset); {
	case charset == "UTF8":
		return "UTF-8"
	case charset == "UCS-2" || charset == "UCS2" || charset == "UCS-2BE":
		return utf16BE
	case charset == "ASCII":
		return "US-ASCII"
	case strings.HasPrefix(charset, "CP125"):
		return "WINDOWS-" + charset[len("CP"):]
	}
	return charset
}

func decode(body, charset string) (string, error) {
	if charset == "" || charset == "UTF-8" {
		if !utf8.ValidString(body) {
			return "", errors.New("text is not UTF-8; give its charset")
		}
		return body, nil
	}
	encoding, _ := ianaindex.IANA.Encoding(charset)
	if encoding == nil { // also for a name that is registered but not implemented
		return "", errors.New("charset is not a known character set")
	}
	decoded, err := encoding.NewDecoder().String(body)
	if err != nil || strings.ContainsRune(decoded, utf8.RuneError) { // which decoders put for what they cannot read
		return "", errors.New("text is not valid in its charset")
	}
	return decoded, nil
}

// The coding groups and flags of 3GPP TS 23.038 section 4.
const (
	dcsHasClass   = 0x10
	dcsCompressed = 0x20
	dcsDiscard    = 0xC0
	dcsStore      = 0xD0
	dcsStoreUCS2  = 0xE0
	dcsClassGroup = 0xF0
	dcsWaiting    = 0x08
)

func (o *options) dataCoding(alphabet text.Alphabet, empty bool) byte {
	coding := alphabet.DataCoding()
	if o.compress == 1 {
		coding |= dcsCompressed
	}
	fitsClassGroup := alphabet != text.UCS2 && o.compress != 1
	switch {
	case o.mwi != unset:
		return messageWaiting(o.mwi, alphabet, empty)
	case o.mclass != unset && fitsClassGroup:
		return dcsClassGroup | coding | byte(o.mclass)
	case o.mclass != unset:
		return dcsHasClass | coding | byte(o.mclass)
	case o.altDCS == 1 && fitsClassGroup:
		return dcsClassGroup | coding | 1 // the group needs a class, and 1 is an ordinary message's
	}
	return coding
}

// messageWaiting reads mwi, where 0 to 3 turn an indicator on and 4 to 7 turn it off.
func messageWaiting(mwi int, alphabet text.Alphabet, empty bool) byte {
	indication, on := byte(mwi%4), mwi < 4
	if on {
		indication |= dcsWaiting
	}
	switch {
	case !empty && alphabet == text.UCS2:
		return dcsStoreUCS2 | indication
	case !empty && on:
		return dcsStore | indication
	}
	return dcsDiscard | indication
}
