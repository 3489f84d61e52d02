// Package ledger reads the nodes' chains of blocks, and checks that they are as they were written.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const blocksPerRead = 128

// nodes lists those that have a chain or a head, so that neither can be removed to hide the other.
func nodes(ctx context.Context, store persistence.Reader) ([]messages.NodeName, error) {
	chains, err := store.Chains(ctx)
	if err != nil {
		return nil, err
	}
	heads, err := persistence.Heads(ctx, store)
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(chains, heads)))), err
}

// blocks yields a node's blocks after a number. An error comes last, after every block that could be read.
func blocks(ctx context.Context, store persistence.Reader, node messages.NodeName, after uint64) iter.Seq2[persistence.Block, error] {
	return func(yield func(persistence.Block, error) bool) {
		for limit := blocksPerRead; ; {
			page, err := store.Ledger(ctx, node, after, limit)
			if errors.Is(err, messages.ErrCorrupt) && limit > 1 {
				limit = 1
				continue
			} else if err != nil {
				yield(persistence.Block{}, err)
				return
			}
			for _, b := range page {
				if after = b.Number; !yield(b, nil) {
					return
				}
			}
			if len(page) < limit {
				return
			}
		}
	}
}

// Line is an entry and where it stands.
type Line struct {
	Node  messages.NodeName
	Block uint64
	At    messages.Instant
	persistence.Entry
}

// Filter chooses entries. A zero field, but for To, matches all.
type Filter struct {
	From, To messages.Instant // without To itself
	Node     messages.NodeName
	Message  messages.SourceID // also as the one that superseded another
}

func (f *Filter) concerns(e *persistence.Entry) bool {
	return f.Message == messages.SourceID{} || f.Message == e.Message || f.Message == e.SupersededBy
}

// Lines yields the entries that match, node by node in the order of their commits. An error comes last.
func Lines(ctx context.Context, store persistence.Reader, filter Filter) iter.Seq2[*Line, error] {
	return func(yield func(*Line, error) bool) {
		names, err := nodes(ctx, store)
		if err != nil {
			yield(nil, err)
			return
		}
		for _, node := range names {
			if (filter.Node == "" || filter.Node == node) && !filter.chain(ctx, store, node, yield) {
				return
			}
		}
	}
}

// chain looks at every block, since a clock that stepped back leaves their times out of order.
func (f *Filter) chain(ctx context.Context, store persistence.Reader, node messages.NodeName, yield func(*Line, error) bool) (more bool) {
	for b, err := range blocks(ctx, store, node, 0) {
		if err != nil {
			yield(nil, err)
			return false
		}
		if b.At < f.From || b.At >= f.To {
			continue
		}
		for e, err := range b.Happened() {
			if err != nil {
				yield(nil, fmt.Errorf("block %d of node %s: %w", b.Number, node, err))
				return false
			}
			if f.concerns(&e) && !yield(&Line{node, b.Number, b.At, e}, nil) {
				return false
			}
		}
	}
	return true
}
