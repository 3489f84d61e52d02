package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/ingress/kannel"
)

// Kannel holds the settings of the Kannel interfaces.
type Kannel struct {
	StatusPassword string      `yaml:"status_password"` // without one there is no status page
	TLVs           []KannelTLV `yaml:"tlvs"`

	UnifiedPrefix kannel.UnifiedPrefix `yaml:"unified_prefix"`
}

// KannelTLV is an optional parameter that sendsms's meta-data may name.
type KannelTLV struct {
	Name   string         `yaml:"name"`
	Tag    int            `yaml:"tag" max:"65535"`
	Type   kannel.TLVType `yaml:"type"`
	Length int            `yaml:"length" max:"65535"`
}

func (k *checker) kannel(c *Kannel) {
	k.require(strings.Trim(string(c.UnifiedPrefix), "0123456789+-,;") == "", "kannel.unified_prefix", `must be rules such as "+999,00999,0;+,00", with no spaces`)
	seen := names{}
	for i, t := range c.TLVs {
		key := Key("kannel").field("tlvs").item(i)
		k.name(key.field("name"), t.Name, seen)
		k.require(t.Tag > 0 && t.Tag <= 0xFFFF, key.field("tag"), "is required, such as 0x1400")
		k.require(t.Tag != data.OPT_PAR_MSG_PAYLOAD, key.field("tag"), "must not be message_payload, since that is the text")
		k.require(t.Type != "", key.field("type"), fmt.Sprintf("is required: %s, %s or %s", kannel.Integer, kannel.NULTerminated, kannel.OctetString))
		oneOf(k, key.field("type"), t.Type, kannel.Integer, kannel.NULTerminated, kannel.OctetString)
		k.require(t.Type != kannel.Integer || slices.Contains([]int{1, 2, 4}, t.Length), key.field("length"), "must be 1, 2 or 4 for an integer")
	}
}
