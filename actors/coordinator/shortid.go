package coordinator

import (
	"math"
	"strings"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// shortIDGrace keeps a short id taken while its receipt may still be waiting for the client.
const shortIDGrace = 48 * time.Hour

// ShortIDKey is where the message behind an account's short id is noted. Clients change an id's case and padding.
func ShortIDKey(account messages.AccountName, id string) persistence.ClaimKey {
	return persistence.ClaimKey("short-id/" + string(account) + "/" + strings.TrimLeft(strings.ToLower(id), "0"))
}

// giveShortID counts up from a random start, so that nodes need not agree on anything. The claim is what makes
// the id unique: on meeting another run the message is refused for now, and the next gets a new start.
func (c *coordinator) giveShortID(m *messages.Message) persistence.Claim {
	if c.lastShortID == 0 || c.lastShortID == math.MaxInt32 {
		c.lastShortID = uint32(c.entropy.Uint64() % (math.MaxInt32 - 1))
	}
	c.lastShortID++
	m.ShortID = m.IDFormat.Spell(c.lastShortID)
	return persistence.Claim{Key: ShortIDKey(m.Account, m.ShortID), Value: m.ID[:], Expires: m.ExpiresAt.Add(c.Terms.ReceiptGrace + shortIDGrace)}
}
