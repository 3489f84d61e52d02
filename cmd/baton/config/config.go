// Package config reads and checks the gateway's configuration file.
//
// In the types below zero stands for the default, so a program can fill in only what it needs.
// In a file an empty or zero value is an error, unless the field's tag says "zero".
package config

import (
	"cmp"
	"net/netip"
	"strings"
	"time"
)

// Config is the whole file.
type Config struct {
	Store     Store        `yaml:"store"`
	DataDir   string       `yaml:"data_dir"`
	HTTP      HTTP         `yaml:"http"`
	WebSocket WebSocket    `yaml:"websocket"`
	RabbitMQ  *RabbitMQ    `yaml:"rabbitmq"`
	SMPP      SMPPServer   `yaml:"smpp"`
	Admin     Admin        `yaml:"admin"`
	Log       Log          `yaml:"log"`
	Shutdown  Shutdown     `yaml:"shutdown"`
	Limits    Limits       `yaml:"limits"`
	Retention Retention    `yaml:"retention"`
	Callbacks Callbacks    `yaml:"callbacks"`
	Receipts  Receipts     `yaml:"receipts"`
	Parts     Parts        `yaml:"parts"`
	Kannel    Kannel       `yaml:"kannel"`
	Accounts  []Account    `yaml:"accounts"`
	Providers []Provider   `yaml:"providers"`
	Routes    []Route      `yaml:"routes"`
	Lanes     []Lane       `yaml:"lanes"`
	Block     Destinations `yaml:"block"`
}

// Store names a back end: one of the constants, or a PostgreSQL URL.
type Store string

// The stores.
const (
	Embedded Store = "embedded"
	Memory   Store = "memory"
)

// Postgres reports whether the store is a PostgreSQL URL.
func (s Store) Postgres() bool {
	return strings.HasPrefix(string(s), "postgres://") || strings.HasPrefix(string(s), "postgresql://")
}

// Kind names the store without its URL, which may hold a password.
func (s Store) Kind() string {
	if s.Postgres() {
		return "postgres"
	}
	return string(s)
}

// Log says what is logged, and how.
type Log struct {
	Level  string    `yaml:"level"`
	Format LogFormat `yaml:"format"`
}

// LogFormat is how log lines are spelt.
type LogFormat string

// The log formats.
const (
	LogAuto    LogFormat = "auto" // console on a terminal, JSON elsewhere
	LogJSON    LogFormat = "json"
	LogConsole LogFormat = "console"
)

// Shutdown times a graceful stop.
type Shutdown struct {
	Delay   time.Duration `yaml:"delay,zero"` // unready but still serving, so that load balancers notice
	Timeout time.Duration `yaml:"timeout"`    // for carriers' outstanding answers
}

// Limits bound what the gateway holds.
type Limits struct {
	Pending           int64 `yaml:"pending"`
	PendingPerAccount int64 `yaml:"pending_per_account"`
	Memory            Size  `yaml:"memory"` // of the memory store
}

// Size is a number of bytes.
type Size int64

// Retention says how long finished work is kept.
type Retention struct {
	Messages time.Duration `yaml:"messages"`
	Events   time.Duration `yaml:"events"`
	KeepText bool          `yaml:"keep_text"`

	Ledger     time.Duration `yaml:"ledger"`
	Billing    time.Duration `yaml:"billing"`
	BillingKey string        `yaml:"billing_key"` // hashes the recipients in billing records
}

// Callbacks holds what all accounts' callbacks share.
type Callbacks struct {
	Allow  []netip.Prefix `yaml:"allow"`
	Expiry time.Duration  `yaml:"expiry"`
}

// Parts says how long the parts of a long message, from a client or a handset, wait for each other.
type Parts struct {
	Wait time.Duration `yaml:"wait"`
}

// Receipts says how long a carrier's receipt is awaited.
type Receipts struct {
	Grace time.Duration `yaml:"grace"` // past the message's validity
}

// The memory store holds less, and for less long, than the actors' own defaults.
const (
	memoryPending   = 10_000
	memoryRetention = time.Hour
	memorySize      = 1 << 30
)

// WithDefaults fills in the defaults that the file decides. What stays zero gets its default where it is used.
func (c Config) WithDefaults() Config {
	c.Store, c.DataDir = cmp.Or(c.Store, Embedded), cmp.Or(c.DataDir, "data")
	c.HTTP.Listen, c.SMPP.Listen = cmp.Or(c.HTTP.Listen, DefaultHTTP), cmp.Or(c.SMPP.Listen, DefaultSMPP)
	if a := &c.Admin; a.Listen == "" && a.TLS == nil && len(a.AllTokens()) == 0 {
		c.Admin.Listen = Off
	}
	c.Admin.Listen = cmp.Or(c.Admin.Listen, DefaultAdmin)
	c.Log = Log{cmp.Or(c.Log.Level, "info"), cmp.Or(c.Log.Format, LogAuto)}
	c.Shutdown.Timeout = cmp.Or(c.Shutdown.Timeout, 10*time.Second)
	if c.Store == Memory {
		l, r := &c.Limits, &c.Retention
		l.Pending, l.PendingPerAccount = cmp.Or(l.Pending, memoryPending), cmp.Or(l.PendingPerAccount, memoryPending)
		l.Memory = cmp.Or(l.Memory, memorySize)
		r.Messages, r.Events = cmp.Or(r.Messages, memoryRetention), cmp.Or(r.Events, memoryRetention)
		r.Ledger, r.Billing = cmp.Or(r.Ledger, memoryRetention), cmp.Or(r.Billing, memoryRetention)
	}
	return c
}
