package config

import (
	"fmt"
	"slices"

	"github.com/baton/baton/messages"
)

// Provider is a destination. It has SMPP, HTTP or Simulator, unless an embedding program supplies it.
type Provider struct {
	Name         messages.ProviderName `yaml:"name"`
	TPS          float64               `yaml:"tps,zero" max:"1000000"`
	Receipts     *bool                 `yaml:"receipts"`
	PartReceipts PartReceipts          `yaml:"part_receipts"`
	IDFormat     IDFormat              `yaml:"id_format"`
	UnmatchedTo  messages.AccountName  `yaml:"unmatched_to"`
	InDoubt      InDoubt               `yaml:"in_doubt"`
	Costs        Tariff                `yaml:"costs"`
	SMPP         *SMPPClient           `yaml:"smpp"`
	HTTP         *HTTPProvider         `yaml:"http"`
	Simulator    *Simulator            `yaml:"simulator"`
}

// PartReceipts says how many of a long message's parts a carrier reports on.
type PartReceipts string

// The policies for the parts' receipts.
const (
	AllParts PartReceipts = "all"
	OnePart  PartReceipts = "one"
)

// IDFormat says how the id in a carrier's answer relates to the id in its receipt.
type IDFormat string

// The id formats. The answer's base is named first.
const (
	AutoID       IDFormat = "auto"
	SameID       IDFormat = "same"
	HexDecimalID IDFormat = "hex_decimal"
	DecimalHexID IDFormat = "decimal_hex"
)

// InDoubt is what becomes of a submit that the carrier never answered.
type InDoubt string

// The policies for a submit in doubt.
const (
	Resend InDoubt = "resend"
	GiveUp InDoubt = "give_up"
)

// Simulator is a carrier inside the gateway. It reports every message delivered, and delivers none.
type Simulator struct{}

func (k *checker) providers(providers []Provider, accounts []Account, supplied []messages.ProviderName) names {
	k.require(len(providers)+len(supplied) > 0, "providers", "must list at least one provider")
	seen := names{}
	for i, p := range providers {
		key := Key("providers").item(i)
		smpp, http, simulator := key.field("smpp"), key.field("http"), key.field("simulator")
		k.name(key.field("name"), string(p.Name), seen)
		k.require(p.TPS == 0 || p.TPS >= minTPS, key.field("tps"), fmt.Sprintf("must be 0 for no limit, or at least %g", minTPS))
		k.tariff(key.field("costs"), p.Costs)
		oneOf(k, key.field("in_doubt"), p.InDoubt, Resend, GiveUp)
		oneOf(k, key.field("part_receipts"), p.PartReceipts, AllParts, OnePart)
		oneOf(k, key.field("id_format"), p.IDFormat, AutoID, SameID, HexDecimalID, DecimalHexID)
		k.require(p.UnmatchedTo == "" || slices.ContainsFunc(accounts, func(a Account) bool { return a.Name == p.UnmatchedTo }),
			key.field("unmatched_to"), "must name an account", "accounts")
		k.require(p.SMPP != nil || p.HTTP != nil || p.Simulator != nil || slices.Contains(supplied, p.Name),
			smpp, "is required, or else http, or simulator: {}", http, simulator)
		k.require(p.SMPP == nil || p.Simulator == nil, simulator, "cannot be set together with smpp")
		k.require(p.HTTP == nil || p.SMPP == nil && p.Simulator == nil, http, "cannot be set together with smpp or simulator")
		if p.HTTP != nil {
			k.httpProvider(http, p.HTTP)
		}
		if p.SMPP != nil {
			k.smppClient(smpp, p.SMPP)
		}
	}
	for _, name := range supplied {
		if seen[string(name)] == "" {
			k.name("supplied provider's name", string(name), seen)
		}
	}
	return seen
}
