package kannel

import (
	"cmp"
	"encoding/hex"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/callbackurl"
	"github.com/baton/baton/messages"
)

var invalidCredentials = &reply{status: http.StatusUnauthorized, body: "Invalid credentials"}

// sendium answers in Sendium's words where it has them, and otherwise in Kannel's.
func (d *door) sendium(c echo.Context) *reply {
	var p parameters
	p.parseQuery(c.Request().URL.RawQuery)
	account, refused := d.login(c, &p, invalidCredentials)
	if refused != nil {
		return refused
	}
	if refused = p.fromSendium(account); refused != nil {
		return refused
	}
	requests, refused := p.requests(account, d.tlvs, messages.At(time.Now()))
	if refused != nil {
		return refused
	}
	if p.dlrURL != "" {
		requests[0].Return = messages.Return{Via: messages.ViaDLRURL, On: messages.OnFinal, URL: kannelTemplate(p.dlrURL)}
	}
	id, refused := d.submit(c, requests)
	return cmp.Or(refused, &reply{status: http.StatusAccepted, body: id})
}

// fromSendium turns Sendium's parameters into Kannel's. Its text is UTF-8 whatever the coding.
func (p *parameters) fromSendium(account *accounts.Account) *reply {
	udh, err := hex.DecodeString(p.udh)
	switch to := strings.Fields(p.to); {
	case len(to) == 0:
		return missingParameter("to")
	case p.from == "" && account.DefaultSender == "":
		return missingParameter("from")
	case p.text == "":
		return missingParameter("text")
	case len(to) > 1:
		return manyReceivers.because("must be one number, with no spaces")
	case err != nil:
		return misformed("UDH", "must be pairs of hexadecimal digits")
	}
	p.udh, p.charset, p.dlrMask = string(udh), cmp.Or(p.charset, "UTF-8"), ""
	return nil
}

func missingParameter(name string) *reply { return badRequest("Missing '" + name + "' parameter") }

// percent takes first a character of percent-encoded UTF-8 that only looks like %d, such as %d0%b0.
var percent = regexp.MustCompile(`%d[[:xdigit:]]%[89abAB][[:xdigit:]]|%[ds]?`)

// kannelTemplate respells a dlr-url whose only escapes are %d and %s, the message's id.
func kannelTemplate(dlrURL string) string {
	authority, rest := callbackurl.Split(dlrURL)
	return strings.Clone(authority + percent.ReplaceAllStringFunc(rest, func(match string) string {
		switch match {
		case "%":
			return "%%"
		case "%s":
			return "%I"
		}
		return match
	}))
}
