package config

import "github.com/baton/baton/providers/httpclient"

// HTTPProvider describes a provider's HTTP API.
type HTTPProvider = httpclient.Config

func (k *checker) httpProvider(key Key, c *HTTPProvider) {
	for _, p := range c.Problems() {
		// A template that could not be read would make the others seem to lack its placeholders.
		k.require(false, key.field(p.Key), p.Detail, templateKeys(key, c)...)
	}
}

func (k *checker) webhooks(c *Config) {
	for i, p := range c.Providers {
		k.require(p.HTTP == nil || p.HTTP.Webhook == nil || c.HTTP.Listen != Off,
			Key("providers").item(i).field("http").field("webhook"), "needs the HTTP listener, and http.listen is off")
	}
}

func templateKeys(key Key, c *HTTPProvider) []Key {
	keys := []Key{key.field("url"), key.field("json"), key.field("webhook").field("url")}
	for part, fields := range map[string]map[string]httpclient.Template{"query": c.Query, "headers": c.Headers, "form": c.Form} {
		keys = append(keys, key.field(part))
		for name := range fields {
			keys = append(keys, key.field(part).field(printable(name)))
		}
	}
	return keys
}
