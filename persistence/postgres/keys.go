package postgres

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// This file is the stored format of keys. Hashing makes them short, whatever a client or carrier sends.

func hash64(b []byte) int64 {
	sum := sha256.Sum256(b)
	return int64(binary.BigEndian.Uint64(sum[:]))
}

type queueKey int64

func keyOfQueue(name messages.QueueName) queueKey { return queueKey(hash64([]byte(name))) }

// place is a queue, a due time and an id, in bytes that sort that way.
type place [32]byte

const signBit = 1 << 63

func (q queueKey) at(position messages.Position) (p place) {
	binary.BigEndian.PutUint64(p[:], uint64(q))
	binary.BigEndian.PutUint64(p[8:], uint64(position.Due)^signBit)
	copy(p[16:], position.ID[:])
	return p
}

// after returns bounds that lie just outside the places after a position.
func (q queueKey) after(position messages.Position) (from, to []byte) {
	p := q.at(position)
	return p[:], append(p[:8:8], slices.Repeat([]byte{0xFF}, len(p))...)
}

func (p place) position() messages.Position {
	return messages.Position{Due: messages.Instant(binary.BigEndian.Uint64(p[8:]) ^ signBit), ID: [16]byte(p[16:])}
}

func keyOfClaim(key persistence.ClaimKey) [16]byte {
	sum := sha256.Sum256([]byte(key))
	return [16]byte(sum[:])
}

func hashCarrierKey(key messages.CarrierKey) int64 {
	b := binary.AppendUvarint(make([]byte, 0, 128), uint64(len(key.Provider)))
	return hash64(append(append(b, key.Provider...), key.ID...))
}

// carrierHashes appends the hashes of a message's carrier keys, in order and once each.
func carrierHashes(hashes []int64, m *messages.Message) []int64 {
	for _, key := range m.CarrierKeys() {
		hashes = append(hashes, hashCarrierKey(key))
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

func partKey(hash int64, id messages.SourceID) (entry [24]byte) {
	binary.BigEndian.PutUint64(entry[:], uint64(hash))
	copy(entry[8:], id[:])
	return entry
}

// idsUpTo is above every UUIDv7 issued by a time.
func idsUpTo(t messages.Instant) (id [16]byte) {
	binary.BigEndian.PutUint64(id[:], uint64(max(0, t)/1000+1)<<16)
	return id
}
