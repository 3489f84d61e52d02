package accounts

import (
	"crypto/sha256"
	"crypto/subtle"
	"sync"
	"sync/atomic"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/sync/singleflight"
)

// maxUnchecked bounds the different passwords that wait for bcrypt on one account.
const maxUnchecked = 8

type digest [sha256.Size]byte

// secret is compared by digest, so the time says nothing of its length.
// A hashed password gets its digest from the first login that bcrypt confirms.
type secret struct {
	digest   atomic.Pointer[digest]
	regulars regulars

	hash      []byte
	checks    singleflight.Group // the connections of one client share a check
	unchecked atomic.Int32
	checking  sync.Mutex // so that the account has one place in the line for bcrypt
	wrong     digest     // the latest that bcrypt refused; under checking
}

func newSecret(password, hash string) *secret {
	s := &secret{hash: []byte(hash)}
	if password != "" {
		s.digest.Store(new(digest(sha256.Sum256([]byte(password)))))
	}
	return s
}

func (s *secret) is(given digest) bool {
	want := s.digest.Load()
	return want != nil && subtle.ConstantTimeCompare(want[:], given[:]) == 1
}

func (s *secret) needsBcrypt() bool { return s.digest.Load() == nil && len(s.hash) > 0 }

// learn takes the password's digest, if the hash confirms it. Its error is ErrSlowed.
func (s *secret) learn(password string, given digest, hashing chan struct{}) error {
	_, err, _ := s.checks.Do(string(given[:]), func() (any, error) {
		defer s.unchecked.Add(-1)
		if s.unchecked.Add(1) > maxUnchecked {
			return nil, ErrSlowed
		}
		s.check(password, given, hashing)
		return nil, nil
	})
	return err
}

func (s *secret) check(password string, given digest, hashing chan struct{}) {
	s.checking.Lock()
	defer s.checking.Unlock()
	if !s.needsBcrypt() || given == s.wrong {
		return
	}
	hashing <- struct{}{}
	defer func() { <-hashing }()
	if bcrypt.CompareHashAndPassword(s.hash, []byte(password)) == nil {
		s.digest.Store(&given)
	} else {
		s.wrong = given
	}
}
