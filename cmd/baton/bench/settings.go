package bench

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/baton/baton/cmd/baton/config"
)

// The limits are raised so that a run measures the gateway's speed, and not its refusals.
const childConfig = `store: %q
http: {listen: "127.0.0.1:0"}
smpp: {listen: "127.0.0.1:0"}
admin: {listen: "127.0.0.1:0", token: %q}
log: {format: json}
limits: {pending: %[3]d, pending_per_account: %[3]d}
callbacks: {allow: [%q]}
websocket: {connections_per_account: %d, protocols: [%s]}
`

// These turn every step of the gate on, with limits that no run reaches.
const (
	wide         = "{count: 100000000, per: 100s}"
	gatedAccount = `tags: [trusted], lane: gated, max_priority: 2, senders: [` + sender + `], countries: ["999"], block: ["9990000000000000"], opt_out: true,
  rate: ` + wide + `, daily_quota: 1000000000, prepaid: true, prices: {"999": 0.02}`
	gatedLane = `lanes: [{name: gated, writers: ["tag:trusted"], types: [gsm, unicode], max_parts: 5, min_trust: 0.5, rate: ` + wide + `,
  per_recipient: {count: 5, per: 10m}, per_prefix: [{digits: 12, count: 100000, per: 1h}]}]
`
	gatedPrefixes = 100_000
)

// A run's recipients are dealt to the providers by the three digits after those that they all share.
const (
	providerName     = "bench"
	providerPrefixes = 1000
)

// settings is a child's configuration file.
func (b *Bench) settings(c *Child) []byte {
	o := &c.options
	file := fmt.Appendf(nil, childConfig, cmp.Or(o.Store, config.Embedded), c.token, MaxCount, b.callbackHost(), max(maxConnections, maxIdle), b.plan.Protocol)
	if o.Retention != 0 {
		file = fmt.Appendf(file, "retention: {messages: %[1]v, events: %[1]v, ledger: %[1]v, billing: %[1]v}\n", o.Retention)
	}
	if o.Gated {
		file = append(file, gatedLane...)
	}
	return b.appendRoutes(b.appendProviders(b.appendAccounts(file, c)), o.Gated)
}

func (b *Bench) appendAccounts(file []byte, c *Child) []byte {
	file = fmt.Appendf(file, "accounts:\n- {name: %q, password: %q}\n", c.IdleAccount, c.Password)
	for i := range b.plan.Accounts {
		file = fmt.Appendf(file, "- {name: %q, password: %q", c.account(i), c.Password)
		if b.plan.Ingress == Inbound {
			host := b.hosts[hostOf(i, b.plan.Accounts, len(b.hosts))]
			file = fmt.Appendf(file, `, inbound: {numbers: [%q], url: "http://%s/%s"}`, inboundNumber(i), host.Addr(), inboundPath)
		}
		if c.options.Gated {
			file = append(file, ", "+gatedAccount...)
		}
		file = append(file, "}\n"...)
	}
	return file
}

func (b *Bench) appendProviders(file []byte) []byte {
	file = append(file, "providers:\n"...)
	for i := range b.plan.Providers {
		name := numbered(providerName, i)
		link := fmt.Sprintf("smpp: {address: %q, system_id: %s, window: %d}", b.Carrier.Addr(), name, b.plan.CarrierWindow)
		if b.provider != nil {
			link = b.provider.settings(b.hosts[0].Addr(), i)
		}
		file = fmt.Appendf(file, "- {name: %s, receipts: %t, costs: {999: 0.01}, %s}\n", name, !b.plan.NoReceipts, link)
	}
	return file
}

// appendRoutes leaves the first provider what the others do not take.
func (b *Bench) appendRoutes(file []byte, gated bool) []byte {
	file = append(file, "routes:\n"...)
	for i := 1; i < b.plan.Providers; i++ {
		file = appendRoute(file, i, b.workload.first/MaxCount*providerPrefixes, providerPrefixes, b.plan.Providers)
	}
	if gated { // together, every recipient of every run
		return appendRoute(file, 0, 999*gatedPrefixes, gatedPrefixes, 1)
	}
	return append(file, "- {providers: ["+providerName+"]}\n"...)
}

// appendRoute gives a provider its share of the count prefixes that start at first.
func appendRoute(file []byte, provider int, first int64, count, providers int) []byte {
	file = fmt.Appendf(file, "- {providers: [%s], match: {to_prefix: [", numbered(providerName, provider))
	for i := provider; i < count; i += providers {
		file = append(strconv.AppendInt(file, first+int64(i), 10), ',')
	}
	return append(file[:len(file)-1], "]}}\n"...)
}
