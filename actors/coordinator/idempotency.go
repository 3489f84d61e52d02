package coordinator

import (
	"bytes"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// KeyLifetime is how long an idempotency key gives the same id.
const KeyLifetime = 24 * time.Hour

// ClaimKey is where an account's idempotency key is stored.
func ClaimKey(account messages.AccountName, key messages.IdempotencyKey) persistence.ClaimKey {
	return persistence.ClaimKey("idempotency/" + string(account) + "/" + key.Key)
}

// Claim remembers the decision made under a key: the content's fingerprint, the id, and the number of parts.
func Claim(account messages.AccountName, key messages.IdempotencyKey, d messages.Decision, now messages.Instant) persistence.Claim {
	value := append(append(key.Fingerprint[:], d.ID[:]...), byte(d.Segments))
	return persistence.Claim{Key: ClaimKey(account, key), Value: value, Expires: now.Add(KeyLifetime)}
}

// Recall reads a claim's value. It reports false if the key was used for other content.
func Recall(value []byte, key messages.IdempotencyKey) (messages.Decision, bool) {
	rest, same := bytes.CutPrefix(value, key.Fingerprint[:])
	if !same {
		return messages.Decision{}, false
	}
	return messages.Decision{ID: messages.SourceID(rest), Segments: int(rest[len(rest)-1])}, true
}
