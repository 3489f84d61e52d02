// Package httpclient sends messages to a provider's HTTP API, and takes its receipts and inbound messages.
// What the API looks like is all in a Config.
package httpclient

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/providers"
)

const (
	defaultWindow          = 10
	defaultConnectTimeout  = 5 * time.Second
	defaultResponseTimeout = 30 * time.Second

	sendingLink = 0
)

// Provider is one HTTP API. It is also the http.Handler of that provider's calls, under Prefix and its name.
type Provider struct {
	config     Config
	blueprint  *blueprint
	reader     *reader
	transport  *http.Transport
	receiptURL string
	webhook
}

// New checks the configuration. It connects to nothing.
func New(name messages.ProviderName, c Config, log zerolog.Logger) (*Provider, error) {
	p, found := compile(name, &c)
	var err error
	for _, problem := range found {
		err = errors.Join(err, problem)
	}
	if err != nil {
		return nil, err
	}
	p.log = log
	return p, nil
}

func compile(name messages.ProviderName, c *Config) (*Provider, []Problem) {
	found := new(problems)
	p := &Provider{config: c.withDefaults(), blueprint: newBlueprint(c, found), reader: newReader(c.Answer, found), transport: newTransport()}
	for name := range c.Encodings {
		found.require(isAlphabet(name), "encodings."+name, "the key must be gsm, ucs2, binary, latin1 or ascii")
	}
	found.require(c.MaxValidity == 0 || c.MaxValidity >= max(c.MinValidity, time.Second), "max_validity", "must be at least 1s, and at least min_validity")
	if c.Webhook != nil {
		p.configureWebhook(c.Webhook, found)
	}
	if c.TakesReceipts() {
		p.receiptURL = c.Webhook.receiptURL(name)
		found.require(c.Answer.ID != Source{} || p.blueprint.uses[phID], "answer.id", "is required for receipts to match, unless the request holds {{id}} and they repeat it")
	}
	found.require(!p.blueprint.uses[phReceiptURL] || c.TakesReceipts() && c.Webhook.URL != "", "webhook", "needs url and receipt, since the request holds {{receipt_url}}")
	slices.SortStableFunc(*found, func(a, b Problem) int { return strings.Compare(a.Key, b.Key) })
	return p, *found
}

func (c Config) withDefaults() Config {
	c.Window = cmp.Or(c.Window, defaultWindow)
	c.ConnectTimeout, c.ResponseTimeout = cmp.Or(c.ConnectTimeout, defaultConnectTimeout), cmp.Or(c.ResponseTimeout, defaultResponseTimeout)
	return c
}

func isAlphabet(name string) bool {
	return slices.ContainsFunc([]text.Alphabet{text.GSM, text.UCS2, text.Binary, text.Latin1, text.ASCII}, func(a text.Alphabet) bool { return a.String() == name })
}

// Links counts one that sends, and one for the provider's calls, which are taken even while its API is down.
func (p *Provider) Links() int {
	if p.config.Webhook == nil {
		return 1
	}
	return 2
}

// Connect opens the sending link only once the host can be reached, so that until then routes fail over.
func (p *Provider) Connect(ctx context.Context, index int) (providers.Link, error) {
	if index != sendingLink {
		return p.openInbox(), nil
	}
	first, err := p.dial(ctx)
	if err != nil {
		return nil, err
	}
	return newSender(p, first), nil
}
