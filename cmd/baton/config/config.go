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

	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
)

// Config is the whole file.
type Config struct {
	Store     Store      `yaml:"store"`
	DataDir   string     `yaml:"data_dir"`
	HTTP      HTTP       `yaml:"http"`
	SMPP      SMPPServer `yaml:"smpp"`
	Admin     Admin      `yaml:"admin"`
	Log       Log        `yaml:"log"`
	Shutdown  Shutdown   `yaml:"shutdown"`
	Limits    Limits     `yaml:"limits"`
	Retention Retention  `yaml:"retention"`
	Callbacks Callbacks  `yaml:"callbacks"`
	Receipts  Receipts   `yaml:"receipts"`
	Accounts  []Account  `yaml:"accounts"`
	Providers []Provider `yaml:"providers"`
	Routes    []Route    `yaml:"routes"`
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

// Listen is a listener's host:port, or Off. Port 0 takes any free port.
type Listen string

// Off turns a listener off.
const Off Listen = "off"

// Where the listeners are unless the file says otherwise.
const (
	DefaultHTTP  Listen = "127.0.0.1:8080"
	DefaultSMPP  Listen = "127.0.0.1:2775"
	DefaultAdmin Listen = "127.0.0.1:8081"
)

// HTTP is the listener of the JSON and Kannel APIs.
type HTTP struct {
	Listen Listen `yaml:"listen"`
}

// SMPPServer is the listener that SMPP clients bind to.
type SMPPServer struct {
	Listen          Listen        `yaml:"listen"`
	Window          int           `yaml:"window" max:"10000"`
	BindTimeout     time.Duration `yaml:"bind_timeout"`
	IdleTimeout     time.Duration `yaml:"idle_timeout"`
	ResponseTimeout time.Duration `yaml:"response_timeout"`
}

// Admin is the operator's listener. With neither field set it is off.
type Admin struct {
	Listen Listen `yaml:"listen"`
	Token  string `yaml:"token"`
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
}

// Callbacks holds what all accounts' callbacks share.
type Callbacks struct {
	Allow  []netip.Prefix `yaml:"allow"`
	Expiry time.Duration  `yaml:"expiry"`
}

// Receipts says how long a carrier's receipt is awaited.
type Receipts struct {
	Grace time.Duration `yaml:"grace"` // past the message's validity
}

// Account is a client of the gateway.
type Account struct {
	Name         messages.AccountName `yaml:"name"`
	Password     string               `yaml:"password"`
	PasswordHash string               `yaml:"password_hash"`
	SMPPPassword string               `yaml:"smpp_password"`
	MaxParts     int                  `yaml:"max_parts" max:"255"`
	Callbacks    AccountCallbacks     `yaml:"callbacks"`
}

// AccountCallbacks holds one account's callback settings.
type AccountCallbacks struct {
	Allow  []netip.Prefix `yaml:"allow"` // beside Callbacks.Allow
	Secret SigningKey     `yaml:"secret"`
}

// SigningKey is a Standard Webhooks secret, decoded.
type SigningKey []byte

// Provider is a destination. It has SMPP or Simulator, unless an embedding program supplies it.
type Provider struct {
	Name      messages.ProviderName `yaml:"name"`
	TPS       float64               `yaml:"tps,zero" max:"1000000"`
	Receipts  *bool                 `yaml:"receipts"`
	InDoubt   InDoubt               `yaml:"in_doubt"`
	SMPP      *SMPPClient           `yaml:"smpp"`
	Simulator *Simulator            `yaml:"simulator"`
}

// InDoubt is what becomes of a submit that the carrier never answered.
type InDoubt string

// The policies for a submit in doubt.
const (
	Resend InDoubt = "resend"
	GiveUp InDoubt = "give_up"
)

// SMPPClient describes the binds to a carrier.
type SMPPClient struct {
	Address         string        `yaml:"address"`
	SystemID        string        `yaml:"system_id"`
	Password        string        `yaml:"password,zero"`
	SystemType      string        `yaml:"system_type,zero"`
	Window          int           `yaml:"window" max:"10000"`
	Transceivers    int           `yaml:"transceivers" max:"100"`
	MaxBinds        int           `yaml:"max_binds,zero" max:"10000"` // over all nodes
	ResponseTimeout time.Duration `yaml:"response_timeout"`
	EnquireLink     time.Duration `yaml:"enquire_link"`

	// For addresses that are digits with no plus.
	SourceTON uint8  `yaml:"source_ton,zero" max:"6"`
	SourceNPI *uint8 `yaml:"source_npi,zero" max:"18"`
	DestTON   uint8  `yaml:"dest_ton,zero" max:"6"`
	DestNPI   *uint8 `yaml:"dest_npi,zero" max:"18"`

	OnStatus map[uint32]providers.Outcome `yaml:"on_status"`
}

// Simulator is a carrier inside the gateway. It reports every message delivered, and delivers none.
type Simulator struct{}

// Route sends what it matches to providers.
type Route struct {
	Match     Match                   `yaml:"match"`
	Providers []messages.ProviderName `yaml:"providers"`
	Strategy  messages.Strategy       `yaml:"strategy"`
}

// Match says which messages take a route. The zero Match takes all.
type Match struct {
	ToPrefix []string `yaml:"to_prefix"` // digits, with or without a plus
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
	if c.Admin == (Admin{}) {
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
	}
	return c
}
