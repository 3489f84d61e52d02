package config

import (
	"errors"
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

// entries yields a list's entries as a table spells them, or what is wrong with one.
func (l DestinationList) entries() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		lines := strings.Split(strings.TrimRight(string(l), "\n"), "\n")
		for i, line := range lines {
			line, _, _ = strings.Cut(line, "#")
			cells := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("\r\t,;\"", r) })
			for n, cell := range slices.DeleteFunc(cells, blank) {
				to, err := parseDestination(cell)
				switch {
				case n > 0 && len(lines) > 1: // a second column of dates or counts would read as prefixes
					err = fmt.Errorf("must have one entry on a line, but line %d has more", i+1)
				case err != nil || to == numbering.Default:
					err = fmt.Errorf("must hold only numbers, prefixes and country codes such as GR, but line %d has something else; begin a heading with #", i+1)
				}
				if !yield(string(to), err) {
					return
				}
			}
		}
	}
}

// Table is nil for an empty list.
func (d Destinations) Table() *numbering.Destinations[bool] {
	listed := map[string]bool{}
	for _, item := range d {
		for entry, err := range item.entries() {
			if err == nil {
				listed[entry] = true
			}
		}
	}
	if len(listed) == 0 {
		return nil
	}
	return numbering.NewDestinations(listed)
}

// destinations refuses an empty list if leaving it out would mean something else.
// With a home country every recipient is made international, so a national entry could never match.
func (k *checker) destinations(key Key, d Destinations, home messages.Country, otherwise string) {
	total := 0
	for i, item := range d {
		for entry, err := range item.entries() {
			if total++; err == nil && home != "" && entry[0] == '0' {
				err = errors.New("has a number that begins with 0; write it with its country's calling code")
			}
			if err != nil {
				k.require(false, key.item(i), err.Error())
				return
			}
		}
	}
	k.require(d == nil || total > 0 || otherwise == "", key, "is empty; leave it out for "+otherwise)
}

// senderSpellings are a sender as typed, which an SMPP client may send, and as it arrives over HTTP. A final * stays.
func senderSpellings(sender string) []string {
	opening, open := strings.CutSuffix(sender, "*")
	address, err := messages.ParseSender(opening)
	if err != nil || address.TON == messages.TONAlphanumeric || address.Value == opening {
		return []string{sender}
	} else if open {
		address.Value += "*"
	}
	return []string{sender, address.Value}
}

func (a *Account) rates() rates { return rates{a.Rate, a.PerRecipient, a.PerPrefix, a.DailyQuota} }

// Permissions are the account's, as the gate takes them.
func (a *Account) Permissions() accounts.Permissions {
	p := accounts.Permissions{
		Tags: a.Tags, Home: a.Country, Countries: a.Countries.Table(), Blocked: a.Block.Table(), OptOut: a.OptOutWords(),
		Limits: a.rates().limits(), Lane: a.Lane, LaneByServiceType: a.LaneByServiceType, LaneBySender: map[string]messages.LaneName{},
	}
	if a.MaxPriority != nil {
		p.MaxPriority = new(messages.Priority(*a.MaxPriority))
	}
	for _, sender := range a.Senders {
		p.Senders = append(p.Senders, senderSpellings(sender)...)
	}
	for sender, lane := range a.LaneBySender {
		for _, spelling := range senderSpellings(sender) {
			p.LaneBySender[accounts.SenderKey(spelling)] = lane
		}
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
	k.destinations(key.field("countries"), a.Countries, a.Country, "every country")
	k.destinations(key.field("block"), a.Block, a.Country, "")
	k.require(a.OptOut || a.StopWords == nil && a.StartWords == nil, key.field("opt_out"), "must be true for stop_words and start_words to apply")
	k.rates(key, a.rates(), a.Country)
	k.tariff(key.field("prices"), a.Prices)
	for _, price := range a.Prices {
		k.require(price < mostPrice, key.field("prices"), "must each have at most 9 digits before the point")
	}
	k.require(!a.Prepaid || len(a.Prices) > 0, key.field("prices"), "is required for a prepaid account")
}
