// Package accounts knows the gateway's clients, checks their passwords, and slows those who guess at them.
package accounts

import (
	"crypto/sha256"
	"errors"
	"hash/maphash"
	"maps"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

// DefaultMaxParts is the longest message that an account may send unless it is configured otherwise.
const DefaultMaxParts = 10

// The reasons for which a login fails.
var (
	ErrRefused = errors.New("wrong name or password")
	ErrSlowed  = errors.New("too many wrong passwords; try again later") // says nothing of this one
)

// Account is one client's settings.
type Account struct {
	Name         messages.AccountName
	Password     string
	PasswordHash string         // bcrypt, in place of Password
	SMPPPassword string         // if set, the only password for binds
	AllowFrom    []netip.Prefix // where it may log in from; none is anywhere

	Transliterate bool   // replace characters that GSM lacks, where that saves parts
	DenyTLVs      bool   // it may not pass TLVs to a carrier
	DefaultSender string // for a message that names none

	MaxBinds int // over all nodes; zero is any number
	IDFormat messages.IDFormat
	Charset  text.Charset

	Permissions
	Prices  *numbering.Destinations[messages.Money] // of one part
	Prepaid bool

	MaxParts       int
	CallbackSecret []byte         // signs JSON callbacks, if set
	CallbackAllow  []netip.Prefix // private addresses that its callbacks may reach
}

// Allows reports whether the account may log in from an address.
func (a *Account) Allows(peer netip.Addr) bool {
	return len(a.AllowFrom) == 0 || slices.ContainsFunc(a.AllowFrom, func(p netip.Prefix) bool { return p.Contains(peer) })
}

// Directory finds accounts by name. It is safe for concurrent use.
type Directory struct {
	current atomic.Pointer[map[messages.AccountName]*entry]
	hashing chan struct{} // one bcrypt at a time, so that guessing cannot take every core

	// A login that cannot succeed is slowed like any other, but apart, so that it costs real ones nothing.
	nobody            *secret
	hopeful, hopeless *strangers

	seed  maphash.Seed
	began time.Time
}

type entry struct {
	Account
	password, smpp *secret
}

// NewDirectory indexes accounts. One with no password cannot log in.
func NewDirectory(accounts []Account) *Directory {
	d := &Directory{
		hashing: make(chan struct{}, 1),
		nobody:  newSecret("", ""), hopeful: new(strangers), hopeless: new(strangers), seed: maphash.MakeSeed(), began: time.Now(),
	}
	d.current.Store(new(map[messages.AccountName]*entry))
	d.Update(accounts)
	return d
}

func (d *Directory) entries() map[messages.AccountName]*entry { return *d.current.Load() }

// Update replaces the accounts, for one caller at a time. One whose passwords are as before keeps what has been learnt of them.
func (d *Directory) Update(accounts []Account) {
	entries := make(map[messages.AccountName]*entry, len(accounts))
	for _, a := range accounts {
		if a.MaxParts == 0 {
			a.MaxParts = DefaultMaxParts
		}
		e := &entry{Account: a, password: newSecret(a.Password, a.PasswordHash)}
		if e.smpp = e.password; a.SMPPPassword != "" {
			e.smpp = newSecret(a.SMPPPassword, "")
		}
		if old := d.entries()[a.Name]; old != nil && old.passwords() == a.passwords() {
			e.password, e.smpp = old.password, old.smpp
		}
		entries[a.Name] = e
	}
	d.current.Store(&entries)
}

func (a *Account) passwords() [3]string {
	return [...]string{a.Password, a.PasswordHash, a.SMPPPassword}
}

// Revoked reports whether a connection that logged in as this account should be closed:
// the account has gone, its passwords have changed, or the peer is no longer allowed.
func (d *Directory) Revoked(a *Account, peer netip.Addr) bool {
	now := d.Find(a.Name)
	return now == nil || now.passwords() != a.passwords() || !now.Allows(peer)
}

// Len is the number of accounts.
func (d *Directory) Len() int { return len(d.entries()) }

// Find returns the account, or nil.
func (d *Directory) Find(name messages.AccountName) *Account {
	if e := d.entries()[name]; e != nil {
		return &e.Account
	}
	return nil
}

// All lists the accounts by name.
func (d *Directory) All() (list []*Account) {
	entries := d.entries()
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		list = append(list, &entries[name].Account)
	}
	return list
}

// Login returns the account with this name and password, or ErrRefused or ErrSlowed.
// After many wrong passwords it waits, for 3 s at most.
func (d *Directory) Login(name, password string, peer netip.Addr) (*Account, error) {
	return d.login(name, password, peer, func(e *entry) *secret { return e.password })
}

// Bind is Login for an SMPP bind.
func (d *Directory) Bind(systemID, password string, peer netip.Addr) (*Account, error) {
	return d.login(systemID, password, peer, func(e *entry) *secret { return e.smpp })
}

func (d *Directory) login(name, password string, peer netip.Addr, secretOf func(*entry) *secret) (*Account, error) {
	e, s := d.entries()[messages.AccountName(name)], d.nobody
	if e != nil && e.Allows(peer) {
		s = secretOf(e)
	}
	given := digest(sha256.Sum256([]byte(password)))
	a := attempt{name: name, from: originOf(peer), guess: maphash.Comparable(d.seed, given), right: s.is(given)}
	err := d.awaitTurn(s, a)
	if err == nil && s.needsBcrypt() {
		err = s.learn(password, given, d.hashing)
	}
	switch {
	case err != nil:
		return nil, err
	case !a.right && !s.is(given):
		return nil, ErrRefused
	}
	s.regulars.add(a.from)
	return &e.Account, nil
}

func (d *Directory) awaitTurn(s *secret, a attempt) error {
	now, table := time.Since(d.began), d.hopeful
	if debt := s.regulars.find(a.from); debt != nil {
		time.Sleep(regularTurn(debt, a, now))
		return nil
	}
	if s == d.nobody {
		table = d.hopeless
	}
	wait, ok := table.turn(d.seed, a, now)
	if !ok {
		return ErrSlowed
	}
	time.Sleep(wait)
	return nil
}
