package embedded

import (
	"encoding/binary"

	"github.com/baton/baton/messages"
)

// tuple is a key or a value under construction. Tuples sort as their numbers, times and ids do.
type tuple []byte

const signBit = 1 << 63

func (t tuple) uint(n uint64) tuple                { return binary.BigEndian.AppendUint64(t, n) }
func (t tuple) varint(n uint64) tuple              { return binary.AppendUvarint(t, n) }
func (t tuple) instant(at messages.Instant) tuple  { return t.uint(uint64(at) ^ signBit) }
func (t tuple) id(id [16]byte) tuple               { return append(t, id[:]...) }
func (t tuple) position(p messages.Position) tuple { return t.instant(p.Due).id(p.ID) }

// text may hold any bytes: its length keeps it from running into what follows.
func (t tuple) text(s string) tuple { return append(t.varint(uint64(len(s))), s...) }

// successor is the least key above t.
func (t tuple) successor() tuple { return append(t, 0) }

// fields reads a tuple back. Running short is reported to the view, and gives zeros.
type fields struct {
	rest []byte
	view *view
}

func (f *fields) take(n uint64) []byte {
	if n > uint64(len(f.rest)) {
		f.view.fail(messages.ErrCorrupt)
		f.rest = nil
		return make([]byte, len(messages.SourceID{}))
	}
	taken := f.rest[:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *fields) uint() uint64              { return binary.BigEndian.Uint64(f.take(8)) }
func (f *fields) instant() messages.Instant { return messages.Instant(f.uint() ^ signBit) }
func (f *fields) id() [16]byte              { return [16]byte(f.take(16)) }
func (f *fields) text() string              { return string(f.take(f.varint())) }

func (f *fields) position() messages.Position {
	return messages.Position{Due: f.instant(), ID: f.id()}
}

func (f *fields) varint() uint64 {
	n, size := binary.Uvarint(f.rest)
	if size <= 0 {
		size = len(f.rest) + 1
	}
	f.take(uint64(size))
	return n
}
