package kannel

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

// xmlMessage is the body of a text/xml POST, which holds the login and all the parameters.
type xmlMessage struct {
	XMLName xml.Name    `xml:"message"`
	Submits []xmlSubmit `xml:"submit"`
}

type xmlSubmit struct {
	To       []string `xml:"da>number"`
	From     string   `xml:"oa>number"`
	Username string   `xml:"from>username"`
	User     string   `xml:"from>user"`
	Password string   `xml:"from>password"`
	Pass     string   `xml:"from>pass"`
	Account  string   `xml:"from>account"`
	BInfo    string   `xml:"from>binfo"`
	UDH      string   `xml:"udh"`
	UserData struct {
		Type  string `xml:"type,attr"`
		Value string `xml:",chardata"`
	} `xml:"ud"`
	Coding   string `xml:"dcs>coding"`
	MClass   string `xml:"dcs>mclass"`
	MWI      string `xml:"dcs>mwi"`
	Compress string `xml:"dcs>compress"`
	AltDCS   string `xml:"dcs>alt-dcs"`
	PID      string `xml:"pid"`
	RPI      string `xml:"rpi"`
	Priority string `xml:"priority"`
	Validity string `xml:"vp>delay"`
	Deferred string `xml:"timing>delay"`
	DLRMask  string `xml:"statusrequest>dlr-mask"`
	DLRURL   string `xml:"statusrequest>dlr-url"`
	SMSC     string `xml:"smsc"`
	MetaData string `xml:"meta-data"`
}

// parseXML expands no entity that a document declares, since encoding/xml does not.
func (p *parameters) parseXML(body []byte) *reply {
	decoder := xml.NewDecoder(bytes.NewReader(body))
	decoder.CharsetReader = toUTF8
	var m xmlMessage
	if decoder.Decode(&m) != nil {
		line, _ := decoder.InputPos()
		return badBody.because(fmt.Sprintf("not a well-formed <message> in a known encoding, at line %d", line))
	}
	if len(m.Submits) != 1 {
		return badBody.because("<message> must hold one <submit>")
	}
	*p = m.Submits[0].parameters()
	return nil
}

func toUTF8(charset string, input io.Reader) (io.Reader, error) {
	raw, _ := io.ReadAll(input) // from memory
	decoded, err := decode(string(raw), standardName(charset))
	return strings.NewReader(decoded), err
}

// parameters percent-decodes the text, as Kannel does here too.
func (s *xmlSubmit) parameters() parameters {
	trim, readText := strings.TrimSpace, unescape
	if strings.EqualFold(s.UserData.Type, "binary") {
		readText = octets
	}
	return parameters{
		username: trim(cmp.Or(s.Username, s.User)), password: trim(cmp.Or(s.Password, s.Pass)),
		from: trim(s.From), to: strings.Join(s.To, " "), hasTo: len(s.To) > 0,
		text: readText(trim(s.UserData.Value)), charset: "UTF-8", udh: octets(trim(s.UDH)),
		binfo: trim(s.BInfo), account: trim(s.Account), smsc: trim(s.SMSC), metaData: trim(s.MetaData),
		coding: s.Coding, mclass: s.MClass, mwi: s.MWI, compress: s.Compress, altDCS: s.AltDCS,
		pid: s.PID, rpi: s.RPI, priority: s.Priority, validity: s.Validity, deferred: s.Deferred,
		dlrMask: s.DLRMask, dlrURL: trim(s.DLRURL),
	}
}
