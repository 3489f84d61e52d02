package config

import (
	"net/netip"

	"golang.org/x/crypto/bcrypt"

	"github.com/baton/baton/messages"
)

// Account is a client of the gateway.
type Account struct {
	Name         messages.AccountName `yaml:"name"`
	Password     string               `yaml:"password"`
	PasswordHash string               `yaml:"password_hash"`
	SMPPPassword string               `yaml:"smpp_password"`
	MaxParts     int                  `yaml:"max_parts" max:"255"`
	Inbound      []Inbound            `yaml:"inbound"`
	Callbacks    AccountCallbacks     `yaml:"callbacks"`
}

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
	}
}
