package embedded

import (
	"bytes"
	"cmp"
	"context"

	"github.com/cockroachdb/pebble/v2"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// claimsPerStep bounds how long Trim keeps a commit waiting.
const claimsPerStep = 1000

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
		if expired, found := c.expired[claim.Key]; found {
			r.delete(expiryKey(r.key, expired, claim.Key))
		}
		r.set(claimKey(r.key, claim.Key), append(r.value.instant(claim.Expires), claim.Value...))
		r.set(expiryKey(r.key, claim.Expires, claim.Key), nil)
	}
}

func (s *Store) trimClaims(ctx context.Context, before messages.Instant) (err error) {
	left := span{expiryTable.key(nil), expiryKey(nil, before, "")}
	for more := true; more && err == nil; {
		err = s.update(ctx, pebble.NoSync, func(v *view) (func(), error) {
			var removed int
			left.from, removed = s.rows.removeClaims(v, left)
			more = removed == claimsPerStep
			return nil, nil
		})
	}
	return err
}

// removeClaims takes one step through a span of the expiry index, and returns where the next begins.
func (r *rows) removeClaims(v *view, within span) (next tuple, removed int) {
	var first tuple
	for key := range v.scan(within.from, within.to) {
		f := v.fields(key)
		f.instant()
		r.delete(append(claimTable.key(r.key), f.rest...))
		if next = append(expiryTable.key(next), key...).successor(); first == nil {
			first = append(expiryTable.key(nil), key...)
		}
		if removed++; removed == claimsPerStep {
			break
		}
	}
	if removed > 0 {
		r.deleteRange(first, next)
	}
	return next, removed
}
