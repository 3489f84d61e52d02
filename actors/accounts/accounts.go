// Package accounts knows the gateway's clients and checks their passwords.
package accounts

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/netip"
	"sync/atomic"

	"golang.org/x/crypto/bcrypt"

	"github.com/baton/baton/messages"
)

// DefaultMaxParts is the longest message that an account may send unless it is configured otherwise.
const DefaultMaxParts = 10

// The reasons for which a login fails.
var (
	ErrRefused = errors.New("wrong name or password")
	ErrSlowed  = errors.New("too many wrong passwords; try again later") // the password was not looked at
)

// Account is one client's settings.
type Account struct {
	Name         messages.AccountName
	Password     string
	PasswordHash string // bcrypt, in place of Password
	SMPPPassword string // if set, the only password for binds

	Transliterate bool   // replace characters that GSM lacks, where that saves parts
	DenyTLVs      bool   // it may not pass TLVs to a carrier
	DefaultSender string // for a message that names none

	MaxParts       int
	CallbackSecret []byte         // signs JSON callbacks, if set
	CallbackAllow  []netip.Prefix // private addresses that its callbacks may reach
}

// Directory finds accounts by name. It is safe for concurrent use.
type Directory struct {
	entries map[messages.AccountName]*entry
	nobody  secret        // checked for an unknown name, so that it takes as long as a known one
	hashing chan struct{} // one bcrypt at a time, so that guessing cannot take every core
}

type entry struct {
	Account
	password, smpp *secret
}

// secret is compared by digest, so the time says nothing of its length.
// A hashed password gets its digest from the first login that bcrypt confirms.
type secret struct {
	hash   []byte
	digest atomic.Pointer[[sha256.Size]byte]
}

func newSecret(password, hash string) *secret {
	s := &secret{hash: []byte(hash)}
	if password != "" {
		digest := sha256.Sum256([]byte(password))
		s.digest.Store(&digest)
	}
	return s
}

// NewDirectory indexes accounts. One with no password cannot log in.
func NewDirectory(accounts []Account) *Directory {
	d := &Directory{entries: map[messages.AccountName]*entry{}, hashing: make(chan struct{}, 1)}
	d.nobody.digest.Store(new([sha256.Size]byte))
	for _, a := range accounts {
		if a.MaxParts == 0 {
			a.MaxParts = DefaultMaxParts
		}
		e := &entry{Account: a, password: newSecret(a.Password, a.PasswordHash)}
		if e.smpp = e.password; a.SMPPPassword != "" {
			e.smpp = newSecret(a.SMPPPassword, "")
		}
		d.entries[a.Name] = e
	}
	return d
}

// Find returns the account, or nil.
func (d *Directory) Find(name messages.AccountName) *Account {
	if e := d.entries[name]; e != nil {
		return &e.Account
	}
	return nil
}

// Login returns the account with this name and password.
func (d *Directory) Login(name, password string, _ netip.Addr) (*Account, error) {
	return d.login(name, password, func(e *entry) *secret { return e.password })
}

// Bind is Login for an SMPP bind.
func (d *Directory) Bind(systemID, password string, _ netip.Addr) (*Account, error) {
	return d.login(systemID, password, func(e *entry) *secret { return e.smpp })
}

func (d *Directory) login(name, password string, secretOf func(*entry) *secret) (*Account, error) {
	e := d.entries[messages.AccountName(name)]
	if e == nil {
		d.matches(&d.nobody, password)
		return nil, ErrRefused
	}
	if !d.matches(secretOf(e), password) {
		return nil, ErrRefused
	}
	return &e.Account, nil
}

func (d *Directory) matches(s *secret, password string) bool {
	given := sha256.Sum256([]byte(password))
	if s.digest.Load() == nil {
		d.learn(s, password, given)
	}
	want := s.digest.Load()
	return want != nil && subtle.ConstantTimeCompare(want[:], given[:]) == 1
}

func (d *Directory) learn(s *secret, password string, digest [sha256.Size]byte) {
	d.hashing <- struct{}{}
	defer func() { <-d.hashing }()
	if s.digest.Load() == nil && bcrypt.CompareHashAndPassword(s.hash, []byte(password)) == nil {
		s.digest.Store(&digest)
	}
}
