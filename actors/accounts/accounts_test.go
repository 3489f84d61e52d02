package accounts

import (
	"testing"

	"golang.org/x/crypto/bcrypt"
)

func directory(t testing.TB) *Directory {
	hash, err := bcrypt.GenerateFromPassword([]byte("hashed-secret"), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	return NewDirectory([]Account{
		{Name: "plain", Password: "secret"},
		{Name: "hashed", PasswordHash: string(hash), SMPPPassword: "short"},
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
		{"locked", "", false, false},
		{"nobody", "", false, false},
	} {
		login, bind := d.Login(c.name, c.password) != nil, d.Bind(c.name, c.password) != nil
		if login != c.login || bind != c.bind {
			t.Errorf("%s with %q: login %v, bind %v", c.name, c.password, login, bind)
		}
	}
}

func TestAKnownHashedPasswordNeedsNoHashing(t *testing.T) {
	d := directory(t)
	d.Login("hashed", "hashed-secret")
	d.hashing <- struct{}{} // any call of bcrypt would now wait for ever
	if d.Login("hashed", "hashed-secret") == nil || d.Login("hashed", "guess") != nil {
		t.Error("the remembered password gave the wrong answer")
	}
}

func BenchmarkHashedLogin(b *testing.B) {
	d := directory(b)
	for b.Loop() {
		d.Login("hashed", "hashed-secret")
	}
}
