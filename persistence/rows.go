package persistence

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/baton/baton/messages"
)

// RowKey orders the rows that the gateway keeps for itself, by its bytes. It begins with a table's name and a slash.
// A store may keep a filter of such a table's keys for Reader.Values. A table that is too large for that has no slash in its keys.
type RowKey string

// Row is a keyed value. Put with an empty value, it removes the key.
type Row struct {
	Key   RowKey
	Value []byte
}

// Span is the keys from From up to, but without, To.
type Span struct{ From, To RowKey }

// Under is the span of the keys that begin with a prefix, whose last byte is a slash.
func Under(prefix RowKey) Span { return Span{prefix, prefix[:len(prefix)-1] + "0"} }

// After is the rest of the span, behind a key in it.
func (s Span) After(key RowKey) Span { return Span{key + "\x00", s.To} }

const (
	// Bills begins the key of each row of billing records.
	Bills RowKey = "bill/"

	billRowSize = 7 << 10 // with its key, a row still fits a page of PostgreSQL
)

// BillsBetween is the span of the bills that were committed from one time up to, but without, another.
func BillsBetween(from, to messages.Instant) Span {
	return Span{RowKey(billsAt(from)), RowKey(billsAt(to))}
}

func billsAt(at messages.Instant) []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, 64), Bills...), uint64(max(at, 0)))
}

// Rows returns what the kept units write, in order and once for each key: their Puts,
// and their Bills joined into rows whose keys sort by the time of the commit.
func (b *Batch) Rows(dropped []int) []Row {
	rows := b.billRows(dropped)
	for _, u := range b.Kept(dropped) {
		rows = append(rows, u.Puts...)
	}
	slices.Reverse(rows) // the later of two comes first, and stays
	slices.SortStableFunc(rows, func(x, y Row) int { return cmp.Compare(x.Key, y.Key) })
	return slices.CompactFunc(rows, func(x, y Row) bool { return x.Key == y.Key })
}

// billRows cuts only between units, so that each row can be read alone.
func (b *Batch) billRows(dropped []int) (rows []Row) {
	size := 0
	for _, u := range b.Kept(dropped) {
		size += len(u.Bills)
	}
	row := make([]byte, 0, size)
	end := func() {
		if len(row) > 0 {
			rows, row = append(rows, Row{b.billKey(len(rows)), slices.Clip(row)}), row[len(row):]
		}
	}
	for _, u := range b.Kept(dropped) {
		if len(row)+len(u.Bills) > billRowSize {
			end()
		}
		row = append(row, u.Bills...)
	}
	end()
	return rows
}

func (b *Batch) billKey(chunk int) RowKey {
	key := append(append(billsAt(b.Block.At), b.Lease.Node...), 0)
	return RowKey(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(key, b.Block.Number), uint32(chunk)))
}
