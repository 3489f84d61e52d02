package httpclient

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// blueprint makes requests. Each template is tied to the escaping of the place where it stands.
type blueprint struct {
	method               string
	origin               *url.URL // never a template, so no message can choose the host
	target               template // the path and the query
	query, headers, form []field
	json                 *template
	login                *BasicAuth
	uses                 [placeholders]bool
}

type field struct {
	name  string
	value template
}

func newBlueprint(c *Config, found *problems) *blueprint {
	b := &blueprint{method: strings.ToUpper(cmp.Or(c.Method, http.MethodPost)), login: c.BasicAuth}
	found.require(slices.Contains([]string{http.MethodGet, http.MethodPost, http.MethodPut}, b.method), "method", "must be GET, POST or PUT")
	before := len(*found)
	b.setURL(c.URL, found)
	b.query, b.form = b.fields("query", c.Query, found), b.fields("form", c.Form, found)
	b.setHeaders(c.Headers, found)
	if c.JSON != "" {
		b.setJSON(c.JSON, found)
	}
	if len(*found) == before {
		found.require(b.uses[phTo] || b.uses[phToDigits], "url", "the request must hold {{to}} or {{to_digits}}, here or in another of its parts")
		found.require(b.uses[phText] || b.uses[phData], "url", "the request must hold {{text}} or {{data}}, here or in another of its parts")
	}
	found.require(c.JSON == "" || c.Form == nil, "json", "cannot be set together with form")
	found.require(b.method != http.MethodGet || c.JSON == "" && c.Form == nil, "method", "GET has no body; use query in place of form or json")
	found.require(b.login == nil || b.login.Username != "" && !strings.Contains(b.login.Username, ":"), "basic_auth.username", "is required, and must hold no colon")
	return b
}

func (b *blueprint) parse(key string, source Template, found *problems) (t template, ok bool) {
	t, err := parseTemplate(source)
	if err != nil {
		found.require(false, key, err.Error())
	}
	for _, p := range t.holes {
		b.uses[p] = true
	}
	return t, err == nil
}

func (b *blueprint) fields(key string, sources map[string]Template, found *problems) (fields []field) {
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		value, _ := b.parse(key+"."+name, sources[name], found)
		fields = append(fields, field{name, value})
	}
	return fields
}

var originOfURL = regexp.MustCompile(`^https?://[^/?#]*`)

func (b *blueprint) setURL(source Template, found *problems) {
	origin := originOfURL.FindString(string(source))
	u, err := url.Parse(origin)
	switch {
	case strings.Contains(origin, "{{"):
		found.require(false, "url", "a placeholder cannot stand in the host")
	case err != nil || u.Hostname() == "":
		found.require(false, "url", "must start with https:// or http://, and a host")
	case u.User != nil:
		found.require(false, "url", "must hold no login; use basic_auth")
	default:
		var ok bool
		b.origin = u
		b.target, ok = b.parse("url", source[len(origin):], found)
		found.require(!ok || isEscaped(b.target.render(&probe, escapeURL)), "url",
			"must have its own special characters percent-encoded, and no fragment; values under query are encoded for you")
	}
}

// escapedTarget is RFC 3986's path and query. net/url would encode any other path afresh, turning %2F into a slash.
var escapedTarget = regexp.MustCompile(`^([-\w.~!$&'()*+,;=:@/?\[\]]|%[0-9A-Fa-f]{2})*$`)

func isEscaped(target string) bool { return escapedTarget.MatchString(target) }

var (
	headerName      = regexp.MustCompile("^[-\\w!#$%&'*+.^`|~]+$")
	reservedHeaders = []string{"Host", "Content-Length", "Transfer-Encoding", "Connection", "Upgrade"}
)

func (b *blueprint) setHeaders(sources map[string]Template, found *problems) {
	b.headers = b.fields("headers", sources, found)
	for _, h := range b.headers {
		key := "headers." + h.name
		found.require(headerName.MatchString(h.name), key, "is not a header's name")
		found.require(!slices.Contains(reservedHeaders, http.CanonicalHeaderKey(h.name)), key, "is set by the gateway")
		found.require(!strings.ContainsFunc(string(sources[h.name]), unicode.IsControl), key, "must hold no control character")
	}
}

func (b *blueprint) setJSON(source Template, found *problems) {
	t, ok := b.parse("json", source, found)
	found.require(!ok || jsontext.Value(t.render(&probe, escapeJSON)).IsValid(), "json",
		"must be valid JSON, with every placeholder inside a string; only validity, validity_ms and data_coding may stand bare")
	b.json = &t
}

// address is the host and port to connect to.
func (b *blueprint) address() string {
	usual := "443"
	if b.origin.Scheme == "http" {
		usual = "80"
	}
	return net.JoinHostPort(b.origin.Hostname(), cmp.Or(b.origin.Port(), usual))
}

var errDotSegment = errors.New("a value would be read as a step in the path")

func (b *blueprint) request(ctx context.Context, v *values) (*http.Request, error) {
	body, contentType := b.body(v)
	r, err := http.NewRequestWithContext(ctx, b.method, b.origin.String()+b.target.render(v, escapeURL), strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	// No escaping protects these: servers take %2E for a dot (RFC 3986 section 6.2.2).
	if path := r.URL.EscapedPath() + "/"; strings.Contains(path, "/./") || strings.Contains(path, "/../") {
		return nil, errDotSegment
	}
	if more := encodeFields(b.query, v); more != "" {
		r.URL.RawQuery = strings.TrimPrefix(r.URL.RawQuery+"&"+more, "&")
	}
	b.addHeaders(r, contentType, v)
	return r, nil
}

func (b *blueprint) body(v *values) (body, contentType string) {
	switch {
	case b.json != nil:
		return b.json.render(v, escapeJSON), "application/json"
	case b.form != nil:
		return encodeFields(b.form, v), "application/x-www-form-urlencoded"
	}
	return "", ""
}

func (b *blueprint) addHeaders(r *http.Request, contentType string, v *values) {
	r.Header.Set("User-Agent", "Baton")
	if contentType != "" {
		r.Header.Set("Content-Type", contentType)
	}
	if b.login != nil {
		r.SetBasicAuth(b.login.Username, b.login.Password)
	}
	for _, h := range b.headers {
		if value := h.value.render(v, escapeHeader); value != "" {
			r.Header.Set(h.name, value)
		}
	}
}

// encodeFields leaves out those that come out empty, so that one template serves text and data.
func encodeFields(fields []field, v *values) string {
	pairs := make([]string, 0, len(fields))
	for _, f := range fields {
		if value := f.value.render(v, verbatim); value != "" {
			pairs = append(pairs, escapeURL(f.name)+"="+escapeURL(value))
		}
	}
	return strings.Join(pairs, "&")
}
