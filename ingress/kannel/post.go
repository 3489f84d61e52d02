package kannel

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"

	"github.com/labstack/echo/v4"
)

// maxBody is as much as a GET can carry. A body is read before its login is known to be good.
const maxBody = 64 << 10

// parsePost reads the headers and the body, and like Kannel leaves the query alone.
func (p *parameters) parsePost(w http.ResponseWriter, r *http.Request) *reply {
	kind, options, err := mime.ParseMediaType(cmp.Or(r.Header.Get(echo.HeaderContentType), echo.MIMEOctetStream))
	switch {
	case err == nil && (kind == echo.MIMETextPlain || kind == echo.MIMEOctetStream || kind == echo.MIMETextXML):
	case kind == echo.MIMETextHTML:
		return unsupportedType
	default:
		return invalidType.because("must be text/plain, application/octet-stream or text/xml")
	}
	body, refused := readBody(w, r)
	switch {
	case refused != nil:
		return refused
	case kind == echo.MIMETextXML:
		return p.parseXML(body)
	case kind == echo.MIMETextPlain:
		p.charset = cmp.Or(options["charset"], "ISO-8859-1")
	default:
		p.usualCoding = codingBinary
	}
	p.parseHeaders(r.Header)
	p.text = string(body)
	return nil
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, *reply) {
	if coding := r.Header.Get(echo.HeaderContentEncoding); coding != "" && coding != "identity" {
		return nil, badBody.because("the body must have no Content-Encoding")
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, longText.because(fmt.Sprintf("the body must be at most %d bytes", maxBody))
	} else if err != nil {
		return nil, badBody.because("the body did not arrive whole")
	}
	return body, nil
}

// headerFields maps each header, in its canonical form, to the parameter of the same name.
var headerFields = func() map[string]string {
	fields := map[string]string{}
	for _, name := range []string{
		"username", "password", "from", "to", "udh", "smsc", "coding", "mclass", "mwi", "compress", "alt-dcs", "pid",
		"validity", "deferred", "priority", "rpi", "binfo", "account", "dlr-mask", "dlr-url", "meta-data",
	} {
		fields[http.CanonicalHeaderKey("x-kannel-"+name)] = name
	}
	return fields
}()

func (p *parameters) parseHeaders(h http.Header) {
	for header, values := range h {
		if field := p.field(headerFields[header]); field != nil {
			p.set(field, values[0])
		}
	}
	p.udh = octets(p.udh)
}

// octets reads hexadecimal digits, or else percent-encoding.
func octets(s string) string {
	if decoded, err := hex.DecodeString(s); err == nil {
		return string(decoded)
	}
	return unescape(s)
}
