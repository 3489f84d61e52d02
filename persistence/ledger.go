package persistence

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/baton/baton/messages"
)

// Hash is a SHA-256 digest.
type Hash [sha256.Size]byte

// Block is the ledger's record of one commit. Each node has its own chain, numbered from 1.
type Block struct {
	Number  uint64
	At      messages.Instant
	Entries []byte // see AppendEntry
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

// Author is the actor that asked for a change. The numbers are stored.
type Author uint8

// The authors.
const (
	ByCoordinator   Author = 1
	ByBatcher       Author = 2
	ByReceiptReturn Author = 3
	ByClient        Author = 4
	ByOperator      Author = 5
)

// AppendEntry records one message's transition: the index of its unit as a varint, the author, the id,
// and the stage, state and reason that it reached. An entry never holds a number or text.
func AppendEntry(entries []byte, unit int, by Author, m *messages.Message) []byte {
	entries = append(binary.AppendUvarint(entries, uint64(unit)), byte(by))
	return append(append(entries, m.ID[:]...), byte(m.Stage), byte(m.State), byte(m.Reason))
}
