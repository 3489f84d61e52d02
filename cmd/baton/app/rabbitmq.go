package app

import (
	"cmp"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/ingress/admin"
	"github.com/baton/baton/ingress/rabbitmq"
)

// relay adds the relay to the tree, if there is one, and returns its metrics.
func (a *App) relay(c *config.RabbitMQ) []admin.Collector {
	if c == nil {
		return nil
	}
	relay := rabbitmq.New(a.Gateway, rabbitmq.Config{
		URL: c.URL, Exchange: cmp.Or(c.Exchange, config.DefaultExchange), Accounts: c.Accounts, SkipUnroutable: c.Unroutable == config.SkipUnroutable,
	})
	a.Gateway.Adopt(relay.Ref)
	return []admin.Collector{relay}
}
