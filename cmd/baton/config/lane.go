package config

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/meter"
	"github.com/baton/baton/messages"
)

// Lane is a class of traffic with rules of its own.
type Lane struct {
	Name         messages.LaneName `yaml:"name"`
	Paused       bool              `yaml:"paused"`
	Writers      []string          `yaml:"writers"`
	IgnoreOptOut bool              `yaml:"ignore_opt_out"`
	Rate         *Rate             `yaml:"rate"`
	PerRecipient *Rate             `yaml:"per_recipient"`
	PerPrefix    []PrefixRate      `yaml:"per_prefix"`
	DailyQuota   int64             `yaml:"daily_quota"`
	MinTrust     float64           `yaml:"min_trust,zero" max:"1"`
	Types        []messages.Type   `yaml:"types"`
	MaxParts     int               `yaml:"max_parts" max:"255"`
	Priority     messages.Priority `yaml:"priority,zero" max:"3"`
	Validity     time.Duration     `yaml:"validity"`
}

// Rate is a token bucket of parts.
type Rate struct {
	Count int64         `yaml:"count" max:"1000000000"`
	Per   time.Duration `yaml:"per"`
}

// PrefixRate is a Rate for some destinations, or for each range of numbers.
type PrefixRate struct {
	To     Destinations  `yaml:"to"`
	Digits int           `yaml:"digits" max:"20"`
	Count  int64         `yaml:"count" max:"1000000000"`
	Per    time.Duration `yaml:"per"`
}

// rates are the keys that accounts and lanes share.
type rates struct {
	rate, perRecipient *Rate
	perPrefix          []PrefixRate
	dailyQuota         int64
}

func (l *Lane) rates() rates { return rates{l.Rate, l.PerRecipient, l.PerPrefix, l.DailyQuota} }

// Rules is the lane as the gate takes it.
func (l *Lane) Rules() gate.Lane {
	return gate.Lane{
		Name: l.Name, Paused: l.Paused, Writers: l.Writers, IgnoresOptOut: l.IgnoreOptOut, Limits: l.rates().limits(),
		MinTrust: l.MinTrust, Types: l.Types, MaxParts: l.MaxParts, Priority: l.Priority, Validity: l.Validity,
	}
}

func (r rates) limits() meter.Limits {
	limits := meter.Limits{DailyQuota: r.dailyQuota}
	if r.rate != nil {
		limits.Rate = meter.Rate(*r.rate)
	}
	if r.perRecipient != nil {
		limits.PerRecipient = meter.Rate(*r.perRecipient)
	}
	for _, p := range r.perPrefix {
		limits.PerPrefix = append(limits.PerPrefix, meter.PrefixRate{Rate: meter.Rate{Count: p.Count, Per: p.Per}, To: p.To.Table(), Digits: p.Digits})
	}
	return limits
}

const (
	longestPeriod   = 31 * 24 * time.Hour
	mostPrefixRates = 64
)

func (k *checker) rates(key Key, r rates, home messages.Country) {
	k.rate(key.field("rate"), r.rate)
	k.rate(key.field("per_recipient"), r.perRecipient)
	k.require(len(r.perPrefix) <= mostPrefixRates, key.field("per_prefix"), fmt.Sprintf("must list at most %d; digits gives each range a bucket of its own", mostPrefixRates))
	for i, p := range r.perPrefix {
		item := key.field("per_prefix").item(i)
		k.rate(item, &Rate{p.Count, p.Per})
		k.require(p.To != nil || p.Digits > 0, item.field("to"), "is required, or else digits", item.field("digits"))
		k.destinations(item.field("to"), p.To, home, "every number")
	}
}

func (k *checker) rate(key Key, r *Rate) {
	if r != nil {
		k.require(r.Count > 0, key.field("count"), "is required")
		k.require(r.Per > 0 && r.Per <= longestPeriod, key.field("per"), "is required, and must be at most 31 days")
		k.require(r.Per <= 0 || r.Per >= time.Duration(r.Count)*time.Microsecond, key.field("count"), "must be at most a million a second")
	}
}

func (k *checker) lanes(c *Config) {
	seen := names{}
	for i, l := range c.Lanes {
		key := Key("lanes").item(i)
		k.name(key.field("name"), string(l.Name), seen)
		k.require(l.Writers == nil || len(l.Writers) > 0, key.field("writers"), "is empty; leave it out to allow every account")
		for j, writer := range l.Writers {
			k.require(slices.ContainsFunc(c.Accounts, func(a Account) bool { return a.answersTo(writer) }),
				key.field("writers").item(j), `must name an account, or a tag that one has, as "tag:NAME"`, "accounts")
		}
		k.require(l.Types == nil || len(l.Types) > 0, key.field("types"), "is empty; leave it out to allow every type")
		for j, kind := range l.Types {
			oneOf(k, key.field("types").item(j), kind, messages.Types...)
		}
		k.require(l.Validity <= gate.MaxValidity, key.field("validity"), "must be at most 30 days")
		k.rates(key, l.rates(), "")
	}
	k.destinations("block", c.Block, "", "")
	for i := range c.Accounts {
		k.permissions(Key("accounts").item(i), &c.Accounts[i], c.Lanes)
	}
}

func (a *Account) answersTo(writer string) bool {
	if tag, tagged := strings.CutPrefix(writer, gate.TagPrefix); tagged {
		return slices.Contains(a.Tags, tag)
	}
	return string(a.Name) == writer
}
