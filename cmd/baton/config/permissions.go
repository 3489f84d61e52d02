package config

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/actors/optout"
	"github.com/baton/baton/messages"
)

// mostPrice keeps the charge for the longest message within 64 bits.
const mostPrice messages.Money = 1e15

// Destinations lists countries, prefixes and numbers.
type Destinations []DestinationList

// DestinationList is one of those, or many, a line each, as ${file:PATH} gives them.
type DestinationList string

// entries yields each item's index, and its entries as a table spells them; one that is neither number nor country is empty.
func (d Destinations) entries() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i, item := range d {
			for entry := range strings.FieldsFuncSeq(string(item), func(r rune) bool { return strings.ContainsRune("\r\n\t,;", r) }) {
				if entry = strings.Trim(entry, ` "`); entry != "" && !yield(i, destination(entry)) {
					return
				}
			}
		}
	}
}

func destination(entry string) string {
	if number, err := messages.ParseRecipient(entry); err == nil {
		return strings.TrimPrefix(number.Value, "00")
	} else if country := messages.Country(strings.ToUpper(entry)); numbering.Known(country) {
		return string(country)
	}
	return ""
}

// Table is nil for an empty list.
func (d Destinations) Table() *numbering.Destinations[bool] {
	listed := map[string]bool{}
	for _, entry := range d.entries() {
		listed[entry] = true
	}
	if len(listed) == 0 {
		return nil
	}
	return numbering.NewDestinations(listed)
}

// destinations refuses an empty list if leaving it out would mean something else.
func (k *checker) destinations(key Key, d Destinations, otherwise string) {
	last, n, total := -1, 0, 0
	for i, entry := range d.entries() {
		if n, total = n+1, total+1; i != last {
			last, n = i, 1
		}
		if entry == "" {
			k.require(false, key.item(i), fmt.Sprintf("must hold only numbers, prefixes and country codes such as GR, but entry %d is none", n))
			return
		}
	}
	k.require(d == nil || total > 0 || otherwise == "", key, "is empty; leave it out for "+otherwise)
}

func (a *Account) rates() rates { return rates{a.Rate, a.PerRecipient, a.PerPrefix, a.DailyQuota} }

// Permissions are the account's, as the gate takes them.
func (a *Account) Permissions() accounts.Permissions {
	p := accounts.Permissions{
		Tags: a.Tags, Home: a.Country, Senders: a.Senders, Countries: a.Countries.Table(), Blocked: a.Block.Table(), OptOut: a.OptOutWords(),
		Limits: a.rates().limits(), Lane: a.Lane, LaneByServiceType: a.LaneByServiceType, LaneBySender: map[string]messages.LaneName{},
	}
	if a.MaxPriority != nil {
		p.MaxPriority = new(messages.Priority(*a.MaxPriority))
	}
	for sender, lane := range a.LaneBySender {
		p.LaneBySender[accounts.SenderKey(sender)] = lane
	}
	return p
}

// OptOutWords is nil unless the account honours opt-outs.
func (a *Account) OptOutWords() *optout.Words {
	if !a.OptOut {
		return nil
	}
	words := &optout.Words{Stop: a.StopWords, Start: a.StartWords}
	if words.Stop == nil {
		words.Stop = optout.DefaultStop
	}
	if words.Start == nil {
		words.Start = optout.DefaultStart
	}
	return words
}

func (k *checker) permissions(key Key, a *Account, lanes []Lane) {
	lane := func(key Key, name messages.LaneName) {
		known := name == "" || name == messages.DefaultLane || slices.ContainsFunc(lanes, func(l Lane) bool { return l.Name == name })
		k.require(known, key, "must name a lane", "lanes")
	}
	lane(key.field("lane"), a.Lane)
	for sender, name := range a.LaneBySender {
		lane(key.field("lane_by_sender").field(printable(sender)), name)
	}
	for serviceType, name := range a.LaneByServiceType {
		lane(key.field("lane_by_service_type").field(printable(serviceType)), name)
	}
	if a.Country != "" {
		k.country(key.field("country"), a.Country)
	}
	k.require(a.Senders == nil || len(a.Senders) > 0, key.field("senders"), "is empty; leave it out to allow every sender")
	k.destinations(key.field("countries"), a.Countries, "every country")
	k.destinations(key.field("block"), a.Block, "")
	k.require(a.OptOut || a.StopWords == nil && a.StartWords == nil, key.field("opt_out"), "must be true for stop_words and start_words to apply")
	k.rates(key, a.rates())
	k.tariff(key.field("prices"), a.Prices)
	for _, price := range a.Prices {
		k.require(price < mostPrice, key.field("prices"), "must each have at most 9 digits before the point")
	}
	k.require(!a.Prepaid || len(a.Prices) > 0, key.field("prices"), "is required for a prepaid account")
}
