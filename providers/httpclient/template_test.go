package httpclient

import (
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzTemplate puts one source in every place. Whatever the checks let through must make a request
// for the configured host, with a JSON body that is valid, whatever the text.
func FuzzTemplate(f *testing.F) {
	for _, source := range []string{`{"a":"{{text}}","b":{{validity}}}`, `"\{{text}}"`, `"\u00{{text}}"`, "/{{ to }}?a={{text}}", "{{", "{{{to}}}", ".{{text}}", "@{{text}}", "/%{{text}}", ":"} {
		f.Add(source, "\"}\r\n@other/../?#%")
	}
	f.Fuzz(func(t *testing.T, source, words string) {
		v := probe
		for p := range phDataCoding {
			v[p] = words
		}
		for _, c := range []Config{{URL: "https://host" + Template(source)}, {URL: "https://host", JSON: Template(source)}} {
			c.Query = map[string]Template{"to": "{{to}}", "text": "{{text}}"}
			p, found := compile("p", &c)
			if len(found) > 0 {
				continue
			}
			r, err := p.blueprint.request(t.Context(), &v)
			if errors.Is(err, errDotSegment) {
				continue
			} else if err != nil || r.URL.Hostname() != p.blueprint.origin.Hostname() || r.URL.Port() != p.blueprint.origin.Port() || r.URL.Fragment != "" {
				t.Fatalf("%+v made %v, %v", c, r, err)
			}
			if body, _ := io.ReadAll(r.Body); c.JSON != "" && !json.Valid(body) {
				t.Fatalf("%q made %q", source, body)
			}
		}
	})
}

func FuzzEscapes(f *testing.F) {
	f.Add("a b+c&d=e/f?g#h%41\"\\\r\n\x00é😀{{to}};,")
	f.Fuzz(func(t *testing.T, words string) {
		inURL, _ := url.QueryUnescape(escapeURL(words))
		inHeader, _ := url.PathUnescape(escapeHeader(words))
		var inJSON string
		err := json.Unmarshal([]byte(`"`+escapeJSON(words)+`"`), &inJSON)
		if inURL != words || inHeader != words || err != nil || utf8.ValidString(words) && inJSON != words {
			t.Fatalf("%q came back as %q, %q and %q, %v", words, inURL, inHeader, inJSON, err)
		}
	})
}

func TestProblemsNameTheKeyAndQuoteNoValue(t *testing.T) {
	const secret = "S3CRET"
	hook := func(w Webhook) func(*Config) { return func(c *Config) { c.Webhook = &w } }
	receipt, inbound := &ReceiptFields{ID: "id", State: "state"}, &InboundFields{From: "f", To: "t", Text: "x"}
	long := strings.Repeat(secret, 3)
	for want, spoil := range map[string]func(*Config){
		"url: a placeholder cannot stand in the host": func(c *Config) { c.URL = "https://api.{{from}}/x" },
		"url: a placeholder cannot":                   func(c *Config) { c.URL = "https://host{{text}}" },
		"url: must start with":                        func(c *Config) { c.URL = "{{text}}" },
		"url: must hold no login":                     func(c *Config) { c.URL = "https://a:" + secret + "@host/" },
		"url: must have its own":                      func(c *Config) { c.URL = "https://host/é/{{text}}" },
		"url: must have":                              func(c *Config) { c.URL = "https://host/?" + secret + "=%{{text}}" },
		"url: the request must hold {{to}}":           func(c *Config) { delete(c.Query, "to") },
		"query.x: there is no placeholder {{txt}}":    func(c *Config) { c.Query["x"] = "{{txt}}" },
		"query.x: has a {{":                           func(c *Config) { c.Query["x"] = "{{" + secret + "}}" },
		"json: must be valid":                         func(c *Config) { c.JSON = `{"a":{{text}}}` },
		"json: must be":                               func(c *Config) { c.JSON = `{"a":"\{{text}}"}` },
		"method: GET has no body":                     func(c *Config) { c.Method, c.JSON = "get", "{}" },
		"headers.host: is set by":                     func(c *Config) { c.Headers = map[string]Template{"host": "{{text}}"} },
		"headers.A: must hold no control":             func(c *Config) { c.Headers = map[string]Template{"A": secret + "\n"} },
		"answer.id.regex":                             func(c *Config) { c.Answer.ID.Regex = "(" },
		"answer.id: takes only one":                   func(c *Config) { c.Answer.ID = Source{JSON: "a", Header: "b"} },
		"answer.on_code: needs answer.code":           func(c *Config) { c.Answer.OnCode = map[string]Action{"1": "retry"} },
		"answer.on_status.400: must be accept":        func(c *Config) { c.Answer.OnStatus = map[int]Action{400: "drop"} },
		"answer.id: is required":                      hook(Webhook{Secret: long, Receipt: receipt}),
		"webhook.secret: is required":                 hook(Webhook{Secret: secret, Inbound: inbound}),
		"webhook.url: must be":                        hook(Webhook{Secret: long, Inbound: inbound, URL: "host"}),
		"webhook: needs url and receipt":              func(c *Config) { c.Query["cb"] = "{{receipt_url}}" },
	} {
		c := Config{URL: "https://host/", Query: map[string]Template{"to": "{{to}}", "text": "{{text}}"}}
		spoil(&c)
		if found := c.Problems(); len(found) != 1 || !strings.HasPrefix(found[0].Error(), want) || strings.Contains(found[0].Error(), secret) {
			t.Errorf("got %q, want %s", found, want)
		}
	}
}

// FuzzCall reads any query and body as both kinds of call, and as an answer.
func FuzzCall(f *testing.F) {
	f.Add("id=1&s=delivered", []byte("f=999&t=1&d=00ff&u=050003010201&r=x&p=1&n=2"))
	f.Add("", []byte(`[{"id":12345678901234567890,"s":"x\n","f":"a","t":"b","x":"\ud800"}]`))
	found := new(problems)
	receipts := (&ReceiptFields{ID: "id", State: "s", Code: "a.0.b"}).compile(found)
	inbound := (&InboundFields{From: "f", To: "t", Text: "x", Data: "d", UDH: "u", Ref: "r", Part: "p", Total: "n"}).compile(found)
	answers := newReader(Answer{ID: Source{JSON: "*.id"}, Code: Source{Regex: "s=(.*)"}}, found)
	f.Fuzz(func(t *testing.T, query string, body []byte) {
		kept := answers.judge(&response{status: 200, body: body}).code
		for _, kind := range []callKind{{"", receipts}, {"*", receipts}, {"", inbound}, {"*", inbound}} {
			report, _ := kind.readAll(query, body)
			for _, r := range report.Receipts {
				kept += r.Raw + r.CarrierID
			}
		}
		if strings.ContainsFunc(kept, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Fatalf("kept %q", kept)
		}
	})
}
