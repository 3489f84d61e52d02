package persistence

import (
	"context"
	"encoding/binary"
	"iter"

	"github.com/baton/baton/messages"
)

// AppendText writes a string after its length.
func AppendText[T ~string](b []byte, s T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// Fields reads the values of a ledger entry or a billing record in turn. After an error all are zero.
type Fields struct {
	Rest []byte
	Err  error // nil or messages.ErrCorrupt
}

func (f *Fields) fail() { f.Rest, f.Err = nil, messages.ErrCorrupt }

func (f *Fields) take(n uint64) (taken []byte) {
	if n > uint64(len(f.Rest)) {
		f.fail()
		return nil
	}
	taken, f.Rest = f.Rest[:n], f.Rest[n:]
	return taken
}

// Fill reads a value of fixed size.
func (f *Fields) Fill(value []byte) { copy(value, f.take(uint64(len(value)))) }

// Byte reads one byte.
func (f *Fields) Byte() byte {
	var b [1]byte
	f.Fill(b[:])
	return b[0]
}

// Uint reads what binary.AppendUvarint wrote.
func (f *Fields) Uint() uint64 { return varint(f, binary.Uvarint) }

// Int reads what binary.AppendVarint wrote.
func (f *Fields) Int() int64 { return varint(f, binary.Varint) }

func varint[T int64 | uint64](f *Fields, read func([]byte) (T, int)) T {
	n, size := read(f.Rest)
	if size <= 0 {
		f.fail()
		return 0
	}
	f.Rest = f.Rest[size:]
	return n
}

// Bytes reads a length and that many bytes, which it does not copy.
func (f *Fields) Bytes() []byte { return f.take(f.Uint()) }

// Text reads what AppendText wrote.
func (f *Fields) Text() string { return string(f.Bytes()) }

// Scan yields the rows of a span in order, and reads a page of them at a time. An error comes last.
func Scan(ctx context.Context, store Reader, span Span, page int) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for {
			rows, err := store.Rows(ctx, span, page)
			if err != nil {
				yield(Row{}, err)
				return
			}
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
			if len(rows) < page {
				return
			}
			span = span.After(rows[page-1].Key)
		}
	}
}
