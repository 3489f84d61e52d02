package bench

import (
	"cmp"
	"fmt"
	"strings"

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
websocket: {connections_per_account: %d}
accounts: [{name: %q, password: %q, %s}, {name: %q, password: %q}]
providers: [{name: bench, costs: {"999": 0.01}, smpp: {address: %q, system_id: bench, window: %d}}]
%s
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

// settings is a child's configuration file.
func (b *Bench) settings(o *ChildOptions, c *Child) []byte {
	account, routes := "", "routes: [{providers: [bench]}]"
	if o.Gated {
		prefixes := make([]string, gatedPrefixes) // together, every recipient of every run
		for i := range prefixes {
			prefixes[i] = fmt.Sprintf("999%05d", i)
		}
		account, routes = gatedAccount, gatedLane+"routes: [{providers: [bench], match: {to_prefix: ["+strings.Join(prefixes, ",")+"]}}]"
	}
	return fmt.Appendf(nil, childConfig, cmp.Or(o.Store, config.Embedded), c.token, MaxCount, b.callbackHost(),
		max(maxConnections, maxIdle), c.Account, c.Password, account, c.IdleAccount, c.Password,
		b.Carrier.Addr(), cmp.Or(o.Window, DefaultCarrierWindow), routes)
}
