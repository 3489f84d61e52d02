package config

import (
	"net/netip"

	"golang.org/x/crypto/bcrypt"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

// Account is a client of the gateway.
type Account struct {
	Name          messages.AccountName `yaml:"name"`
	Password      string               `yaml:"password"`
	PasswordHash  string               `yaml:"password_hash"`
	SMPPPassword  string               `yaml:"smpp_password"`
	AllowFrom     []netip.Prefix       `yaml:"allow_from"`
	MaxBinds      int                  `yaml:"max_binds" max:"1000000"`
	Charset       string               `yaml:"charset"`
	IDFormat      ClientIDFormat       `yaml:"id_format"`
	TLVs          TLVPolicy            `yaml:"tlvs"`
	Transliterate bool                 `yaml:"transliterate"`
	DefaultSender string               `yaml:"default_sender"`
	MaxParts      int                  `yaml:"max_parts" max:"255"`
	Inbound       []Inbound            `yaml:"inbound"`
	Callbacks     AccountCallbacks     `yaml:"callbacks"`

	Tags              []string                     `yaml:"tags"`
	Lane              messages.LaneName            `yaml:"lane"`
	LaneBySender      map[string]messages.LaneName `yaml:"lane_by_sender"`
	LaneByServiceType map[string]messages.LaneName `yaml:"lane_by_service_type"`
	MaxPriority       *int                         `yaml:"max_priority,zero" max:"3"`
	Country           messages.Country             `yaml:"country"`
	Senders           []string                     `yaml:"senders"`
	Countries         Destinations                 `yaml:"countries"`
	Block             Destinations                 `yaml:"block"`
	OptOut            bool                         `yaml:"opt_out"`
	StopWords         []string                     `yaml:"stop_words"`
	StartWords        []string                     `yaml:"start_words"`

	Rate         *Rate        `yaml:"rate"`
	PerRecipient *Rate        `yaml:"per_recipient"`
	PerPrefix    []PrefixRate `yaml:"per_prefix"`
	DailyQuota   int64        `yaml:"daily_quota"`
	Prices       Tariff       `yaml:"prices"`
	Prepaid      bool         `yaml:"prepaid"`
}

// ClientIDFormat is the kind of id that an account's SMPP binds are given.
type ClientIDFormat string

var clientIDFormats = map[ClientIDFormat]messages.IDFormat{"decimal": messages.DecimalID, "hex": messages.HexID}

// Format is zero for uuid.
func (f ClientIDFormat) Format() messages.IDFormat { return clientIDFormats[f] }

// TLVPolicy says whether an account's TLVs reach the carrier.
type TLVPolicy string

// The policies.
const (
	AllowTLVs TLVPolicy = "allow"
	DenyTLVs  TLVPolicy = "deny"
)

// AccountCallbacks holds one account's callback settings.
type AccountCallbacks struct {
	Allow  []netip.Prefix `yaml:"allow"` // beside Callbacks.Allow
	Secret SigningKey     `yaml:"secret"`
}

// SigningKey is a Standard Webhooks secret, decoded.
type SigningKey []byte

func (k *checker) accounts(accounts []Account) {
	k.require(len(accounts) > 0, "accounts", "must list at least one account")
	seen := names{}
	for i, a := range accounts {
		key := Key("accounts").item(i)
		password, hash := key.field("password"), key.field("password_hash")
		k.name(key.field("name"), string(a.Name), seen)
		k.require(a.Password != "" || a.PasswordHash != "", password, "is required, or else password_hash", hash)
		k.require(a.Password == "" || a.PasswordHash == "", hash, "cannot be set together with password")
		_, err := bcrypt.Cost([]byte(a.PasswordHash))
		k.require(a.PasswordHash == "" || err == nil && len(a.PasswordHash) == bcryptLength, hash, "must be a bcrypt hash; make one with: baton hash-password")
		k.bindField(key.field("smpp_password"), a.SMPPPassword, maxSMPPPassword)
		k.accountOptions(key, &a)
	}
}

func (k *checker) accountOptions(key Key, a *Account) {
	k.require(a.AllowFrom == nil || len(a.AllowFrom) > 0, key.field("allow_from"), "is empty; leave it out to allow every address")
	_, known := text.ParseCharset(a.Charset)
	k.require(known || a.Charset == "", key.field("charset"), "must be gsm, gsm_packed, latin1 or ascii")
	oneOf(k, key.field("id_format"), a.IDFormat, "uuid", "decimal", "hex")
	oneOf(k, key.field("tlvs"), a.TLVs, AllowTLVs, DenyTLVs)
	if _, err := messages.ParseSender(a.DefaultSender); err != nil {
		k.require(a.DefaultSender == "", key.field("default_sender"), err.Error())
	}
}
