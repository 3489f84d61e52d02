package commitment

import (
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Credit is the counter that holds a prepaid account's balance.
func Credit(account messages.AccountName) persistence.CounterName {
	return persistence.CounterName("credit/" + account)
}

// Bill records the price of a new message, and takes the charge in its commit.
func (d *Draft) Bill(country messages.Country, parts int, price, charge messages.Money) {
	d.Country, d.Priced, d.Price, d.Charged = country, parts, price, charge
	d.credit -= charge
}

// reprice keeps the price of a part, and refunds the difference.
func (d *Draft) reprice(parts int) {
	if d.Priced = parts; d.Charged != 0 {
		d.credit += d.Charged - d.Price.Times(parts)
		d.Charged = d.Price.Times(parts)
	}
}

func (d *Draft) noteCost() {
	costs := d.terms.Provider(d.Provider).Costs
	if d.Cost = 0; costs != nil {
		d.Cost, _ = costs.Find(numbering.Canonical(d.To, ""), d.Country)
	}
}

// settle refunds a message that is finishing, unless some of it was sent or may have been.
func (d *Draft) settle(reason messages.Reason) {
	if !d.reached && reason != messages.InDoubt && d.Reason != messages.InDoubt {
		d.Priced, d.Refunded = 0, d.Charged != 0
		d.credit += d.Charged
	}
}
