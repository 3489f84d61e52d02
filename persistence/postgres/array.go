package postgres

import (
	"encoding/binary"

	"github.com/jackc/pgx/v5/pgtype"
)

// array builds a parameter in PostgreSQL's binary format for arrays, so that a record is encoded
// straight into it. Handing pgx a slice would cost allocations for each element.
type array struct {
	buf   []byte
	count int
}

const arrayHead = 20

// begin starts an element. Its bytes are appended to buf, and end is called with what begin returned.
func (a *array) begin() (start int) {
	if a.count++; a.count == 1 {
		a.buf = append(a.buf[:0], make([]byte, arrayHead)...)
	}
	a.buf = append(a.buf, 0, 0, 0, 0)
	return len(a.buf)
}

func (a *array) end(start int) { binary.BigEndian.PutUint32(a.buf[start-4:], uint32(len(a.buf)-start)) }

func (a *array) addNull() {
	start := a.begin()
	copy(a.buf[start-4:], "\xff\xff\xff\xff")
}

func (a *array) addBytes(b []byte) {
	start := a.begin()
	a.buf = append(a.buf, b...)
	a.end(start)
}

// take returns the parameter, which is null without elements, and empties the array.
// The bytes are good until the next element is added.
func (a *array) take(element uint32) []byte {
	if a.count == 0 {
		return nil
	}
	// One dimension, may hold nulls, the elements' type, their number, and the first index.
	for i, field := range [...]uint32{1, 1, element, uint32(a.count), 1} {
		binary.BigEndian.PutUint32(a.buf[4*i:], field)
	}
	a.count = 0
	return a.buf
}

type (
	uuids   struct{ array }
	bigints struct{ array }
	byteas  struct{ array }
)

func (a *uuids) add(id [16]byte) { a.addBytes(id[:]) }
func (a *bigints) add(n int64)   { a.addBytes(bigint(n)) }
func (a *byteas) add(b []byte)   { a.addBytes(b) }

func (a *uuids) param() []byte   { return a.take(pgtype.UUIDOID) }
func (a *bigints) param() []byte { return a.take(pgtype.Int8OID) }
func (a *byteas) param() []byte  { return a.take(pgtype.ByteaOID) }

func (a *byteas) addRecord(appendTo func([]byte) []byte) {
	start := a.begin()
	a.buf = appendTo(a.buf)
	a.end(start)
}

func bigint(n int64) []byte { return binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(n)) }
