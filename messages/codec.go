package messages

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// ErrCorrupt is returned for stored bytes that are not a record.
var ErrCorrupt = errors.New("corrupt record")

// codec writes or reads the Protocol Buffers wire format, so that one list of fields serves both ways.
// Fields are listed by rising number. Zero values are left out, and unknown numbers are skipped,
// which lets neighbouring releases read each other's records.
type codec struct {
	buf     []byte
	reading bool
	shared  string // buf as one string, which the strings that are read point into
	at, end int
	corrupt bool
}

func reader(b []byte) codec { return codec{buf: b, reading: true, shared: string(b), end: len(b)} }

func (c *codec) err() error {
	if c.corrupt {
		return ErrCorrupt
	}
	return nil
}

// advance moves past n bytes, or gives up on protowire's negative error count.
func (c *codec) advance(n int) bool {
	if n < 0 {
		c.corrupt, c.at = true, c.end
		return false
	}
	c.at += n
	return true
}

// find stops after the tag of the field, if the record has it.
func (c *codec) find(field protowire.Number, want protowire.Type) bool {
	for c.at < c.end {
		number, kind, n := protowire.ConsumeTag(c.buf[c.at:c.end])
		if number > field || !c.advance(n) {
			return false
		}
		if number == field && kind == want {
			return true
		}
		c.advance(protowire.ConsumeFieldValue(number, kind, c.buf[c.at:c.end]))
	}
	return false
}

// span reads past a length-prefixed field and returns where its value lies.
func (c *codec) span(field protowire.Number) (from, to int, found bool) {
	if !c.find(field, protowire.BytesType) {
		return 0, 0, false
	}
	value, n := protowire.ConsumeBytes(c.buf[c.at:c.end])
	found = c.advance(n)
	return c.at - len(value), c.at, found
}

type integer interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64 | ~int | ~int64
}

// head writes a tag and the varint after it. binary.AppendUvarint gives protowire's bytes, and is inlined.
func (c *codec) head(field protowire.Number, kind protowire.Type, n uint64) {
	c.buf = binary.AppendUvarint(binary.AppendUvarint(c.buf, protowire.EncodeTag(field, kind)), n)
}

// number and str are small enough to be inlined, so that the many empty fields cost no call.
func number[T integer](c *codec, field protowire.Number, v *T) {
	if c.reading || *v != 0 {
		someNumber(c, field, v)
	}
}

func str[T ~string](c *codec, field protowire.Number, v *T) {
	if c.reading || *v != "" {
		someStr(c, field, v)
	}
}

func someNumber[T integer](c *codec, field protowire.Number, v *T) {
	if !c.reading {
		c.head(field, protowire.VarintType, uint64(*v))
	} else if c.find(field, protowire.VarintType) {
		value, n := protowire.ConsumeVarint(c.buf[c.at:c.end])
		*v = T(value)
		c.advance(n)
	}
}

func flag(c *codec, field protowire.Number, v *bool) {
	n := protowire.EncodeBool(*v)
	if number(c, field, &n); c.reading {
		*v = n != 0
	}
}

func someStr[T ~string](c *codec, field protowire.Number, v *T) {
	if !c.reading {
		c.head(field, protowire.BytesType, uint64(len(*v)))
		c.buf = append(c.buf, *v...)
	} else if from, to, found := c.span(field); found {
		*v = T(c.shared[from:to])
	}
}

func octets(c *codec, field protowire.Number, v *[]byte) {
	if !c.reading {
		if len(*v) > 0 {
			c.buf = protowire.AppendBytes(protowire.AppendTag(c.buf, field, protowire.BytesType), *v)
		}
	} else if from, to, found := c.span(field); found {
		*v = bytes.Clone(c.buf[from:to])
	}
}

// array is octets for a value of fixed size.
func array(c *codec, field protowire.Number, v []byte) {
	if !c.reading {
		c.buf = protowire.AppendBytes(protowire.AppendTag(c.buf, field, protowire.BytesType), v)
	} else if from, to, found := c.span(field); found {
		copy(v, c.buf[from:to])
	}
}

// nested holds a record in a field, and reports whether there was one.
func nested(c *codec, field protowire.Number, fields func()) bool {
	if !c.reading {
		c.head(field, protowire.BytesType, 0)
		from := len(c.buf)
		fields()
		size := uint64(len(c.buf) - from)
		if more := protowire.SizeVarint(size) - 1; more > 0 {
			var room [10]byte
			c.buf = slices.Insert(c.buf, from, room[:more]...)
		}
		binary.PutUvarint(c.buf[from-1:], size)
		return true
	}
	from, to, found := c.span(field)
	if found {
		outer := c.end
		c.at, c.end = from, to
		fields()
		c.at, c.end = to, outer
	}
	return found
}

func list[T any](c *codec, field protowire.Number, items *[]T, fields func(*T)) {
	if !c.reading {
		for i := range *items {
			nested(c, field, func() { fields(&(*items)[i]) })
		}
		return
	}
	for nested(c, field, func() {
		var zero T
		*items = append(*items, zero)
		fields(&(*items)[len(*items)-1])
	}) {
	}
}
