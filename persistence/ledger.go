package persistence

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"

	"github.com/baton/baton/messages"
)

// Hash is a SHA-256 digest.
type Hash [sha256.Size]byte

// Block is the ledger's record of one commit. Each node has its own chain, numbered from 1.
type Block struct {
	Number  uint64
	At      messages.Instant
	Entries []byte // a link to the block before, then the entries; see Open
	Hash    Hash

	// Dropped is Outcome.Dropped. The store fills it in, so the next block's hash covers it.
	Dropped []int
}

// Next returns the block that follows b.
func (b Block) Next(at messages.Instant, entries []byte) Block {
	head := binary.AppendUvarint(b.Hash[:], uint64(len(b.Dropped)))
	for _, unit := range b.Dropped {
		head = binary.AppendUvarint(head, uint64(unit))
	}
	next := Block{Number: b.Number + 1, At: at, Entries: entries}
	head = binary.BigEndian.AppendUint64(head, next.Number)
	head = binary.BigEndian.AppendUint64(head, uint64(at))
	h := sha256.New()
	h.Write(head)
	h.Write(entries)
	h.Sum(next.Hash[:0])
	return next
}

// AppendLink begins the Entries of the block after b with all that it needs to know of b.
// So a block can be checked when retention has removed the one before, and tells how old that one was.
func (b Block) AppendLink(entries []byte) []byte {
	entries = binary.AppendUvarint(append(entries, b.Hash[:]...), b.Number)
	entries = binary.AppendUvarint(binary.AppendVarint(entries, int64(b.At)), uint64(len(b.Dropped)))
	for _, unit := range b.Dropped {
		entries = binary.AppendUvarint(entries, uint64(unit))
	}
	return entries
}

// Open returns the block before, without its entries, as b's link has it, and b's entries after the link.
func (b Block) Open() (before Block, entries []byte, _ error) {
	f := Fields{Rest: b.Entries}
	f.Fill(before.Hash[:])
	before.Number, before.At = f.Uint(), messages.Instant(f.Int())
	for n := f.Uint(); n > 0 && f.Err == nil; n-- {
		before.Dropped = append(before.Dropped, int(f.Uint()))
	}
	return before, f.Rest, f.Err
}

// Head is where a node's chain ends. Every commit writes it beside its block, which shows a tail that was cut off.
type Head struct {
	Number uint64
	At     messages.Instant
	Hash   Hash
}

// Head is that of a chain that ends with b.
func (b Block) Head() Head { return Head{b.Number, b.At, b.Hash} }

func headKey(node messages.NodeName) RowKey { return "head/" + RowKey(node) }

// Row stores the head.
func (h Head) Row(node messages.NodeName) Row {
	value := append(make([]byte, 0, len(h.Hash)+2*binary.MaxVarintLen64), h.Hash[:]...)
	return Row{headKey(node), binary.AppendVarint(binary.AppendUvarint(value, h.Number), int64(h.At))}
}

// ReadHead returns the zero Head if the node has none that can be read.
func ReadHead(ctx context.Context, store Reader, node messages.NodeName) (Head, error) {
	values, err := store.Values(ctx, []RowKey{headKey(node)})
	if err != nil {
		return Head{}, err
	}
	return parseHead(values[0]), nil
}

// HeadIn reads a row, if it is the node's head.
func HeadIn(row Row, node messages.NodeName) (_ Head, is bool) {
	if row.Key != headKey(node) {
		return Head{}, false
	}
	return parseHead(row.Value), true
}

// Against returns what must be recorded before the head is written over, if the chain does not end there.
func (h Head) Against(tip Block) []Action {
	if h.Number == 0 || h == tip.Head() {
		return nil
	}
	return []Action{{Verb: Rewound, Block: h.Number, Time: h.At}}
}

func parseHead(value []byte) (h Head) {
	f := Fields{Rest: value}
	f.Fill(h.Hash[:])
	if h.Number, h.At = f.Uint(), messages.Instant(f.Int()); f.Err != nil {
		return Head{}
	}
	return h
}

// Heads lists the nodes that have a head. A head outlasts its node's chain.
func Heads(ctx context.Context, store Reader) (nodes []messages.NodeName, _ error) {
	for row, err := range Scan(ctx, store, Under(headKey("")), 1024) {
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, messages.NodeName(row.Key[len(headKey("")):]))
	}
	return nodes, nil
}

// MarshalText writes the hash in hexadecimal.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText reads what MarshalText wrote.
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(h)) {
		return errors.New("must be 64 hexadecimal digits")
	}
	_, err := hex.Decode(h[:], text)
	return err
}
