package config

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/baton/baton/messages"
)

const (
	maxName         = 64
	maxSMPPPassword = 8   // SMPP 3.4 section 4.1.1
	maxBindField    = 128 // many carriers issue logins longer than that section allows
	bcryptLength    = 60
	minTPS          = 0.001
)

// Check returns Problems if settings are missing or do not fit together. Load calls it too.
// Supplied names the providers that the caller brings itself.
func (c Config) Check(supplied ...messages.ProviderName) error {
	if problems := new(decoder).with(c.problems(supplied)); len(problems) > 0 {
		return problems
	}
	return nil
}

// finding is a Problem that has no line yet.
type finding struct {
	key    Key
	detail string
	unless []Key // beside its own: keys whose being unreadable would explain it
}

type checker []finding

func (k *checker) require(ok bool, key Key, detail string, unless ...Key) {
	if !ok {
		*k = append(*k, finding{key, detail, unless})
	}
}

func (c Config) problems(supplied []messages.ProviderName) []finding {
	c = c.WithDefaults()
	k := new(checker)
	k.require(c.Store == Embedded || c.Store == Memory || c.Store.Postgres(), "store", "must be embedded or memory, or a postgres:// URL")
	_, err := url.Parse(string(c.Store))
	k.require(err == nil || !c.Store.Postgres(), "store", "is not a valid URL; percent-encode the special characters in its password")
	oneOf(k, "log.level", c.Log.Level, "debug", "info", "warn", "error")
	oneOf(k, "log.format", c.Log.Format, LogAuto, LogJSON, LogConsole)
	k.require(c.Retention.BillingKey == "" || len(c.Retention.BillingKey) >= 16, "retention.billing_key", "must be a random secret of at least 16 characters")
	k.require(c.Limits.Memory == 0 || c.Limits.Memory >= 1e6, "limits.memory", "must be a size of at least 1MB, such as 512MiB or 2GB")
	k.listeners(&c)
	k.websocket(&c.WebSocket)
	k.accounts(c.Accounts)
	k.rabbitMQ(&c)
	k.lanes(&c)
	k.inbound(&c)
	k.webhooks(&c)
	k.kannel(&c.Kannel)
	k.routes(&c, k.providers(c.Providers, c.Accounts, supplied))
	return *k
}

// oneOf lets an empty value pass, as it stands for the default.
func oneOf[T ~string](k *checker, key Key, value T, choices ...T) {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	k.require(value == "" || slices.Contains(choices, value), key, "must be "+strings.Join(names, " or "))
}

// names maps each name to the key that gave it.
type names map[string]Key

// name keeps out the characters that separate names in queues, actor paths and Basic authentication.
func (k *checker) name(key Key, name string, seen names) {
	reserved := func(r rune) bool { return r == '/' || r == ',' || r == ':' || unicode.IsControl(r) }
	k.require(name != "", key, "is required")
	k.require(len(name) <= maxName, key, fmt.Sprintf("must be at most %d bytes", maxName))
	k.require(!strings.ContainsFunc(name, reserved), key, "must hold no slash, comma, colon or control character")
	k.require(name == strings.TrimSpace(name), key, "must not start or end with a space")
	k.require(name == "" || seen[name] == "", key, fmt.Sprintf("%.64q is already the name of %s", name, seen[name].parent()))
	seen[name] = key
}

func (k *checker) bindField(key Key, value string, most int) {
	k.require(len(value) <= most, key, fmt.Sprintf("must be at most %d bytes", most))
	k.require(!strings.ContainsFunc(value, unicode.IsControl), key, "must hold no control character")
}

// Warnings describe settings that are allowed, but that an operator should know of.
func (c Config) Warnings() []string {
	var warnings []string
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	if c.Store == Memory {
		warn("store: memory keeps nothing on disk: acknowledged messages are lost when the gateway stops")
	}
	warnings = append(warnings, c.WithDefaults().Admin.warnings()...)
	for _, p := range c.Providers {
		if p.Simulator != nil {
			warn("provider %q is a SIMULATED carrier: its messages are reported delivered, and reach no phone", p.Name)
		}
	}
	c.routeWarnings(warn)
	return warnings
}

// roster is the names that one list of the file gives.
type roster struct {
	noun     string
	names    []string // sorted
	nameless Key      // an entry whose name could not be read, which would explain an unknown one
}

func rosterOf[T any](noun string, list []T, name func(T) string, builtIn ...string) roster {
	r := roster{noun: noun, names: builtIn, nameless: Key(noun + "s")}
	for i, item := range list {
		if r.names = append(r.names, name(item)); name(item) == "" {
			r.nameless = Key(noun + "s").item(i).field("name")
		}
	}
	slices.Sort(r.names)
	return r
}

func listedIn[T ~string](k *checker, key Key, values []T, r roster) {
	for i, name := range values {
		if _, found := slices.BinarySearch(r.names, string(name)); !found {
			detail := fmt.Sprintf("there is no %s named %.64q", r.noun, name)
			if meant := nearest(printable(string(name)), r.names); meant != "" {
				detail += fmt.Sprintf("; did you mean %q?", meant)
			}
			k.require(false, key.item(i), detail, Key(r.noun+"s"), r.nameless)
		}
	}
}
