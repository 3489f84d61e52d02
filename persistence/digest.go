package persistence

import (
	"crypto/sha256"
	"strings"
)

// Digest is 16 bytes that stand for some texts in a key, which then spells out no phone number.
func Digest(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return string(sum[:16])
}
