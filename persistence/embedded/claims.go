package embedded

import (
	"bytes"
	"cmp"
	"context"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Claims implements persistence.Reader.
func (s *Store) Claims(ctx context.Context, keys []persistence.ClaimKey, now messages.Instant) ([][]byte, error) {
	values := make([][]byte, len(keys))
	err := s.read(ctx, func(v *view) {
		for _, i := range inOrder(keys, cmp.Compare) {
			if expires, value := v.claim(keys[i]); expires > now {
				values[i] = bytes.Clone(value)
			}
		}
	})
	return values, err
}

// claim returns a nil value if the key has none.
func (v *view) claim(key persistence.ClaimKey) (expires messages.Instant, value []byte) {
	row, found := v.get(claimKey(v.buf, key))
	if !found {
		return 0, nil
	}
	f := v.fields(row)
	expires = f.instant()
	return expires, f.rest
}

// stageClaims leaves each claim exactly one row in the expiry index, so that Trim need not read the claim.
func (c *commit) stageClaims(claims []persistence.Claim) {
	r := c.rows
	for _, claim := range claims {
		if expires, found := c.claimed[claim.Key]; found {
			r.delete(expiryKey(r.key, expires, claim.Key))
		}
		r.set(claimKey(r.key, claim.Key), append(r.value.instant(claim.Expires), claim.Value...))
		r.set(expiryKey(r.key, claim.Expires, claim.Key), nil)
	}
}
