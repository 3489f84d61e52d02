package accounts

import (
	"net/netip"
	"testing"

	"golang.org/x/crypto/bcrypt"
)

var home, elsewhere = netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("198.51.100.1")

func passes(a *Account, err error) bool { return a != nil && err == nil }

func directory(t testing.TB) *Directory {
	hash, err := bcrypt.GenerateFromPassword([]byte("hashed-secret"), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	return NewDirectory([]Account{
		{Name: "plain", Password: "secret"},
		{Name: "hashed", PasswordHash: string(hash), SMPPPassword: "short"},
		{Name: "hashed too", PasswordHash: string(hash)},
		{Name: "fenced", Password: "secret", AllowFrom: []netip.Prefix{netip.PrefixFrom(elsewhere, 24)}},
		{Name: "locked"},
	})
}

func TestPasswords(t *testing.T) {
	d := directory(t)
	for _, c := range []struct {
		name, password string
		login, bind    bool
	}{
		{"plain", "secret", true, true},
		{"plain", "secre", false, false},
		{"plain", "", false, false},
		{"hashed", "wrong", false, false}, // before the right one is known
		{"hashed", "hashed-secret", true, false},
		{"hashed", "wrong", false, false},
		{"hashed", "short", false, true},
		{"fenced", "secret", false, false},
		{"locked", "", false, false},
		{"nobody", "", false, false},
	} {
		login, bind := passes(d.Login(c.name, c.password, home)), passes(d.Bind(c.name, c.password, home))
		if login != c.login || bind != c.bind {
			t.Errorf("%s with %q: login %v, bind %v", c.name, c.password, login, bind)
		}
	}
}

func TestAKnownHashedPasswordNeedsNoHashing(t *testing.T) {
	d := directory(t)
	passes(d.Login("hashed", "hashed-secret", home))
	d.hashing <- struct{}{} // any call of bcrypt would now wait for ever
	if !passes(d.Login("hashed", "hashed-secret", home)) || passes(d.Login("hashed", "guess", home)) {
		t.Error("the remembered password gave the wrong answer")
	}
}

func BenchmarkHashedLogin(b *testing.B) {
	d := directory(b)
	for b.Loop() {
		passes(d.Login("hashed", "hashed-secret", home))
	}
}
