package embedded

import (
	"bytes"
	"context"
	"fmt"
	"math"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// node is a node's lease and its last commit. Its row also holds that commit's cursors.
type node struct{ epoch, number uint64 }

type cursors = map[messages.AccountName]messages.Cursor

func (r *rows) setNode(name messages.NodeName, n node, first cursors) {
	value := r.value.varint(n.epoch).varint(n.number)
	for account, cursor := range first {
		value = value.text(string(account)).uint(uint64(cursor))
	}
	r.set(nodeKey(r.key, name), value)
}

func (f *fields) node() (n node, first cursors) {
	n = node{f.varint(), f.varint()}
	if len(f.rest) > 0 {
		first = cursors{}
	}
	for len(f.rest) > 0 {
		account := messages.AccountName(f.text())
		first[account] = messages.Cursor(f.uint())
	}
	return n, first
}

func (v *view) nodes() map[messages.NodeName]node {
	nodes := map[messages.NodeName]node{}
	for key, value := range v.scan(nodeTable.all()) {
		nodes[messages.NodeName(v.fields(key).text())], _ = v.fields(value).node()
	}
	return nodes
}

// lastCommit returns zeros for a node that has made none.
func (v *view) lastCommit(name messages.NodeName) (n node, last persistence.Block, first cursors) {
	if value, found := v.get(nodeKey(v.buf, name)); found {
		n, first = v.fields(value).node()
	}
	if n.number > 0 {
		value, _ := v.get(ledgerKey(v.buf, name, n.number))
		last = v.fields(value).block(n.number)
	}
	return n, last, first
}

// Acquire implements persistence.Store.
func (s *Store) Acquire(ctx context.Context, name messages.NodeName) (lease messages.Lease, last persistence.Block, err error) {
	err = s.update(ctx, s.durably, func(v *view) (func(), error) {
		n, block, first := v.lastCommit(name)
		n.epoch++
		s.rows.setNode(name, n, first)
		lease, last = messages.Lease{Node: name, Epoch: n.epoch}, block
		return func() { s.nodes[name] = n }, nil
	})
	return lease, last, err
}

// repeat answers a batch that has the number of its node's last commit.
func repeat(v *view, batch *persistence.Batch) (persistence.Outcome, error) {
	_, last, first := v.lastCommit(batch.Lease.Node)
	if last.Hash != batch.Block.Hash {
		return persistence.Outcome{}, fmt.Errorf("%w: commit %d was another batch", persistence.ErrOutOfOrder, last.Number)
	}
	return persistence.Outcome{Dropped: last.Dropped, Cursors: first}, nil
}

func (c *commit) stageBlock() {
	c.rows.setBlock(c.Lease.Node, &c.Block, c.outcome.Dropped)
	c.rows.setNode(c.Lease.Node, node{c.Lease.Epoch, c.Block.Number}, c.outcome.Cursors)
}

func (r *rows) setBlock(name messages.NodeName, b *persistence.Block, dropped []int) {
	value := append(r.value.instant(b.At), b.Hash[:]...).varint(uint64(len(dropped)))
	for _, unit := range dropped {
		value = value.varint(uint64(unit))
	}
	r.set(ledgerKey(r.key, name, b.Number), append(value, b.Entries...))
}

func (f *fields) block(number uint64) persistence.Block {
	b := persistence.Block{Number: number, At: f.instant()}
	copy(b.Hash[:], f.take(uint64(len(b.Hash))))
	for n := f.varint(); n > 0 && f.view.err == nil; n-- {
		b.Dropped = append(b.Dropped, int(f.varint()))
	}
	if len(f.rest) > 0 {
		b.Entries = bytes.Clone(f.rest)
	}
	return b
}

// Ledger implements persistence.Reader.
func (s *Store) Ledger(ctx context.Context, name messages.NodeName, after uint64, limit int) (blocks []persistence.Block, err error) {
	err = s.read(ctx, func(v *view) {
		for key, value := range v.scan(ledgerKey(nil, name, after).successor(), ledgerKey(nil, name, math.MaxUint64)) {
			if len(blocks) >= limit {
				break
			}
			blocks = append(blocks, v.fields(value).block(v.suffix(key, 8).uint()))
		}
	})
	return blocks, err
}
