package billing

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"math"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// RecipientHash is the first half of the HMAC-SHA256 of a number's canonical digits. It is zero once the number is erased.
type RecipientHash [16]byte

func (h RecipientHash) String() string {
	if h == (RecipientHash{}) {
		return ""
	}
	return hex.EncodeToString(h[:])
}

// Key is the secret behind the hashes. Whoever has it can try every number.
type Key string

const keyClaim persistence.ClaimKey = "billing-key"

// Claim offers a random key for a store that has none. Of several nodes' offers the first stands for ever.
func Claim() persistence.Claim {
	return persistence.Claim{Key: keyClaim, Value: []byte(rand.Text()), Expires: math.MaxInt64}
}

// OrStored returns k, which is the configured key, or else the store's. That is empty until a Claim has been committed.
func (k Key) OrStored(ctx context.Context, store persistence.Reader) (Key, error) {
	if k != "" {
		return k, nil
	}
	values, err := store.Claims(ctx, []persistence.ClaimKey{keyClaim}, messages.At(time.Now()))
	if err != nil {
		return "", err
	}
	return Key(values[0]), nil
}

// Hasher hashes numbers without allocating. It is for one goroutine.
type Hasher struct {
	mac hash.Hash
	buf []byte
}

// NewHasher makes a Hasher.
func NewHasher(key Key) *Hasher { return &Hasher{mac: hmac.New(sha256.New, []byte(key))} }

// Hash takes the digits that numbering.Canonical gives.
func (h *Hasher) Hash(digits string) RecipientHash {
	h.mac.Reset()
	h.buf = append(h.buf[:0], digits...)
	h.mac.Write(h.buf)
	h.buf = h.mac.Sum(h.buf[:0])
	return RecipientHash(h.buf)
}
