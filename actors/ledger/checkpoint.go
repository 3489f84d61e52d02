package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Checkpoint is where each chain ended at one time. Kept outside the store, it shows whether they were rewritten up to there.
type Checkpoint struct {
	Chains []Mark `json:"chains"`
}

// Mark is one block of a node's chain.
type Mark struct {
	Node    messages.NodeName `json:"node"`
	Block   uint64            `json:"block"`
	At      time.Time         `json:"at"`
	Hash    persistence.Hash  `json:"hash"`
	Dropped []int             `json:"dropped,omitempty"` // no hash covers these until there is a next block
}

// Valid reports whether there is anything to check against.
func (c *Checkpoint) Valid() bool {
	return len(c.Chains) > 0 && !slices.ContainsFunc(c.Chains, func(m Mark) bool {
		return m.Node == "" || m.Block == 0 || m.At.IsZero() || m.Hash == persistence.Hash{}
	})
}

func (m *Mark) is(b persistence.Block) bool {
	return same(b, persistence.Block{Number: m.Block, At: messages.At(m.At), Hash: m.Hash, Dropped: m.Dropped})
}

func same(a, b persistence.Block) bool {
	return a.Head() == b.Head() && slices.Equal(a.Dropped, b.Dropped)
}

// Take marks the end of every chain. It does not verify them.
func Take(ctx context.Context, store persistence.Reader) (*Checkpoint, error) {
	names, err := store.Chains(ctx)
	if err != nil {
		return nil, err
	}
	c := new(Checkpoint)
	for _, node := range names {
		b, err := lastBlock(ctx, store, node)
		if err != nil {
			return nil, err
		} else if b.Number > 0 {
			c.Chains = append(c.Chains, Mark{node, b.Number, b.At.Time(), b.Hash, b.Dropped})
		}
	}
	return c, nil
}

func lastBlock(ctx context.Context, store persistence.Reader, node messages.NodeName) (last persistence.Block, _ error) {
	head, err := persistence.ReadHead(ctx, store, node)
	if err != nil {
		return last, err
	}
	for b, err := range blocks(ctx, store, node, max(head.Number, 1)-1) {
		if err != nil {
			return last, err
		}
		last = b
	}
	return last, nil
}
