package actors

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Shelf is a set of bookmarks. Its name, with a slash after it, begins no other's.
type Shelf string

// Bookmarks are how far readers have come in accounts' streams, by names of their own choosing.
type Bookmarks map[string]messages.Cursor

func (s Shelf) prefix() persistence.RowKey { return persistence.RowKey("bookmark/" + s + "/") }

const bookmarkPage = 1000

// Bookmarks reads a whole shelf.
func (g *Gateway) Bookmarks(ctx context.Context, shelf Shelf) (Bookmarks, error) {
	return readSoon(ctx, func(ctx context.Context) (Bookmarks, error) {
		found, prefix := Bookmarks{}, shelf.prefix()
		for row, err := range persistence.Scan(ctx, g.config.Store, persistence.Under(prefix), bookmarkPage) {
			if err != nil {
				return found, err
			}
			cursor, _ := binary.Uvarint(row.Value)
			found[string(row.Key[len(prefix):])] = messages.Cursor(cursor)
		}
		return found, nil
	})
}

// SaveBookmarks returns once they are on disk. One at zero is removed.
func (g *Gateway) SaveBookmarks(ctx context.Context, shelf Shelf, moved Bookmarks) error {
	if len(moved) == 0 {
		return nil
	}
	var unit persistence.Unit
	for name, cursor := range moved {
		row := persistence.Row{Key: shelf.prefix() + persistence.RowKey(name)}
		if cursor != 0 {
			row.Value = binary.AppendUvarint(nil, uint64(cursor))
		}
		unit.Puts = append(unit.Puts, row)
	}
	_, err := g.commit(ctx, persistence.ByClient, unit)
	return err
}

// StreamEnds returns the cursor of each account's last event.
func (g *Gateway) StreamEnds(ctx context.Context, accounts []messages.AccountName) ([]messages.Cursor, error) {
	return readSoon(ctx, func(ctx context.Context) ([]messages.Cursor, error) { return g.config.Store.StreamEnds(ctx, accounts) })
}

// Tend makes a shelf this node's to read for, until the term is over, unless it is another's. A term of zero gives it up.
// It goes by the nodes' clocks, so it keeps two from working at once only as a rule.
func (g *Gateway) Tend(ctx context.Context, shelf Shelf, term time.Duration) (ours bool, _ error) {
	if !g.node.Shared() {
		return true, nil
	}
	key, self := persistence.ClaimKey(shelf.prefix()), []byte(g.node.Name)
	if holder, err := g.claim(ctx, key); err != nil || holder != nil && string(holder) != string(self) {
		return false, err
	}
	claim := persistence.Claim{Key: key, Value: self, Replaces: self, Expires: messages.At(time.Now()).Add(term)}
	return g.commit(ctx, persistence.ByClient, persistence.Unit{Claims: []persistence.Claim{claim}})
}
