package config

import (
	"net/url"
	"strings"
	"unicode"

	"github.com/baton/baton/messages"
)

// RabbitMQ is the broker that events are relayed to.
type RabbitMQ struct {
	URL        string                 `yaml:"url"`
	Exchange   string                 `yaml:"exchange"`
	Accounts   []messages.AccountName `yaml:"accounts"` // none is all
	Unroutable Unroutable             `yaml:"unroutable"`
}

// Unroutable is what becomes of an event for which the exchange has no queue.
type Unroutable string

// The choices. The first is the default.
const (
	AwaitQueue     Unroutable = "wait"
	SkipUnroutable Unroutable = "skip"
)

// DefaultExchange is where events go unless the file says otherwise.
const DefaultExchange = "baton.events"

// No finding repeats the URL, which holds a password.
func (k *checker) rabbitMQ(c *Config) {
	r := c.RabbitMQ
	if r == nil {
		return
	}
	u, err := url.Parse(r.URL)
	sound := err == nil && (u.Scheme == "amqp" || u.Scheme == "amqps") && u.Hostname() != "" && !strings.Contains(r.URL, " ")
	k.require(sound && (u.User != nil || u.Query().Has("auth_mechanism")), "rabbitmq.url",
		"must be like amqp://user:password@host:5672/vhost, or amqps://; percent-encode the special characters in its password")
	k.require(len(r.Exchange) <= 255 && !strings.ContainsFunc(r.Exchange, unicode.IsControl), "rabbitmq.exchange", "must be at most 255 bytes, with no control character")
	oneOf(k, "rabbitmq.unroutable", r.Unroutable, AwaitQueue, SkipUnroutable)
	listedIn(k, "rabbitmq.accounts", r.Accounts, rosterOf("account", c.Accounts, func(a Account) string { return string(a.Name) }))
}
