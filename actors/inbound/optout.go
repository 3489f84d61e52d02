package inbound

import (
	"slices"

	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Listeners are, by number, the rules with keywords whose accounts honour opt-outs. A bare STOP matches no keyword,
// so on a number that accounts share it stops them all.
type Listeners map[string][]*Rule

// Listeners finds them in the table.
func (t Table) Listeners() Listeners {
	listeners := Listeners{}
	for p, rule := range t {
		if rule.OptOut != nil && p.Keyword != "" {
			listeners[p.Number] = append(listeners[p.Number], rule)
		}
	}
	return listeners
}

// optOuts records a STOP or START for the account that takes the message, and for those that listen on its number.
func (l Listeners) optOuts(in *messages.Inbound, taker *Rule, reply string, now messages.Instant) (rows []persistence.Row) {
	listening := append([]*Rule{taker}, l[plainNumber(in.To.Value)]...)
	if taker == nil || len(taker.Numbers) == 0 { // nobody has the number to itself
		listening = append(listening, l[""]...)
	}
	for _, rule := range listening {
		if rule == nil || rule.OptOut == nil {
			continue
		}
		if row, said := rule.OptOut.Row(rule.Account, numbering.Canonical(in.From, rule.Home), reply, now); said && !slices.ContainsFunc(rows, func(r persistence.Row) bool { return r.Key == row.Key }) {
			rows = append(rows, row)
		}
	}
	return rows
}
