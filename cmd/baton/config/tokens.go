package config

import (
	"fmt"
	"strings"
)

// AdminToken is a named token of the admin API.
type AdminToken struct {
	Name  string `yaml:"name"`
	Token string `yaml:"token"`
	Scope Scope  `yaml:"scope"`
}

// Scope is what an admin token may do.
type Scope string

// The scopes.
const (
	FullScope    Scope = "full"
	ReadScope    Scope = "read"
	MetricsScope Scope = "metrics"
)

// AllTokens lists admin.token, under the name admin, and then admin.tokens.
func (a *Admin) AllTokens() (all []AdminToken) {
	if a.Token != "" {
		all = append(all, AdminToken{"admin", a.Token, FullScope})
	}
	return append(all, a.Tokens...)
}

func (k *checker) adminTokens(a *Admin) {
	named, secrets := names{}, map[string]Key{}
	secret := func(key Key, token string) {
		unsendable := func(r rune) bool { return r <= ' ' || r > '~' }
		k.require(!strings.ContainsFunc(token, unsendable), key, "must be printable ASCII with no spaces, since it travels in a header")
		k.require(token == "" || secrets[token] == "", key, "is the same as "+string(secrets[token]))
		secrets[token] = key
	}
	secret("admin.token", a.Token)
	for i, t := range a.Tokens {
		key := Key("admin.tokens").item(i)
		k.name(key.field("name"), t.Name, named)
		k.require(t.Name != "admin" || a.Token == "", key.field("name"), `"admin" is already the name of admin.token`)
		k.require(t.Token != "", key.field("token"), "is required")
		secret(key.field("token"), t.Token)
		k.require(t.Scope != "", key.field("scope"), "is required: full, read or metrics")
		oneOf(k, key.field("scope"), t.Scope, FullScope, ReadScope, MetricsScope)
	}
}

const shortToken = 16

func (a Admin) warnings() (warnings []string) {
	if a.Listen == Off {
		return nil
	} else if len(a.AllTokens()) == 0 {
		return []string{"admin.token is not set, so the admin listener answers health probes and nothing else"}
	}
	short := func(what, token string) {
		if token != "" && len(token) < shortToken {
			warnings = append(warnings, fmt.Sprintf("%s is shorter than %d characters, and may be guessed", what, shortToken))
		}
	}
	short("admin.token", a.Token)
	for _, t := range a.Tokens {
		short(fmt.Sprintf("the admin token %q", t.Name), t.Token)
	}
	return warnings
}
